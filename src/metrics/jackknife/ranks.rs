//! Computes the sums of rank products with each row left out.
//!
//! Without row `i`, the doubled, centred ranks `u` and `v` of row `j` become `u - a` and `v - b`,
//! where `a = sgn(xⱼ - xᵢ)` and `b = sgn(yⱼ - yᵢ)`. So `Σ w·u·v` over the other rows changes by
//! `Σ w·a·b - Σ w·a·v - Σ w·b·u`. The first term is a sum over pairs, and the other two come from
//! prefix sums.

use super::pairs::RowPairs;
use super::remainder;
use crate::Result;
use crate::metrics::{RankSums, WeightedRankSums};
use crate::order::{Ranking, Sorted};
use crate::runtime::{Context, buffer};

pub struct RowRanks<'a, W> {
    columns: [&'a Ranking; 2],
    sorted: [&'a Sorted; 2],
    weight: W,
    pairs: &'a RowPairs,
    /// For each column and row, `Σ w·u` and `Σ w·v` over greater values minus smaller ones.
    signed: [Vec<[f64; 2]>; 2],
}

impl<'a, W: Fn(usize) -> f64 + Sync> RowRanks<'a, W> {
    /// `pairs` must pair each row with all other rows, under the same weights.
    pub fn new(
        cx: &Context,
        (x, y): (&'a Ranking, &'a Ranking),
        weight: W,
        pairs: &'a RowPairs,
    ) -> Result<Self> {
        let terms = |row| [weight(row) * x.centred(row), weight(row) * y.centred(row)];
        let signed = cx.join(x.rows(), || signed_sums(x, terms), || signed_sums(y, terms))?.into();
        Ok(Self { columns: [x, y], sorted: [x.sorted(cx)?, y.sorted(cx)?], weight, pairs, signed })
    }

    #[inline(always)]
    pub fn without(&self, sums: &WeightedRankSums, row: usize) -> WeightedRankSums {
        let (w, pairs) = ((self.weight)(row), self.pairs.of_row(row));
        let (u, v) = (self.columns[0].centred(row), self.columns[1].centred(row));
        let ([au, av], [bu, bv]) = (self.signed[0][row], self.signed[1][row]);
        WeightedRankSums {
            w: sums.w - w,
            uu: remainder(sums.uu, w * (u * u) + (au + au) - pairs.untied_actual),
            uv: remainder(sums.uv, w * (u * v) + (av + bu) - pairs.concordance),
            vv: remainder(sums.vv, w * (v * v) + (bv + bv) - pairs.untied_estimate),
        }
    }

    /// Does the same as [`Self::without`] when all weights are 1.
    #[inline(always)]
    pub fn plain_without(&self, sums: &RankSums, row: usize) -> RankSums {
        let RankSums { rows, uu, uv, vv, .. } = *sums;
        let WeightedRankSums { w, uu, uv, vv } =
            self.without(&WeightedRankSums { w: rows, uu, uv, vv }, row);
        RankSums { rows: w, untied: sums.untied - rows * w, uu, uv, vv }
    }

    /// Updates only the unweighted `uu` and `vv`, whose change depends only on the row's ties.
    #[inline(always)]
    pub fn spreads_without(&self, sums: &RankSums, row: usize) -> RankSums {
        let part = |column: usize| {
            let tied = f64::from(
                self.sorted[column].run_with(self.columns[column].doubled[row]).len() as u32,
            );
            (sums.rows - tied) * (sums.rows + tied - 1.0)
        };
        RankSums { uu: remainder(sums.uu, part(0)), vv: remainder(sums.vv, part(1)), ..*sums }
    }
}

/// For each row, sums `terms` over the rows with greater values, minus those with smaller values.
pub fn signed_sums(ranking: &Ranking, terms: impl Fn(usize) -> [f64; 2]) -> Result<Vec<[f64; 2]>> {
    let add = |sum: [f64; 2], term: [f64; 2]| [sum[0] + term[0], sum[1] + term[1]];
    let subtract = |sum: [f64; 2], term: [f64; 2]| [sum[0] - term[0], sum[1] - term[1]];
    // Equal values share the slot at the middle of their run, and other slots stay 0.
    let (mut slots, mut signed) = (buffer::zeroed(ranking.rows())?, [0.0; 2]);
    for (row, &doubled) in ranking.doubled.iter().enumerate() {
        let (slot, term) = (&mut slots[doubled as usize / 2], terms(row));
        (*slot, signed) = (add(*slot, term), add(signed, term));
    }
    for slot in &mut slots {
        (*slot, signed) = (subtract(signed, *slot), subtract(signed, add(*slot, *slot)));
    }
    buffer::collect(ranking.doubled.iter().map(|&doubled| slots[doubled as usize / 2]))
}
