//! A tool as a person types it: `billing v42`, `service=billing`, or JSON.
//!
//! - A value with no name fills the first argument that has none yet, in the schema's order.
//! - The schema says what a value is, so `007` stays text where text is wanted.
//! - Nothing is dropped or guessed. A missing, unknown or extra value is a mistake.

mod describe;
mod parameter;
mod read;
#[cfg(test)]
mod tests;
mod words;

pub use describe::{describe, first_sentence, usage_line};
pub use read::read_arguments;
pub use words::closing_quotes;
