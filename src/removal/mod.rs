//! Removing a bot, a channel, a file, a group, a member, a room, a server, a tool or an org, the
//! same from every way in.
//!
//! The work that waits on the thing ends in the transaction that removes it, and whoever asked for
//! that work is told. Each removal returns a line for each piece of work that it ended.

#[cfg(feature = "social")]
mod channel;
mod group;
mod removals;
mod report;
mod room;
mod server;
mod tool_set;
mod work;

pub use group::RemovedGroup;
pub use removals::{Removals, RemovedMember, every_org};
pub use report::{listed, report};
pub use server::tools_of_server;
pub use work::{UnfinishedWork, describe_action};
