use pyo3::prelude::*;

use super::score::{Problem, scores_record};
use crate::Error;
use crate::decisions::{self, Confidence, Difference, Spread, StandingOptions, TopK};
use crate::metrics::MetricKind;
use crate::order::NanPolicy;
use crate::python::input::{Columns, GroupNumbers};
use crate::python::records::{Record, caveat_name, record, record_of_lists};
use crate::python::{Call, Effort};
use crate::runtime::buffer;

/// Python passes back one entry of the `spreads` that `PreparedSpace.compare` gave it.
impl FromPyObject<'_, '_> for Spread {
    type Error = PyErr;

    fn extract(value: Borrowed<PyAny>) -> PyResult<Self> {
        let field = |name| value.get_item(name)?.extract::<f64>();
        let standard_error = field("standard_error")?;
        Ok(Self { standard_error, freedom: field("freedom")?, size: field("size")? })
    }
}

#[pyfunction]
pub fn interval(metric: MetricKind, value: f64, spread: Spread, confidence: f64) -> (f64, f64) {
    Confidence(confidence).interval(metric, value, spread)
}

#[pyfunction]
pub fn difference(values: (f64, f64), spread: Spread, confidence: f64) -> PyResult<Record> {
    let Difference { value, low, high, p_value } =
        Confidence(confidence).difference(values, spread);
    record! { value, low, high, p_value }
}

#[pyfunction]
pub fn top_k(
    actual: Columns,
    estimated: Columns,
    count: usize,
    maximize: bool,
    nan_policy: NanPolicy,
) -> PyResult<Record> {
    let descending: &[usize] = if maximize { &[0, 1] } else { &[] };
    let call = Call::new([&actual, &estimated])?.descending(descending);
    let work = call.rows() / 4;
    let TopK { precision, regret, best, best_picked } = call.run_sized(work, |cx, columns| {
        match decisions::top_k(cx, &[columns[0].view(), columns[1].view()], count, nan_policy) {
            Err(Error::TooFewRows { rows, .. }) => Err(Error::TooManyPicks { count, rows }),
            outcome => outcome,
        }
    })?;
    record! { precision, regret, best, best_picked }
}

/// Returns the record of `score`, and a record of each estimate's standing in its group.
#[pyfunction]
pub fn standings(
    problem: Problem,
    metric: MetricKind,
    confidence: f64,
    seed: u64,
) -> PyResult<(Record, Record)> {
    let (call, count) = problem.call()?;
    let groups = GroupNumbers::or_whole(&problem.groups)?;
    let confidence = Confidence(confidence);
    let rules = StandingOptions { kind: metric, ties: problem.ties, confidence, seed };
    let options = (problem.falloff, problem.nan_policy);
    let found = call.run(Effort::Heaviest, |cx, columns| {
        let by_group =
            decisions::standings_by_group(cx, columns.split_at(count), groups, options, rules)?;
        buffer::flatten(by_group, |standing| standing)
    })?;
    let standings = record_of_lists!(found, |each| {
        rank: each.rank,
        low: each.interval.0,
        high: each.interval.1,
        no_interval: caveat_name(each.caveat),
        behind: each.lag.difference.value,
        behind_low: each.lag.difference.low,
        behind_high: each.lag.difference.high,
        p_value: each.lag.difference.p_value,
        n_shared: each.lag.rows,
        n_picked: each.selection.picks.len(),
        adrs: each.selection.adrs,
        random_adrs: each.selection.random_adrs,
        front_recall: each.selection.recall,
        top10_regret: each.regret,
    });
    let scores = buffer::collect(found.iter().map(|each| each.fidelity))?;
    Ok((scores_record(&scores)?, standings?))
}
