//! Orgs and their members, the audit log, the job queue, stored files, and delivery to chat.
//!
//! A query on an org's data takes an [`OrgId`](tenancy::OrgId). Nothing here calls upward: it
//! writes a row, in the caller's transaction.

pub mod audit;
pub mod catalogue;
pub mod chores;
pub mod delivery;
pub mod files;
pub mod jobs;
pub mod say;
pub mod spell;
pub mod tenancy;
pub mod time;
