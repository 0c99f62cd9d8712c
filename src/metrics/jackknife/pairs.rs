//! Each row's [`PairSums`], in which a pair counts for the weight of the other row.

use std::borrow::Cow;

use super::crossings::weigh_crossings;
use super::later::discordant_with_later;
use crate::Result;
use crate::metrics::PairSums;
use crate::metrics::earlier::by_estimate;
use crate::order::{Ranking, Sorted};
use crate::runtime::{Context, buffer};

/// Both columns' ties, and strict orders in which only discordant pairs are inverted.
pub struct Orders<'a> {
    columns: [&'a Sorted; 2],
    joint: Cow<'a, Sorted>,
    positions: Vec<u32>,
    by_estimate: Vec<u32>,
}

impl<'a> Orders<'a> {
    pub fn new(cx: &Context, actual: &'a Ranking, estimated: &'a Ranking) -> Result<Self> {
        let (joint, positions) = actual.pair_with(cx, estimated)?;
        let by_estimate = by_estimate(estimated, &joint, &positions)?;
        Ok(Self { columns: [&actual.sorted, &estimated.sorted], joint, positions, by_estimate })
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
    pub fn with_all(cx: &Context, orders: &Orders, weights: &[f64]) -> Result<Self> {
        let (mut discordant, rows) = (buffer::zeroed(weights.len())?, &orders.by_estimate);
        let by_estimate = cx.gather(rows, |row| weights[row])?;
        weigh_crossings(
            cx,
            &orders.positions,
            |position| by_estimate[position],
            |position, crossed| discordant[rows[position] as usize] = crossed,
        )?;
        Self::new(cx, orders, weights, Partners::All, discordant)
    }

    pub fn with_later(cx: &Context, orders: &Orders, weights: &[f64]) -> Result<Self> {
        let (positions, rows) = (buffer::copy(&orders.positions)?, &orders.by_estimate);
        let discordant = discordant_with_later(cx, positions, buffer::copy(rows)?, weights)?;
        Self::new(cx, orders, weights, Partners::Later, discordant)
    }

    fn new(
        cx: &Context,
        orders: &Orders,
        weights: &[f64],
        partners: Partners,
        mut balance: Vec<f64>,
    ) -> Result<Self> {
        let mut all = buffer::zeroed(weights.len())?;
        add_partners(0..weights.len(), weights, partners, &mut all);
        let add_ties = |sorted: &Sorted, sums: &mut [f64]| {
            for run in sorted.runs() {
                add_partners(run.iter().map(|&row| row as usize), weights, partners, sums);
            }
        };
        let tied_in = |sorted: &Sorted| {
            let mut tied = buffer::zeroed(sorted.starts.len())?;
            add_ties(sorted, &mut tied);
            Ok(tied)
        };
        let [actual, estimated] = orders.columns;
        let tied = cx.join(weights.len(), || tied_in(actual), || tied_in(estimated))?.into();
        balance.iter_mut().for_each(|discordant| *discordant *= -2.0);
        add_ties(&orders.joint, &mut balance);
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

/// Adds to each of `rows`, which rise, the weight of its partners among them.
fn add_partners(
    rows: impl DoubleEndedIterator<Item = usize> + Clone,
    weights: &[f64],
    partners: Partners,
    sums: &mut [f64],
) {
    let mut add_passed = |passed: f64, row: usize| {
        sums[row] += passed;
        passed + weights[row]
    };
    rows.clone().rev().fold(0.0, &mut add_passed);
    if partners == Partners::All {
        rows.fold(0.0, add_passed);
    }
}
