//! What each metric would be without each row, exactly, with no row ever taken out.
//!
//! A metric is a function of a few sums. Each row's part in those sums is worked out for all rows
//! at once, and the function is applied to what is left.

mod crossings;
mod later;
mod pairs;
mod ranks;

use std::sync::OnceLock;

use fearless_simd::dispatch;

use self::pairs::{Orders, RowPairs};
use self::ranks::RowRanks;
use super::{Kind, PairSums, Ranked, Ties, Totals};
use crate::Result;
use crate::runtime::{Context, cached};

/// A sum that one row leaves less than this share of has only rounding error left.
const NOTHING_LEFT: f64 = 1e-10;

pub struct Jackknife<'a> {
    ranked: &'a Ranked<'a>,
    totals: &'a Totals,
    orders: Orders<'a>,
    /// Both unweighted metrics need these.
    counts: OnceLock<RowPairs>,
}

impl<'a> Jackknife<'a> {
    pub fn new(cx: &Context, ranked: &'a Ranked, totals: &'a Totals) -> Result<Self> {
        let orders = Orders::new(cx, ranked.actual, ranked.estimated)?;
        Ok(Self { ranked, totals, orders, counts: OnceLock::new() })
    }

    /// For each row, how much the metric falls without it. NaN where it would be undefined.
    pub fn influences(&self, cx: &Context, kind: Kind, ties: Ties) -> Result<Vec<f64>> {
        let (Self { ranked, totals, orders, .. }, value) = (self, self.totals.value(kind, ties));
        let (rows, weights) = (ranked.actual.rows(), ranked.sample.weights.scaled());
        let (x, y) = (ranked.actual, ranked.estimated);
        match kind {
            Kind::FmTau => {
                let counts = self.counts(cx)?;
                of_each(
                    cx,
                    rows,
                    #[inline(always)]
                    |row| value - pairs_left(totals.pairs, counts.of_row(row)).tau(ties),
                )
            }
            Kind::WfmTau => {
                let later = RowPairs::with_later(cx, orders, weights)?;
                of_each(
                    cx,
                    rows,
                    #[inline(always)]
                    |row| {
                        let weigh = |earlier, later| weights[row] * earlier + later;
                        let part = totals.earlier.of_row(row).zip_with(later.of_row(row), weigh);
                        value - pairs_left(totals.weighted_pairs, part).tau(ties)
                    },
                )
            }
            Kind::FmRho => {
                let parts = RowRanks::new(cx, (x, y), |_| 1.0, self.counts(cx)?)?;
                of_each(
                    cx,
                    rows,
                    #[inline(always)]
                    |row| value - parts.plain_without(&totals.ranks, row).rho(ties),
                )
            }
            Kind::WfmRho => {
                let pairs = RowPairs::with_all(cx, orders, weights)?;
                let parts = RowRanks::new(cx, (x, y), |row| weights[row], &pairs)?;
                of_each(
                    cx,
                    rows,
                    #[inline(always)]
                    |row| {
                        let spreads = parts.spreads_without(&totals.ranks, row);
                        value - parts.without(&totals.weighted_ranks, row).rho(&spreads, ties)
                    },
                )
            }
        }
    }

    fn counts(&self, cx: &Context) -> Result<&RowPairs> {
        cached(&self.counts, || RowPairs::counted(cx, &self.orders))
    }
}

#[inline(always)]
fn of_each(cx: &Context, rows: usize, value: impl Fn(usize) -> f64 + Sync) -> Result<Vec<f64>> {
    cx.build(rows, |rows, values| {
        dispatch!(cx.level(), _ => for (slot, row) in values.iter_mut().zip(rows) {
            *slot = value(row);
        })
    })
}

#[inline(always)]
fn pairs_left(total: PairSums<f64>, part: PairSums<f64>) -> PairSums<f64> {
    total.zip_with(part, left_of)
}

#[inline(always)]
fn left_of(total: f64, part: f64) -> f64 {
    let left = total - part;
    if left.abs() < NOTHING_LEFT * total.abs() { 0.0 } else { left }
}
