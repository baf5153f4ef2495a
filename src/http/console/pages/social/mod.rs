//! The social pack's pages. They call its tools through the gate, so policy and audit hold.

pub mod analytics;
pub mod calendar;
pub mod campaigns;
pub mod comments;
pub mod overview;
pub mod posts;
