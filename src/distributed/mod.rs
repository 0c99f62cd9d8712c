//! The steps of scoring and fitting that run on the workers of a cluster.

mod reduced;
pub mod slabs;

pub use reduced::{Averaging, Reduced};
