//! The bindings for metrics, fronts and comparisons.

pub mod compare;
pub mod diagnosis;
pub mod metrics;
pub mod pareto;
pub mod plan;
pub mod score;
pub mod search;
pub mod space;
