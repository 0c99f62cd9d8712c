//! The sums behind all four metrics of one estimate.

use super::{EarlierPairs, PairSums, RankSums, Ranked, Ties, WeightedRankSums};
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

pub struct Totals {
    pub earlier: EarlierPairs,
    pub pairs: PairSums<f64>,
    pub weighted_pairs: PairSums<f64>,
    pub ranks: RankSums,
    pub weighted_ranks: WeightedRankSums,
}

impl Totals {
    /// The sample's rows must be in order of falling weight.
    pub fn new(cx: &Context, &Ranked { sample, actual, estimated, .. }: &Ranked) -> Result<Self> {
        let earlier = EarlierPairs::new(cx, actual, estimated)?;
        Ok(Self {
            pairs: earlier.counted(cx).rounded(),
            weighted_pairs: earlier.weighted(cx, &sample.weights)?,
            earlier,
            ranks: RankSums::new(cx, actual, estimated)?,
            weighted_ranks: WeightedRankSums::new(cx, actual, estimated, &sample.weights)?,
        })
    }

    pub fn value(&self, kind: MetricKind, ties: Ties) -> f64 {
        match kind {
            MetricKind::FmRho => self.ranks.rho(ties),
            MetricKind::WfmRho => self.weighted_ranks.rho(&self.ranks, ties),
            MetricKind::FmTau => self.pairs.tau(ties),
            MetricKind::WfmTau => self.weighted_pairs.tau(ties),
        }
    }
}
