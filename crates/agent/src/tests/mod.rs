mod fitting;
mod model;
mod turns;
mod world;
