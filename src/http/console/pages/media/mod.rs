//! The media pack's pages. They call its tools through the gate, so policy and audit hold.

pub mod files;
pub mod jobs;
