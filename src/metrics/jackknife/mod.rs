//! The exact delete-one jackknife of each metric.
//!
//! The simple algorithm recomputes the metric without each row in turn. But a metric is a function
//! of a few sums, so we compute every row's contribution to those sums at once, subtract it, and
//! apply the function to the remainder.

mod crossings;
mod pairs;
mod ranks;

use std::sync::OnceLock;

use fearless_simd::dispatch;

use self::pairs::RowPairs;
pub(super) use self::pairs::{Pairing, Partners};
use self::ranks::RowRanks;
pub(super) use self::ranks::signed_sums;
use super::{MetricKind, Ranked, Ties, Totals};
use crate::Result;
use crate::runtime::{Context, cached};

/// If removing a row leaves less than this fraction of a sum, the rest is taken as rounding error.
const ROUNDING_SHARE: f64 = 1e-10;

pub struct Jackknife<'a> {
    ranked: &'a Ranked<'a>,
    totals: &'a Totals,
    pairing: Pairing<'a>,
    /// The pair counts are cached, since both unweighted metrics need them.
    counts: OnceLock<RowPairs>,
}

impl<'a> Jackknife<'a> {
    pub fn new(ranked: &'a Ranked, totals: &'a Totals) -> Self {
        let pairing =
            Pairing { columns: [ranked.actual, ranked.estimated], at: &totals.coordinates };
        Self { ranked, totals, pairing, counts: OnceLock::new() }
    }

    /// Returns, for each row, the metric minus its value without that row, or NaN if undefined.
    pub fn influences(&self, cx: &Context, kind: MetricKind, ties: Ties) -> Result<Vec<f64>> {
        let Self { ranked, totals: Totals { sums, earlier, .. }, pairing, .. } = self;
        let value = sums.value(kind, ties);
        let (rows, weights) = (ranked.actual.rows(), ranked.sample.weights.scaled());
        let (x, y) = (ranked.actual, ranked.estimated);
        match kind {
            MetricKind::FmTau => {
                let counts = self.counts(cx)?;
                of_each(
                    cx,
                    rows,
                    #[inline(always)]
                    |row| value - sums.pairs.zip_with(counts.of_row(row), remainder).tau(ties),
                )
            }
            MetricKind::WfmTau => {
                let later = pairing.sums(cx, Partners::Later(weights))?;
                of_each(
                    cx,
                    rows,
                    #[inline(always)]
                    |row| {
                        let weigh = |earlier, later| weights[row] * earlier + later;
                        let part = earlier.of_row(row).zip_with(later.of_row(row), weigh);
                        value - sums.weighted_pairs.zip_with(part, remainder).tau(ties)
                    },
                )
            }
            MetricKind::FmRho => {
                let parts = RowRanks::new(cx, (x, y), |_| 1.0, self.counts(cx)?)?;
                of_each(
                    cx,
                    rows,
                    #[inline(always)]
                    |row| value - parts.plain_without(&sums.ranks, row).rho(ties),
                )
            }
            MetricKind::WfmRho => {
                let pairs = pairing.sums(cx, Partners::All(weights))?;
                let parts = RowRanks::new(cx, (x, y), |row| weights[row], &pairs)?;
                of_each(
                    cx,
                    rows,
                    #[inline(always)]
                    |row| {
                        let spreads = parts.spreads_without(&sums.ranks, row);
                        value - parts.without(&sums.weighted_ranks, row).rho(&spreads, ties)
                    },
                )
            }
        }
    }

    fn counts(&self, cx: &Context) -> Result<&RowPairs> {
        cached(&self.counts, || self.pairing.sums(cx, Partners::Counted))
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
fn remainder(total: f64, part: f64) -> f64 {
    let left = total - part;
    if left.abs() < ROUNDING_SHARE * total.abs() { 0.0 } else { left }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::metrics::{Estimate, Sample, Weights};
    use crate::order::{Column, NanPolicy, Rows};
    use crate::testing::{contexts, patterns};

    /// Calls `finish` on all rows except `absent`, with weights that fall in steps.
    fn of_rows<T: Send>(
        cx: &Context,
        [x, y]: [&[f64]; 2],
        absent: Option<u32>,
        finish: impl Fn(&Ranked, &Totals) -> T + Sync,
    ) -> T {
        let rows: Vec<u32> = (0..x.len() as u32).filter(|&row| Some(row) != absent).collect();
        let weights = rows.iter().map(|row| 1.0 / f64::from(1 + row / 3)).collect();
        let sample = Sample { rows: Rows::Only(rows), weights: Weights::new(cx, weights).unwrap() };
        let estimates = [Column::from_floats(y)];
        let estimates = Estimate::check_each(cx, &estimates, NanPolicy::Raise).unwrap();
        let found = sample.compare(cx, (&Column::from_floats(x), None), &estimates, |ranked| {
            Ok(finish(&ranked, &Totals::new(cx, &ranked)?))
        });
        found.unwrap().remove(0)
    }

    #[test]
    fn matches_taking_rows_out() {
        for len in [40, 700, 9001] {
            let columns = patterns(len);
            for (x, y) in [(0, 1), (2, 5), (3, 2), (1, 5), (8, 9)] {
                let (pair, ties) = ([&columns[x][..], &columns[y]], Ties::Adjusted);
                for cx in contexts() {
                    let values = |absent| {
                        of_rows(&cx, pair, absent, |_, totals| {
                            MetricKind::ALL.map(|k| totals.sums.value(k, ties))
                        })
                    };
                    let influences = of_rows(&cx, pair, None, |ranked, totals| {
                        let jackknife = Jackknife::new(ranked, totals);
                        MetricKind::ALL.map(|kind| jackknife.influences(&cx, kind, ties).unwrap())
                    });
                    let whole = values(None);
                    for row in [0, 17, len / 2, len - 1] {
                        let left = values(Some(row as u32));
                        let gap = |k: usize| (whole[k] - left[k] - influences[k][row]).abs();
                        assert!((0..4).all(|kind| gap(kind) < 1e-12), "{len}: {x}, {y}");
                    }
                }
            }
        }
    }
}
