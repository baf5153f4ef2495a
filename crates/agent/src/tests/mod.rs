//! The agent, in front of a scripted model.

mod fitting;
mod fixture;
mod turns;
