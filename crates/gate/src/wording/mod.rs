//! The text of prompts and receipts, put together from the catalogue with no I/O.
//!
//! Code writes all of it. Outside text enters only through [`Preview`](crate::Preview) and the
//! helpers that make hidden characters visible.

mod imitation;
pub mod prompts;
pub mod receipts;
mod summary;
#[cfg(test)]
mod tests;

pub use imitation::quote_if_imitating;
