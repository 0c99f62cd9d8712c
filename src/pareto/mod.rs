//! The Pareto front (skyline), its layers, and each point's distance from it.
//!
//! Functions take a column for each objective: at least one, of equal length, with nothing missing.
//! Smaller keys are better.

mod coverage;
mod distance;
mod distinct;
mod divide;
mod filter;
mod front;
mod nearest;
mod shapes;
mod sweep;
mod tile;

pub use coverage::Coverage;
pub use distance::{Falloff, check_finite, distances};
pub use front::{Front, layers};
