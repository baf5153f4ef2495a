//! The text of prompts and receipts, put together from the catalogue with no I/O.
//!
//! Code writes all of it. Outside text enters only through [`Preview`](crate::Preview) and the
//! helpers that make hidden characters visible.
//!
//! A prompt or a card is in the language of whoever must answer it. Other text is in the current
//! language, since a model or the console may be its reader.

pub mod cards;
mod imitation;
pub mod prompts;
pub mod receipts;
pub mod results;
pub mod running;
pub mod summary;
#[cfg(test)]
mod tests;

pub use imitation::quote_if_imitating;
