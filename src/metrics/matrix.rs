//! One unweighted metric between every two columns.
//!
//! The simple algorithm measures each pair from its values. Here each complete column is ranked
//! once, and only a pair with missing values is ranked again, on the rows that both have.

use super::measure::Metric;
use super::spearman::{centred_products, spread_of};
use super::{Estimate, RankSums, Ranked, Sample, Ties, Weights};
use crate::Result;
use crate::order::{Column, NanPolicy, Ranking, Rows, check_lengths};
use crate::runtime::{Context, buffer};

/// Returns the values row by row, and the number of rows behind each. Under two rows give NaN.
pub fn matrix(
    cx: &Context,
    metric: Metric,
    columns: &[Column],
    ties: Ties,
    policy: NanPolicy,
) -> Result<(Vec<f64>, Vec<i64>)> {
    let (size, rows) = (columns.len(), columns[0].len());
    check_lengths(columns, rows)?;
    let checked = Estimate::check_each(cx, columns, policy)?;
    let all = Sample { rows: Rows::All(rows), weights: Weights::NONE };
    let rankings = cx.map(size, size * rows, |at| {
        if checked[at].has_missing() {
            return Ok(None);
        }
        let ranking = Ranking::new(cx, &columns[at])?;
        Ok(Some((spread_of(cx, &ranking)?, ranking)))
    })?;
    let value = |sample: &Sample, actual: &Ranking, estimated: &Ranking| match actual.rows() {
        ..2 => Ok(f64::NAN),
        _ => metric.value(cx, &Ranked { sample, actual, estimated, estimate: &columns[0] }, ties),
    };
    let measure = |a: usize, b: usize| match (&rankings[a], &rankings[b]) {
        (Some((uu, x)), Some((vv, y))) if metric != Metric::Tau && rows >= 2 => {
            let sums = RankSums::rounded(rows, [*uu, centred_products(cx, x, y)?, *vv]);
            Ok((metric.of_rho(sums.rho(ties)), rows))
        }
        (Some((_, x)), Some((_, y))) => Ok((value(&all, x, y)?, rows)),
        _ => {
            let both = all.drop_missing(cx, &[checked[a], checked[b]])?;
            let both = both.as_ref().unwrap_or(&all);
            let (x, y) = (both.rank(cx, &columns[a])?, both.rank(cx, &columns[b])?);
            Ok((value(both, &x, &y)?, x.rows()))
        }
    };
    let lower = cx.map(size, size * size * rows, |a| cx.map(a + 1, a * rows, |b| measure(a, b)))?;
    let entry = |at: usize| lower[(at / size).max(at % size)][(at / size).min(at % size)];
    let values = buffer::collect((0..size * size).map(|at| entry(at).0))?;
    Ok((values, buffer::collect((0..size * size).map(|at| entry(at).1 as i64))?))
}
