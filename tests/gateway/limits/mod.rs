//! No input costs everyone, and spend is told truly.

mod depth;
mod documents;
mod history;
mod replies;
mod spend;
