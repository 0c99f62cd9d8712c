//! Each row's pairs with the rows before it.
//!
//! Rows are in order of falling weight, so a pair takes the weight of its later row, and each sum
//! of WFM_τ is `Σ w · c`, where `c` counts the row's pairs with earlier rows. The counts depend
//! only on that order, so they serve every falloff, and their running totals give FM_τ near the
//! front.

use std::ops::Range;

use fearless_simd::dispatch;

use super::contingency::Coded;
use super::discordance::discordant_with_earlier;
use super::{PairSums, Weights};
use crate::Result;
use crate::order::{Ranking, Sorted};
use crate::runtime::{Context, buffer};

pub struct EarlierPairs {
    /// Concordant less discordant.
    concordance: Vec<i32>,
    /// Tied in the actual values, and in the estimates. Each is empty without ties.
    tied: [Vec<i32>; 2],
}

impl EarlierPairs {
    pub fn new(cx: &Context, actual: &Ranking, estimated: &Ranking) -> Result<Self> {
        let tied = cx
            .join(actual.rows(), || tied_with_earlier(actual), || tied_with_earlier(estimated))?
            .into();
        let concordance = match Coded::new(cx, actual, estimated)? {
            Some(coded) => coded.concordance_with_earlier(cx)?,
            None => concordance_with_earlier(cx, actual, estimated, &tied)?,
        };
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

    /// [`Self::of_row`] for a block of rows, with a series for each field.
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

    /// Counts stay whole until they are weighted, so that light rows are not lost beside heavy
    /// ones that cancel.
    pub fn weighted(&self, cx: &Context, weights: &Weights) -> Result<PairSums<f64>> {
        let sums = weights.sums(
            cx,
            #[inline(always)]
            |rows, series| self.write(rows, series),
        )?;
        Ok(sums.into())
    }

    /// The unweighted sums, exactly.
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

fn tied_with_earlier(ranking: &Ranking) -> Result<Vec<i32>> {
    let mut tied = buffer::zeroed(ranking.sorted.starts.len())?;
    ranking.sorted.earlier_ties_by_row().for_each(|(row, earlier)| tied[row] = earlier as i32);
    Ok(tied)
}

/// The rows in the strict order of the estimates, from what [`Ranking::pair_with`] gives.
pub(super) fn by_estimate(
    estimated: &Ranking,
    joint: &Sorted,
    positions: &[u32],
) -> Result<Vec<u32>> {
    if estimated.sorted.has_ties() {
        buffer::scatter(positions, &joint.order)
    } else {
        buffer::copy(&estimated.sorted.order)
    }
}

fn concordance_with_earlier(
    cx: &Context,
    actual: &Ranking,
    estimated: &Ranking,
    tied: &[Vec<i32>; 2],
) -> Result<Vec<i32>> {
    let (joint, positions) = actual.pair_with(cx, estimated)?;
    let by_estimate = by_estimate(estimated, &joint, &positions)?;
    let mut counts: Vec<i32> =
        bytemuck::cast_vec(discordant_with_earlier(cx, positions, by_estimate)?);
    cx.update(&mut counts, |rows, counts| {
        counts
            .iter_mut()
            .zip(rows.clone())
            .for_each(|(count, row)| *count = row as i32 - 2 * *count);
        for tied in tied {
            let tied = tied.get(rows.clone()).unwrap_or_default();
            counts.iter_mut().zip(tied).for_each(|(count, tied)| *count -= tied);
        }
    })?;
    // Pairs that tie in both columns were taken off twice.
    joint.earlier_ties_by_row().for_each(|(row, earlier)| counts[row] += earlier as i32);
    Ok(counts)
}
