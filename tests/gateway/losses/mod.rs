//! Nothing is lost, or left untold.
