//! Each row's [`PairSums`], in which a pair counts for the weight of the other row.

use std::borrow::Cow;

use super::crossings::weigh_crossings;
use super::later::discordant_with_later;
use crate::Result;
use crate::metrics::PairSums;
use crate::metrics::crossings::count_crossings;
use crate::metrics::earlier::by_estimate;
use crate::metrics::inversions::LEAF;
use crate::order::{Ranking, Sorted};
use crate::runtime::{Context, buffer};

/// Both columns' ties, and strict orders in which only discordant pairs are inverted.
pub struct Orders<'a> {
    /// Each row's run of ties in the actual values, in the estimates and in both, as a number under
    /// the count of rows. Empty without ties.
    runs: [Vec<u32>; 3],
    joint: Cow<'a, Sorted>,
    positions: Vec<u32>,
    by_estimate: Vec<u32>,
}

impl<'a> Orders<'a> {
    pub fn new(cx: &Context, actual: &'a Ranking, estimated: &'a Ranking) -> Result<Self> {
        let (joint, positions) = actual.pair_with(cx, estimated)?;
        let by_estimate = by_estimate(estimated, &joint, &positions)?;
        let runs_of = |ranking: &Ranking| {
            let doubled = &ranking.doubled[..ranking.sorted.starts.len()];
            buffer::collect(doubled.iter().map(|doubled| doubled / 2))
        };
        let runs =
            [runs_of(actual)?, runs_of(estimated)?, buffer::scatter(&joint.order, &joint.starts)?];
        Ok(Self { runs, joint, positions, by_estimate })
    }
}

/// Which other rows a row is paired with.
#[derive(Clone, Copy, PartialEq)]
enum Partners {
    All,
    Later,
}

pub struct RowPairs {
    all: Vec<f64>,
    /// The weight tied in both columns, less twice the discordant weight.
    balance: Vec<f64>,
    /// Empty without ties.
    tied: [Vec<f64>; 2],
}

impl RowPairs {
    /// As [`Self::with_all`] for weights of 1, where whole numbers are quicker.
    pub fn counted(cx: &Context, orders: &Orders) -> Result<Self> {
        let mut positions = buffer::copy(&orders.positions)?;
        buffer::pad_permutation(&mut positions, LEAF)?;
        let mut counts = buffer::zeroed(positions.len())?;
        let mut spill = buffer::zeroed(positions.len())?;
        count_crossings(cx, &mut positions, &mut counts, &mut spill)?;
        let counts = buffer::scatter(&orders.by_estimate, &counts[..orders.positions.len()])?;
        let discordant = buffer::collect(counts.into_iter().map(f64::from))?;
        Self::new(cx, orders, |_| 1.0, Partners::All, discordant)
    }

    pub fn with_all(cx: &Context, orders: &Orders, weights: &[f64]) -> Result<Self> {
        let (mut discordant, rows) = (buffer::zeroed(weights.len())?, &orders.by_estimate);
        let by_estimate = cx.gather(rows, |row| weights[row])?;
        let (positions, by_actual) = (&orders.positions[..], &orders.joint.order[..]);
        let query = |x: usize| (x as u32, positions[x], by_actual[x]);
        weigh_crossings(cx, (positions, &by_estimate), query, &mut discordant)?;
        Self::new(cx, orders, |row| weights[row], Partners::All, discordant)
    }

    pub fn with_later(cx: &Context, orders: &Orders, weights: &[f64]) -> Result<Self> {
        let (positions, rows) = (buffer::copy(&orders.positions)?, &orders.by_estimate);
        let discordant = discordant_with_later(cx, positions, buffer::copy(rows)?, weights)?;
        Self::new(cx, orders, |row| weights[row], Partners::Later, discordant)
    }

    fn new(
        cx: &Context,
        orders: &Orders,
        weight: impl Fn(usize) -> f64 + Sync,
        partners: Partners,
        mut balance: Vec<f64>,
    ) -> Result<Self> {
        let rows = balance.len();
        let mut all = buffer::zeroed(rows)?;
        add_partners(&mut all, &weight, partners, |_| 0, &mut [0.0]);
        let add_ties = |runs: &[u32], sums: &mut [f64]| {
            let (sums, mut totals) = (&mut sums[..runs.len()], buffer::zeroed(runs.len())?);
            add_partners(sums, &weight, partners, |row| runs[row] as usize, &mut totals);
            Ok(())
        };
        let tied_in = |runs: &[u32]| {
            let mut tied = buffer::zeroed(runs.len())?;
            add_ties(runs, &mut tied).map(|()| tied)
        };
        let [actual, estimated, both] = &orders.runs;
        let tied = cx.join(rows, || tied_in(actual), || tied_in(estimated))?.into();
        balance.iter_mut().for_each(|discordant| *discordant *= -2.0);
        add_ties(both, &mut balance)?;
        Ok(Self { all, balance, tied })
    }

    #[inline(always)]
    pub fn of_row(&self, row: usize) -> PairSums<f64> {
        let tied = |column: usize| self.tied[column].get(row).copied().unwrap_or(0.0);
        let all = self.all[row];
        PairSums {
            all,
            concordance: all - tied(0) - tied(1) + self.balance[row],
            untied_actual: all - tied(0),
            untied_estimate: all - tied(1),
        }
    }
}

/// Adds to each row the weight of its partners in its run. `totals` has a 0 for each run.
#[inline(always)]
fn add_partners(
    sums: &mut [f64],
    weight: impl Fn(usize) -> f64,
    partners: Partners,
    run_of: impl Fn(usize) -> usize,
    totals: &mut [f64],
) {
    for (row, sum) in sums.iter_mut().enumerate().rev() {
        let total = &mut totals[run_of(row)];
        if partners == Partners::Later {
            *sum += *total;
        }
        *total += weight(row);
    }
    if partners == Partners::All {
        for (row, sum) in sums.iter_mut().enumerate() {
            *sum += totals[run_of(row)] - weight(row);
        }
    }
}
