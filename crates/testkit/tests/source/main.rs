//! Rules about the workspace's source, which the compiler cannot hold.
#![expect(clippy::unwrap_used, reason = "this is test code")]

mod catalogue;
mod imports;
mod languages;
