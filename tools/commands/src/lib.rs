//! The commands pack: a team's own scripts and endpoints, as tools.

pub mod process;
