//! The four fidelity metrics. The kernels return sums that can be added over any split of the work,
//! and one function computes each metric from those sums.

mod coordinates;
mod crossings;
mod discordance;
mod earlier;
mod expanded;
mod grouped;
mod inversions;
mod jackknife;
mod kendall;
mod matrix;
mod measure;
mod percent;
mod sample;
mod spearman;
mod totals;
mod weights;

pub use earlier::EarlierPairs;
pub use expanded::{Expanded, Linearised};
pub use grouped::RankedGroups;
pub use jackknife::Jackknife;
pub use kendall::PairSums;
pub use matrix::matrix;
pub use measure::{Metric, measure};
pub use percent::{PercentErrors, percent_error, relative_error};
pub use sample::{Estimate, Ranked, Sample};
pub use spearman::{RankSums, WeightedRankSums};
pub use totals::{MetricKind, Sums, Totals};
pub use weights::{WeightMoments, Weights};

use crate::order::Ranking;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ties {
    Adjusted,
    Published,
}

/// Why a metric is undefined or uninformative, or has no confidence interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caveat {
    ConstantActual,
    ConstantEstimate,
    /// Ties among the rows with positive weight make a denominator zero.
    WeightOnTies,
    TooFewRows,
    /// The effective sample size is too small for a confidence interval.
    FewPoints,
    /// Removing a single row makes the metric undefined, so the jackknife gives no interval.
    UndefinedWithoutOneRow,
    /// Too many designs of a planned sample have no result for the rest to count as random.
    BlankDesigns,
}

impl Caveat {
    pub fn of(actual: &Ranking, estimated: &Ranking, values: &[f64]) -> Option<Self> {
        Self::given([actual, estimated].map(|ranking| ranking.is_constant()), values)
    }

    pub fn given([constant_actual, constant_estimate]: [bool; 2], values: &[f64]) -> Option<Self> {
        if constant_actual {
            Some(Self::ConstantActual)
        } else if constant_estimate {
            Some(Self::ConstantEstimate)
        } else {
            values.iter().any(|value| value.is_nan()).then_some(Self::WeightOnTies)
        }
    }
}

/// Eq. 3.1 of Javaid and Parameswaran: the sum of squared rank differences, as a percentage of that
/// sum for a reversed order.
pub fn fidelity_error(fm_rho: f64) -> f64 {
    50.0 * (1.0 - fm_rho)
}

/// Computes `joint / sqrt(first * second)` without overflow. Equal magnitudes give exactly ±1.
#[inline(always)]
fn correlation(joint: f64, first: f64, second: f64) -> f64 {
    let (smaller, larger) = (first.min(second), first.max(second));
    if smaller == 0.0 {
        return f64::NAN;
    }
    (joint / larger * (larger.sqrt() / smaller.sqrt())).clamp(-1.0, 1.0)
}
