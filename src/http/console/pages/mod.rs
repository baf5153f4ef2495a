//! The pages in the menu, but for an org's settings.

pub mod account;
pub mod action_status;
pub mod approvals;
pub mod audit;
pub mod brands;
pub mod chat_ops;
mod filters;
pub mod history;
pub mod knowledge;
#[cfg(feature = "media")]
pub mod media;
pub mod operator;
pub mod org_switcher;
pub mod overview;
pub mod setup;
#[cfg(feature = "social")]
pub mod social;
