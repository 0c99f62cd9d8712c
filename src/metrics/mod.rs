//! The four order metrics. Kernels return sums that add up over any split of the work, and one
//! function finishes each metric from them.

mod contingency;
mod crossings;
mod discordance;
mod inversions;
mod kendall;
mod measure;
mod percent;
mod sample;
mod spearman;
mod weights;

pub use kendall::{PairSums, weighted_pair_sums};
pub use measure::{Metric, measure};
pub use percent::{PercentErrors, percent_error};
pub use sample::{Estimate, Ranked, Sample};
pub use spearman::{RankSums, WeightedRankSums};
pub use weights::Weights;

use crate::order::Ranking;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ties {
    Adjusted,
    Published,
}

/// Why a metric is undefined or says nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caveat {
    ConstantActual,
    ConstantEstimate,
    /// The rows that carry weight give a denominator of zero.
    WeightOnTies,
    TooFewRows,
}

impl Caveat {
    pub fn of(actual: &Ranking, estimated: &Ranking, values: &[f64]) -> Option<Self> {
        if actual.sorted.is_constant() {
            Some(Self::ConstantActual)
        } else if estimated.sorted.is_constant() {
            Some(Self::ConstantEstimate)
        } else {
            values.iter().any(|value| value.is_nan()).then_some(Self::WeightOnTies)
        }
    }
}

/// Eq. 3.1: the squared rank differences, in percent of those of a reversed order.
pub fn fidelity_error(fm_rho: f64) -> f64 {
    50.0 * (1.0 - fm_rho)
}

/// `joint / sqrt(first * second)` without overflow, and exactly ±1 when all three match.
fn correlation(joint: f64, first: f64, second: f64) -> f64 {
    let (smaller, larger) = (first.min(second), first.max(second));
    if smaller == 0.0 {
        return f64::NAN;
    }
    (joint / larger * (larger.sqrt() / smaller.sqrt())).clamp(-1.0, 1.0)
}
