use pyo3::prelude::*;

use super::columns::Columns;
use super::options::caveat_name;
use super::scoring::{Figures, GroupNumbers, Table, figures, groups_of};
use super::{Effort, for_python, run};
use crate::decisions::{self, Confidence, Difference, Rules, Spread, Standing, standings_by_group};
use crate::metrics::{MetricKind, Ties};
use crate::order::NanPolicy;
use crate::pareto::Falloff;

/// The fields of Python's `Difference`.
type Differing = (f64, f64, f64, f64);

/// The fields of Python's `Standing`, in runs.
type Placed = (
    Option<usize>,
    (f64, f64),
    Option<&'static str>,
    Differing,
    (usize, usize, f64, f64, f64, f64),
);

fn spread([standard_error, freedom, size]: [f64; 3]) -> Spread {
    Spread { standard_error, freedom, size }
}

fn differing(Difference { value, low, high, p_value }: Difference) -> Differing {
    (value, low, high, p_value)
}

#[pyfunction]
#[pyo3(signature = (kind, value, figures, confidence, /))]
pub fn interval(kind: MetricKind, value: f64, figures: [f64; 3], confidence: f64) -> (f64, f64) {
    Confidence(confidence).interval(kind, value, spread(figures))
}

#[pyfunction]
#[pyo3(signature = (values, figures, confidence, /))]
pub fn difference(values: (f64, f64), figures: [f64; 3], confidence: f64) -> Differing {
    differing(Confidence(confidence).difference(values, spread(figures)))
}

/// The precision, the regret, the best actual value and the best picked one.
#[pyfunction]
#[pyo3(signature = (actual, estimated, count, maximize, nan_policy, /))]
pub fn top_k(
    actual: &Bound<PyAny>,
    estimated: &Bound<PyAny>,
    count: usize,
    maximize: bool,
    nan_policy: NanPolicy,
) -> PyResult<(f64, f64, f64, f64)> {
    let mut columns = Columns::default();
    columns.add(actual)?;
    columns.add(estimated)?;
    columns.reverse(if maximize { &[0, 1] } else { &[] });
    let found = super::run_sized(actual.py(), columns[0].len() / 4, None, |cx| {
        decisions::top_k(cx, &[columns[0].view(), columns[1].view()], count, nan_policy)
    })?;
    Ok((found.precision, found.regret, found.best, found.best_picked))
}

/// As `score`, with each estimate's standing in its group.
#[pyfunction]
#[pyo3(signature = (table, options, rules, groups, /))]
pub fn standings(
    table: Table,
    options: (Falloff, Ties, NanPolicy),
    rules: (MetricKind, f64, u64),
    groups: Option<GroupNumbers>,
) -> PyResult<Vec<(Figures, Placed)>> {
    let ((falloff, ties, nan_policy), (kind, confidence, seed)) = (options, rules);
    let (columns, first_estimate) = table.columns()?;
    let groups = groups_of(&groups, columns[0].len())?;
    let rules = Rules { kind, ties, confidence: Confidence(confidence), seed };
    let found = run(table.0.py(), &columns, Effort::Heaviest, |cx| {
        let columns = columns.split_at(first_estimate);
        standings_by_group(cx, columns, groups, (falloff, nan_policy), rules)
    })?;
    for_python(found, |each| (figures(each.fidelity), placed(each)))
}

fn placed(standing: Standing) -> Placed {
    let Standing { rank, interval, caveat, lag, picked, recall, adrs, random_adrs, regret, .. } =
        standing;
    let rest = (lag.rows, picked, adrs, random_adrs, recall, regret);
    (rank, interval, caveat.map(caveat_name), differing(lag.difference), rest)
}
