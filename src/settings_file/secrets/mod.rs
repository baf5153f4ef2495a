//! The secrets in an entry: which parts they are, and where their values come from.

mod destinations;
mod detect;
mod fields;
mod hidden;
mod references;

pub use hidden::{Hidden, MOVED, written_out};
pub use references::{OwnSettings, References};
