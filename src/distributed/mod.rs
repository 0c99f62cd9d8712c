//! The steps of scoring and fitting that run on the workers of a cluster.

pub mod buckets;
mod reduced;

pub use reduced::{Averaging, Reduced};
