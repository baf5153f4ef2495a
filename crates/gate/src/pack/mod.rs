//! Packs: how tools are plugged in.
//!
//! A [`Pack`] brings tools, and with them all that they need from the rest of the program: chat
//! commands, a specialist of the agent, jobs, and retention. The program lists its packs once, in
//! an [`Inventory`]. Everything else asks that list, and so never names a pack.

mod command;
mod command_names;
mod definition;
mod inventory;
mod specialist;
mod work;

pub use command::{Chat, Command, CommandContext, CommandResponse, WhoMayUse};
pub use command_names::{command_key, find_tool, is_built_in_command};
pub use definition::Pack;
pub use inventory::Inventory;
pub use specialist::{ModelTier, Specialist};
pub use work::{AnyReader, QueuedWork, Removable};
