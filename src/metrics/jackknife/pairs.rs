//! Each row's [`PairSums`], in which a pair counts for the weight of the other row.

use super::crossings::{Points, tree_len, weigh_crossings};
use super::later::discordant_with_later;
use super::tabled;
use crate::Result;
use crate::metrics::PairSums;
use crate::metrics::contingency::Coded;
use crate::metrics::crossings::count_crossings;
use crate::metrics::earlier::by_estimate;
use crate::metrics::inversions::LEAF;
use crate::order::Ranking;
use crate::runtime::{Context, buffer};

/// Which other rows a row is paired with, and their weights.
#[derive(Clone, Copy)]
pub enum Partners<'a> {
    /// All, with weights of 1.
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

    /// Adds to each row the weight of its partners in its run. `totals` has a 0 for each run.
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
    /// Empty without ties.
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
    method: Method,
}

enum Method {
    Table(Coded),
    Orders(Orders),
}

impl<'a> Pairing<'a> {
    pub fn new(cx: &Context, actual: &'a Ranking, estimated: &'a Ranking) -> Result<Self> {
        let method = match Coded::new(cx, actual, estimated)? {
            Some(coded) => Method::Table(coded),
            None => Method::Orders(Orders::new(cx, actual, estimated)?),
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
            (Method::Orders(orders), _) => orders.concordance(cx, partners, &all, &tied)?,
            (Method::Table(coded), Partners::Later(each)) => tabled::with_later(cx, coded, each)?,
            (Method::Table(coded), _) => tabled::with_all(cx, coded, |row| partners.weight(row))?,
        };
        Ok(RowPairs { all, concordance, tied })
    }
}

/// Strict orders in which only discordant pairs are inverted.
struct Orders {
    positions: Vec<u32>,
    by_estimate: Vec<u32>,
    /// Where each row's run of ties in both columns starts. Empty without such ties.
    runs: Vec<u32>,
}

impl Orders {
    fn new(cx: &Context, actual: &Ranking, estimated: &Ranking) -> Result<Self> {
        let (joint, positions) = actual.pair_with(cx, estimated)?;
        let by_estimate = by_estimate(estimated, &joint, &positions)?;
        let runs = buffer::scatter(&joint.order, &joint.starts)?;
        Ok(Self { positions, by_estimate, runs })
    }

    /// The untied weight, less twice the discordant weight.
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
        // Pairs that tie in both columns were taken off twice.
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
                let points = Points { sites: positions, weights, before_in_x, before_in_y, places };
                let mut found = buffer::zeroed(rows.len())?;
                weigh_crossings(
                    cx,
                    points,
                    &mut buffer::zeroed(tree_len(rows.len()))?,
                    &mut found,
                )?;
                buffer::scatter(rows, &found)
            }
            Partners::Later(weights) => {
                discordant_with_later(cx, buffer::copy(positions)?, buffer::copy(rows)?, weights)
            }
        }
    }
}
