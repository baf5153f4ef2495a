//! The agent, in front of a scripted model.

mod context;
mod fitting;
mod fixture;
mod real_models;
mod turns;
