//! FM_τ and WFM_τ.
//!
//! The definition compares all pairs of rows. Like Knight's algorithm, we instead sort by the
//! actual values and count the inversions of the estimates. Ties in each column are broken by the
//! other column and then by row, so a pair is inverted only if it is discordant. Tied pairs are
//! counted from the runs of equal values, and the remaining pairs are concordant.

use super::inversions::count_inversions;
use super::{Ties, correlation};
use crate::Result;
use crate::order::Ranking;
use crate::runtime::Context;

/// Sums over pairs of rows, in which a pair counts as 1 or as the smaller of its two weights.
#[derive(Clone, Copy, Debug, Default)]
pub struct PairSums<T> {
    pub all: T,
    /// The concordant pairs minus the discordant pairs.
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
    /// The published form is Eq. 4.2 of Javaid and Parameswaran (FM_τ) if the sums are counts, and
    /// their Eq. 5.3 (WFM_τ) if the sums are weighted. The adjusted form is τ-b.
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
