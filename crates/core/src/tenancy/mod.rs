//! Orgs, their members, and the chat accounts that are linked to them.
//!
//! A query on tenant data takes an [`OrgId`]. One comes from a link, which is how a chat account is
//! authenticated, or from the operator's look-up by name; never from a tool's arguments.

pub mod account_counters;
pub mod codes;
pub mod identity;
pub mod links;
pub mod members;
mod names;
pub mod orgs;
pub mod sign_in;
pub mod tokens;

pub use links::{Account, BotId};
pub use members::{Member, MemberId, Role};
pub use names::{clean_handle, clean_name, name_key, parse_zone};
pub use orgs::{Org, OrgId};
