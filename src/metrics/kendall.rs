//! FM_τ and WFM_τ.
//!
//! Ties in the actual values are broken by the estimates, ties in the estimates by the actual
//! values, and what is left by row. A pair is then inverted only if it is truly discordant. All
//! other pairs are concordant or tied, and the tied ones are counted from the runs of equal values.

use super::inversions::count_inversions;
use super::{Ties, correlation};
use crate::Result;
use crate::order::Ranking;
use crate::runtime::Context;

/// Sums over pairs of rows: exact counts, or sums of the lesser weight.
#[derive(Clone, Copy, Debug, Default)]
pub struct PairSums<T> {
    pub all: T,
    /// Concordant less discordant.
    pub concordance: T,
    pub untied_actual: T,
    pub untied_estimate: T,
}

impl<T> From<[T; 4]> for PairSums<T> {
    #[inline(always)]
    fn from([all, concordance, untied_actual, untied_estimate]: [T; 4]) -> Self {
        Self { all, concordance, untied_actual, untied_estimate }
    }
}

impl<T> From<PairSums<T>> for [T; 4] {
    fn from(sums: PairSums<T>) -> Self {
        [sums.all, sums.concordance, sums.untied_actual, sums.untied_estimate]
    }
}

impl<T> PairSums<T> {
    /// Combines each sum with its like.
    #[inline(always)]
    pub fn zip_with(self, other: Self, combine: impl Fn(T, T) -> T) -> Self {
        Self {
            all: combine(self.all, other.all),
            concordance: combine(self.concordance, other.concordance),
            untied_actual: combine(self.untied_actual, other.untied_actual),
            untied_estimate: combine(self.untied_estimate, other.untied_estimate),
        }
    }
}

impl PairSums<f64> {
    #[inline(always)]
    pub fn tau(&self, ties: Ties) -> f64 {
        match ties {
            Ties::Adjusted => {
                correlation(self.concordance, self.untied_actual, self.untied_estimate)
            }
            Ties::Published => self.concordance / self.all,
        }
    }
}

impl PairSums<i128> {
    pub fn count(cx: &Context, actual: &Ranking, estimated: &Ranking) -> Result<Self> {
        let (joint, positions) = actual.pair_with(cx, estimated)?;
        let discordant = i128::from(count_inversions(cx, positions)?);
        let rows = actual.rows() as i128;
        let all = rows * (rows - 1) / 2;
        let [untied_actual, untied_estimate] =
            [actual, estimated].map(|ranking| all - i128::from(ranking.sorted.tied_pairs(cx)));
        let untied = untied_actual + untied_estimate - all + i128::from(joint.tied_pairs(cx));
        Ok(Self { all, concordance: untied - 2 * discordant, untied_actual, untied_estimate })
    }

    pub fn rounded(&self) -> PairSums<f64> {
        <[i128; 4]>::from(*self).map(|sum| sum as f64).into()
    }
}
