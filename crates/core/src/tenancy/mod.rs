//! Orgs, their members, and the ways in which someone proves to be a member.
//!
//! | From | They present | Module |
//! |---|---|---|
//! | Chat | An account that was linked with a connect code | [`codes`], [`links`], [`identity`] |
//! | The console | A session that a sign-in link opened | [`sign_in`] |
//! | A program | A token | [`tokens`] |
//!
//! A query on an org's data takes an [`OrgId`]. That comes from one of these, or from the
//! operator's look-up by name, and never from a tool's arguments. Members, roles and [`groups`] are
//! never cached.

mod account;
pub mod account_counters;
pub mod account_names;
pub mod codes;
pub mod groups;
pub mod identity;
pub mod invitations;
pub mod join_rules;
pub mod known_accounts;
pub mod links;
pub mod members;
mod names;
pub mod orgs;
pub mod rooms;
pub mod shared_rooms;
pub mod sign_in;
pub mod tokens;
mod tool_limit;

pub use account::{Account, BotId};
pub use members::{Member, MemberId, Role};
pub use names::{
    GroupName, clean_handle, clean_member_name, clean_name, name_key, name_like, parse_zone,
};
pub use orgs::{Org, OrgId};
pub use tool_limit::ToolLimit;
