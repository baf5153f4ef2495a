//! The agent, in front of a scripted model.

mod caching;
mod context;
mod fitting;
mod fixture;
mod hand_overs;
mod real_models;
mod turns;
