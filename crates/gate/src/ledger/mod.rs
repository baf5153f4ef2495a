//! What the gate stores about actions. The files here hold its SQL and its Redis commands, and
//! decide nothing.

pub mod actions;
pub mod group_activity;
pub mod live_outputs;
pub mod outcomes;
pub mod recent_runs;
pub mod runs;
pub mod slot;
pub mod standing;
pub mod stop_marks;
pub mod waiting;
