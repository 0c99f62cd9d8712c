//! Counts pairs from a contingency table of the actual values' and the estimates' buckets.

use bytemuck::{Pod, Zeroable};

use super::PartialSums;
use crate::Result;
use crate::metrics::{PairSums, Weights};
use crate::runtime::{Context, buffer};

/// A row in stage 3, which knows only its buckets. It stands for `copies` such rows.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct CoarseRow {
    pub(super) actual: u16,
    pub(super) estimate: u16,
    pub(super) copies: u32,
    pub(super) weight: f64,
}

/// Summarises consecutive buckets of weights, well enough to pair their rows with lighter ones.
/// The table has a line for each bucket of actual values, and a column for each of estimates.
pub struct ContingencyTable {
    pub width: usize,
    pub counts: Vec<u64>,
    pub weights: Vec<f64>,
    pub partial: PartialSums,
}

impl ContingencyTable {
    /// Tabulates the rows, but counts no pairs yet.
    pub(super) fn of(rows: &[CoarseRow], height: usize, width: usize) -> Result<Self> {
        let mut counts = buffer::zeroed(height * width)?;
        // Kahan summation: a plain sum of a million equal weights is off in its eleventh digit.
        let mut sums = buffer::zeroed::<[f64; 2]>(height * width)?;
        for row in rows {
            let cell = usize::from(row.actual) * width + usize::from(row.estimate);
            counts[cell] += u64::from(row.copies);
            let [sum, lost] = sums[cell];
            let term = row.weight * f64::from(row.copies) + lost;
            sums[cell] = [sum + term, term - ((sum + term) - sum)];
        }
        let weights = buffer::collect(sums.iter().map(|[sum, _]| *sum))?;
        Ok(Self { width, counts, weights, partial: PartialSums::zeroed() })
    }

    /// Counts the pairs among the table's own rows, which must all have this weight.
    pub(super) fn pairs_within(&self, weight: f64) -> PartialSums {
        let mut twice = [0; 4];
        for (line, counts) in self.pairs_by_line().zip(self.counts.chunks(self.width)) {
            add_counted(&mut twice, &line, counts);
        }
        // Each row was paired with itself too, as a tie.
        twice[0] -= self.counts.iter().map(|&count| i128::from(count)).sum::<i128>();
        let counted = twice.map(|sum| sum / 2);
        PartialSums::of_pairs(counted.into(), counted.map(|sum| sum as f64 * weight).into())
    }

    /// Adds the rows of `later` and the pairs between the tables. No row of `later` may be heavier
    /// than a row of `self`, so that each such pair takes the weight of the later row.
    pub fn extend(&mut self, cx: &Context, later: &Self) -> Result<()> {
        let mut partial = later.partial;
        let lines = later.counts.chunks(self.width).zip(later.weights.chunks(self.width));
        for (line, (counts, weights)) in self.pairs_by_line().zip(lines) {
            cx.poll()?;
            add_counted(&mut partial.pairs, &line, counts);
            let weighted =
                Weights::unscaled(buffer::copy(weights)?).sums(cx, |cells, series| {
                    for (sum, terms) in series.iter_mut().enumerate() {
                        for (term, pairs) in terms.iter_mut().zip(&line[cells.clone()]) {
                            *term = pairs[sum] as f64;
                        }
                    }
                })?;
            partial = partial.plus(PartialSums::of_pairs(PairSums::default(), weighted.into()));
        }
        self.partial = self.partial.plus(partial);
        self.counts.iter_mut().zip(&later.counts).for_each(|(own, later)| *own += later);
        self.weights.iter_mut().zip(&later.weights).for_each(|(own, later)| *own += later);
        Ok(())
    }

    /// Yields, for each cell, the [`PairSums`] that a new row there would make with all rows.
    fn pairs_by_line(&self) -> impl Iterator<Item = Vec<[i64; 4]>> {
        let mut columns = vec![0; self.width];
        for line in self.counts.chunks(self.width) {
            columns.iter_mut().zip(line).for_each(|(total, &count)| *total += count as i64);
        }
        let all: i64 = columns.iter().sum();
        // A column's balance is its rows in earlier lines, minus its rows in the other lines.
        let mut balances: Vec<_> = columns.iter().map(|total| -total).collect();
        self.counts.chunks(self.width).map(move |line| {
            let pass_half = |balances: &mut [i64]| {
                balances.iter_mut().zip(line).for_each(|(each, &count)| *each += count as i64);
            };
            pass_half(&mut balances);
            let in_line = line.iter().sum::<u64>() as i64;
            let mut concordance = -balances.iter().sum::<i64>();
            let cells = balances.iter().zip(&columns).map(|(balance, in_column)| {
                concordance += 2 * balance;
                [all, concordance - balance, all - in_line, all - in_column]
            });
            let pairs = cells.collect();
            pass_half(&mut balances);
            pairs
        })
    }
}

fn add_counted(sums: &mut [i128; 4], line: &[[i64; 4]], counts: &[u64]) {
    for (pairs, &count) in line.iter().zip(counts) {
        for (sum, &pairs) in sums.iter_mut().zip(pairs) {
            *sum += i128::from(pairs) * i128::from(count as i64);
        }
    }
}
