//! Computes each row's [`PairSums`], in which a pair takes the weight of the other row.

use fearless_simd::dispatch;

use super::crossings::{SweepInput, tree_len, weigh_crossings};
use super::few_values;
use super::later::discordant_with_later;
use crate::Result;
use crate::metrics::PairSums;
use crate::metrics::contingency::DenseRanks;
use crate::metrics::crossings::count_crossings;
use crate::metrics::earlier::by_estimate;
use crate::metrics::inversions::LEAF;
use crate::order::Ranking;
use crate::runtime::{Context, buffer};

/// Which other rows a row is paired with, and their weights.
#[derive(Clone, Copy)]
pub enum Partners<'a> {
    /// All other rows, each with a weight of 1.
    Counted,
    All(&'a [f64]),
    Later(&'a [f64]),
}

impl Partners<'_> {
    #[inline(always)]
    fn weight(self, row: usize) -> f64 {
        match self {
            Self::Counted => 1.0,
            Self::All(weights) | Self::Later(weights) => weights[row],
        }
    }

    /// Adds to each row the weight of its partners in its run. `totals` needs a 0 for each run.
    #[inline(always)]
    fn add_up(self, sums: &mut [f64], run_of: impl Fn(usize) -> usize, totals: &mut [f64]) {
        let only_later = matches!(self, Self::Later(_));
        for (row, sum) in sums.iter_mut().enumerate().rev() {
            let total = &mut totals[run_of(row)];
            if only_later {
                *sum += *total;
            }
            *total += self.weight(row);
        }
        if !only_later {
            for (row, sum) in sums.iter_mut().enumerate() {
                *sum += totals[run_of(row)] - self.weight(row);
            }
        }
    }
}

pub struct RowPairs {
    all: Vec<f64>,
    concordance: Vec<f64>,
    /// The weight tied with each row in each column. A column without ties has no entries.
    tied: [Vec<f64>; 2],
}

impl RowPairs {
    #[inline(always)]
    pub fn of_row(&self, row: usize) -> PairSums<f64> {
        let all = self.all[row];
        let untied = |column: usize| all - self.tied[column].get(row).copied().unwrap_or(0.0);
        [all, self.concordance[row], untied(0), untied(1)].into()
    }
}

/// Two columns, prepared for sums over their pairs.
pub struct Pairing<'a> {
    columns: [&'a Ranking; 2],
    method: PairMethod,
}

enum PairMethod {
    Table(DenseRanks),
    Orders(Orders),
}

impl<'a> Pairing<'a> {
    pub fn new(cx: &Context, actual: &'a Ranking, estimated: &'a Ranking) -> Result<Self> {
        let method = match DenseRanks::new(cx, actual, estimated)? {
            Some(dense) => PairMethod::Table(dense),
            None => PairMethod::Orders(Orders::new(cx, actual, estimated)?),
        };
        Ok(Self { columns: [actual, estimated], method })
    }

    pub fn sums(&self, cx: &Context, partners: Partners) -> Result<RowPairs> {
        let ([actual, estimated], rows) = (self.columns, self.columns[0].rows());
        let mut all = buffer::zeroed(rows)?;
        partners.add_up(&mut all, |_| 0, &mut [0.0]);
        let tied_in = |ranking: &Ranking| {
            let mut tied = buffer::zeroed(ranking.sorted.starts.len())?;
            let mut totals = buffer::zeroed(tied.len())?;
            partners.add_up(&mut tied, |row| ranking.doubled[row] as usize / 2, &mut totals);
            Ok(tied)
        };
        let tied = cx.join(rows, || tied_in(actual), || tied_in(estimated))?.into();
        let concordance = match (&self.method, partners) {
            (PairMethod::Orders(orders), _) => orders.concordance(cx, partners, &all, &tied)?,
            (PairMethod::Table(dense), Partners::Later(each)) => {
                few_values::with_later(cx, dense, each)?
            }
            (PairMethod::Table(dense), _) => {
                few_values::with_all(cx, dense, |row| partners.weight(row))?
            }
        };
        Ok(RowPairs { all, concordance, tied })
    }
}

/// Both columns' orders, with ties broken so that only discordant pairs are inverted.
struct Orders {
    positions: Vec<u32>,
    by_estimate: Vec<u32>,
    /// The start of each row's run of ties in both columns. It is empty if there are no such ties.
    runs: Vec<u32>,
}

impl Orders {
    fn new(cx: &Context, actual: &Ranking, estimated: &Ranking) -> Result<Self> {
        let (joint, positions) = actual.pair_with(cx, estimated)?;
        let by_estimate = by_estimate(estimated, &joint, &positions)?;
        let runs = buffer::scatter(&joint.order, &joint.starts)?;
        Ok(Self { positions, by_estimate, runs })
    }

    /// Concordance is the weight of the untied pairs minus twice that of the discordant pairs.
    fn concordance(
        &self,
        cx: &Context,
        partners: Partners,
        all: &[f64],
        tied: &[Vec<f64>; 2],
    ) -> Result<Vec<f64>> {
        let mut sums = self.discordant(cx, partners)?;
        cx.update(&mut sums, |rows, sums| {
            sums.iter_mut().zip(&all[rows.clone()]).for_each(|(sum, all)| *sum = all - 2.0 * *sum);
            for tied in tied {
                let tied = tied.get(rows.clone()).unwrap_or_default();
                sums.iter_mut().zip(tied).for_each(|(sum, tied)| *sum -= tied);
            }
        })?;
        // Pairs tied in both columns were subtracted twice, so they are added back once.
        let (runs, mut totals) = (&self.runs, buffer::zeroed(self.runs.len())?);
        partners.add_up(&mut sums[..runs.len()], |row| runs[row] as usize, &mut totals);
        Ok(sums)
    }

    fn discordant(&self, cx: &Context, partners: Partners) -> Result<Vec<f64>> {
        let (positions, rows) = (&self.positions[..], &self.by_estimate[..]);
        match partners {
            Partners::Counted => {
                let mut values = buffer::copy(positions)?;
                buffer::pad_permutation(&mut values, LEAF)?;
                let (mut counts, mut spill) =
                    (buffer::zeroed(values.len())?, buffer::zeroed(values.len())?);
                count_crossings(cx, &mut values, &mut counts, &mut spill)?;
                let counts = buffer::scatter(rows, &counts[..rows.len()])?;
                buffer::collect(counts.into_iter().map(f64::from))
            }
            Partners::All(weights) => {
                let weights = &cx.gather(rows, |row| weights[row])?;
                let (before_in_x, before_in_y, places) = (|x| x as u32, positions, positions);
                let points =
                    SweepInput { sites: positions, weights, before_in_x, before_in_y, places };
                let mut found = buffer::zeroed(rows.len())?;
                let mut tree = buffer::zeroed(tree_len(rows.len()))?;
                dispatch!(cx.level(), simd => {
                    weigh_crossings(simd, cx, points, &mut tree, &mut found)
                })?;
                drop(tree);
                buffer::scatter(rows, &found)
            }
            Partners::Later(weights) => {
                discordant_with_later(cx, buffer::copy(positions)?, buffer::copy(rows)?, weights)
            }
        }
    }
}
