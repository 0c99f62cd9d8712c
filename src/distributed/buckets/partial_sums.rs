//! One task's share of the sums from which a `Fidelity` is computed.

use std::ops::Add;

use bytemuck::{Pod, Zeroable};

use crate::metrics::{PairSums, PercentErrors, RankSums, Sums, Ties, WeightMoments};
use crate::scoring::{Counts, Fidelity};

/// Partial sums can be added in any order. They are sent between machines as raw bytes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PartialSums {
    /// The fields of [`PairSums`], in order.
    pub(super) pairs: [i128; 4],
    /// `Σu²`, `Σuv` and `Σv²`, where `u` and `v` are the centred ranks.
    pub(super) ranks: [i128; 3],
    pub(super) weighted_pairs: [f64; 4],
    pub(super) weighted_ranks: [f64; 4],
    pub(super) moments: WeightMoments,
    pub(super) error_sum: f64,
    pub(super) max_error: f64,
    pub(super) rows: u64,
    pub(super) front_size: u64,
    pub(super) padding: u64,
}

impl PartialSums {
    pub(super) fn of_pairs(counted: PairSums<i128>, weighted: PairSums<f64>) -> Self {
        Self { pairs: counted.into(), weighted_pairs: weighted.into(), ..Self::zeroed() }
    }

    /// Zeroes the pair sums that are not `wanted`, because another stage counts them.
    pub(super) fn only(mut self, wanted: PairSums<bool>) -> Self {
        for (at, _) in <[bool; 4]>::from(wanted).iter().enumerate().filter(|(_, wanted)| !**wanted)
        {
            (self.pairs[at], self.weighted_pairs[at]) = (0, 0.0);
        }
        self
    }

    pub fn plus(self, other: Self) -> Self {
        fn add<T: Copy + Add<Output = T>, const N: usize>(a: [T; N], b: [T; N]) -> [T; N] {
            std::array::from_fn(|at| a[at] + b[at])
        }
        Self {
            pairs: add(self.pairs, other.pairs),
            ranks: add(self.ranks, other.ranks),
            weighted_pairs: add(self.weighted_pairs, other.weighted_pairs),
            weighted_ranks: add(self.weighted_ranks, other.weighted_ranks),
            moments: self.moments.merge(other.moments),
            error_sum: self.error_sum + other.error_sum,
            max_error: self.max_error.max(other.max_error),
            rows: self.rows + other.rows,
            front_size: self.front_size + other.front_size,
            padding: 0,
        }
    }

    /// Scores a space of `total` rows from all its sums. A reversed estimate has no percent errors.
    pub fn finish(&self, total: usize, is_reversed: bool, ties: Ties) -> Fidelity {
        let n = self.rows as usize;
        let sums = Sums {
            pairs: PairSums::from(self.pairs).rounded(),
            weighted_pairs: self.weighted_pairs.into(),
            ranks: RankSums::rounded(n, self.ranks),
            weighted_ranks: self.weighted_ranks.into(),
        };
        let errors = match is_reversed {
            true => PercentErrors::UNDEFINED,
            false => PercentErrors { mean: self.error_sum / n as f64, max: self.max_error },
        };
        let counts = Counts { total, failed: 0, front: self.front_size as usize };
        Fidelity::from_sums(&sums, self.moments, errors, counts, ties)
    }
}
