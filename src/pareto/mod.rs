//! The Pareto front, its layers (non-dominated sorting), and each point's distance from it.
//!
//! Functions take one column for each objective. There must be at least one column, and all must
//! have the same length and no missing values. Smaller keys are better.

mod coverage;
mod distance;
mod distinct;
mod divide;
mod filter;
mod front;
mod grid;
mod lottery;
mod nearest;
mod polyline;
mod shallow;
mod shapes;
mod staircase;
mod sweep;
mod tile;

pub use coverage::Coverage;
pub use distance::{Falloff, check_finite, distances};
pub use front::{Front, layers};
pub use lottery::Lottery;
pub use shallow::layers_down_to;
