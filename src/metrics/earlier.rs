//! Counts each row's pairs with the rows before it.
//!
//! Rows are sorted by descending weight, so a pair takes the weight of its later row. Each sum in
//! WFM_τ is then `Σ w · c`, where `c` counts a row's pairs with earlier rows. The counts depend
//! only on the order of the rows, so they serve every `s` and `k` of the weight function, and their
//! running totals give FM_τ within each distance of the front.

use std::ops::Range;

use bytemuck::cast_vec;
use fearless_simd::dispatch;

use super::coordinates::Coordinates;
use super::discordance::discordant_with_earlier;
use super::{PairSums, Weights};
use crate::Result;
use crate::order::Ranking;
use crate::runtime::Context;

pub struct EarlierPairs {
    /// The concordant pairs minus the discordant pairs.
    concordance: Vec<i32>,
    /// The pairs tied in the actual values, and in the estimates. Each is empty without ties.
    tied: [Vec<i32>; 2],
}

impl EarlierPairs {
    pub fn new(cx: &Context, actual: &Ranking, estimated: &Ranking) -> Result<Self> {
        Self::of(cx, [actual, estimated], &Coordinates::new(cx, actual, estimated)?)
    }

    pub(super) fn of(cx: &Context, columns: [&Ranking; 2], at: &Coordinates) -> Result<Self> {
        let of = |column: usize| columns[column].tied_with_earlier(cx).map(cast_vec);
        let (rows, in_both) = (at.points.len(), || at.tied_with_earlier().map(cast_vec));
        let ties =
            || cx.join(rows, in_both, || cx.join(rows, || of(0), || of(1)).map(<[_; 2]>::from));
        let (mut concordance, (tied_in_both, tied)) =
            cx.join(rows, || discordant_with_earlier(cx, &at.points, at.grid), ties)?;
        cx.update(&mut concordance, |rows, counts| {
            let all = counts.iter_mut().zip(rows.clone());
            all.for_each(|(count, row)| *count = row as i32 - 2 * *count);
            // Pairs tied in both columns are subtracted twice, so they are added back once.
            for (tied, sign) in [(&tied_in_both, 1), (&tied[0], -1), (&tied[1], -1)] {
                let tied = tied.get(rows.clone()).unwrap_or_default();
                counts.iter_mut().zip(tied).for_each(|(count, tied)| *count += sign * tied);
            }
        })?;
        Ok(Self { concordance, tied })
    }

    #[inline(always)]
    pub fn of_row(&self, row: usize) -> PairSums<f64> {
        let all = f64::from(row as i32);
        let untied = |tied: &[i32]| all - f64::from(tied.get(row).copied().unwrap_or(0));
        PairSums {
            all,
            concordance: self.concordance[row].into(),
            untied_actual: untied(&self.tied[0]),
            untied_estimate: untied(&self.tied[1]),
        }
    }

    /// Writes [`Self::of_row`] for a block of rows, with one slice for each field.
    #[inline(always)]
    pub fn write(&self, rows: Range<usize>, [all, concordance, untied @ ..]: &mut [&mut [f64]; 4]) {
        all.iter_mut().zip(rows.clone()).for_each(|(all, row)| *all = f64::from(row as i32));
        let counts = &self.concordance[rows.clone()];
        concordance.iter_mut().zip(counts).for_each(|(term, &count)| *term = f64::from(count));
        for (untied, tied) in untied.iter_mut().zip(&self.tied) {
            untied.copy_from_slice(all);
            let tied = tied.get(rows.clone()).unwrap_or_default();
            untied.iter_mut().zip(tied).for_each(|(untied, &tied)| *untied -= f64::from(tied));
        }
    }

    /// Returns the weighted sums. Pairs cancel in the integer counts before they are weighted, so
    /// that the rounding errors of large weights do not swamp the small weights.
    pub fn weighted(&self, cx: &Context, weights: &Weights) -> Result<PairSums<f64>> {
        let sums = weights.sums(
            cx,
            #[inline(always)]
            |rows, series| self.write(rows, series),
        )?;
        Ok(sums.into())
    }

    /// Returns the exact unweighted sums.
    pub fn counted(&self, cx: &Context) -> PairSums<i128> {
        let total = |counts: &[i32]| -> i128 {
            dispatch!(cx.level(), _ => counts.iter().map(|&count| i64::from(count)).sum::<i64>())
                .into()
        };
        let rows = self.concordance.len() as i128;
        let all = rows * (rows - 1) / 2;
        PairSums {
            all,
            concordance: total(&self.concordance),
            untied_actual: all - total(&self.tied[0]),
            untied_estimate: all - total(&self.tied[1]),
        }
    }
}
