//! The sums behind all four metrics of one estimate.

use super::coordinates::Coordinates;
use super::{Caveat, EarlierPairs, PairSums, RankSums, Ranked, Ties, WeightedRankSums};
use crate::Result;
use crate::runtime::Context;

/// One of the four metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MetricKind {
    FmRho,
    WfmRho,
    FmTau,
    WfmTau,
}

impl MetricKind {
    pub const ALL: [Self; 4] = [Self::FmRho, Self::WfmRho, Self::FmTau, Self::WfmTau];

    pub fn is_weighted(self) -> bool {
        matches!(self, Self::WfmRho | Self::WfmTau)
    }
}

pub struct Sums {
    pub pairs: PairSums<f64>,
    pub weighted_pairs: PairSums<f64>,
    pub ranks: RankSums,
    pub weighted_ranks: WeightedRankSums,
}

impl Sums {
    pub fn value(&self, kind: MetricKind, ties: Ties) -> f64 {
        match kind {
            MetricKind::FmRho => self.ranks.rho(ties),
            MetricKind::WfmRho => self.weighted_ranks.rho(&self.ranks, ties),
            MetricKind::FmTau => self.pairs.tau(ties),
            MetricKind::WfmTau => self.weighted_pairs.tau(ties),
        }
    }

    /// `values` are the metrics computed from these sums.
    pub fn caveat(&self, values: &[f64]) -> Option<Caveat> {
        Caveat::given([self.ranks.uu == 0.0, self.ranks.vv == 0.0], values)
    }
}

/// The sums, together with each row's contribution to the sums over pairs.
pub struct Totals {
    pub sums: Sums,
    pub earlier: EarlierPairs,
    pub(super) coordinates: Coordinates,
}

impl Totals {
    /// The sample must be sorted by descending weight.
    pub fn new(cx: &Context, &Ranked { sample, actual, estimated, .. }: &Ranked) -> Result<Self> {
        let coordinates = Coordinates::new(cx, actual, estimated)?;
        let earlier = EarlierPairs::of(cx, [actual, estimated], &coordinates)?;
        let sums = Sums {
            pairs: earlier.counted(cx).rounded(),
            weighted_pairs: earlier.weighted(cx, &sample.weights)?,
            ranks: RankSums::new(cx, actual, estimated)?,
            weighted_ranks: WeightedRankSums::new(cx, actual, estimated, &sample.weights)?,
        };
        Ok(Self { sums, earlier, coordinates })
    }
}
