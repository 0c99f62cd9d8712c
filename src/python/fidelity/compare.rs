use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::score::{Problem, scores_record};
use crate::Error;
use crate::decisions::{
    self, Budgets, Confidence, Difference, SearchOptions, Shuffling, Spread, StandingOptions, TopK,
};
use crate::metrics::MetricKind;
use crate::order::NanPolicy;
use crate::python::input::{Columns, GroupNumbers, Outcomes};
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

impl<'py> IntoPyObject<'py> for Spread {
    type Target = PyDict;
    type Output = Bound<'py, PyDict>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let Self { standard_error, freedom, size } = self;
        Ok(record! { standard_error, freedom, size }?.into_bound(py))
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
    outcomes: Outcomes,
) -> PyResult<Record> {
    let descending: &[usize] = if maximize { &[0, 1] } else { &[] };
    let call = Call::new([&actual, &estimated])?.descending(descending);
    let (work, admission) = (call.rows() / 4, outcomes.admission(nan_policy, call.rows())?);
    let TopK { precision, regret, best, best_picked } = call.run_sized(work, |cx, columns| {
        match decisions::top_k(cx, &[columns[0].view(), columns[1].view()], count, admission) {
            Err(Error::TooFewRows { rows, .. }) => Err(Error::TooManyPicks { count, rows }),
            outcome => outcome,
        }
    })?;
    record! { precision, regret, best, best_picked }
}

#[pyfunction]
pub fn mean_regret(
    actual: Columns,
    estimated: Columns,
    count: usize,
    maximize: bool,
    groups: Option<GroupNumbers>,
) -> PyResult<f64> {
    let call = Call::new([&actual, &estimated])?.descending(if maximize { &[0, 1] } else { &[] });
    let (work, groups) = (call.rows() / 4, GroupNumbers::or_whole(&groups)?);
    call.run_sized(work, |cx, columns| {
        decisions::mean_regret(cx, &[columns[0].view(), columns[1].view()], count, groups)
    })
}

/// Returns the record of `score`, and a record of each estimate's standing in its group.
#[pyfunction]
pub fn standings(
    problem: Problem,
    metric: MetricKind,
    confidence: f64,
    adrs: f64,
    recall: f64,
    seed: u64,
) -> PyResult<(Record, Record)> {
    let (call, count) = problem.call()?;
    let groups = GroupNumbers::or_whole(&problem.groups)?;
    let confidence = Confidence(confidence);
    let search =
        SearchOptions { adrs, recall, shuffling: Shuffling { seed, table_rows: call.rows() } };
    let (estimated, ties) = (problem.actual.width, problem.ties);
    let rules = StandingOptions { estimated, kind: metric, ties, confidence, search };
    let options = (problem.falloff, problem.outcomes.admission(problem.nan_policy, call.rows())?);
    let found = call.run(Effort::Heaviest, |cx, columns| {
        let by_group =
            decisions::standings_by_group(cx, columns.split_at(count), groups, options, rules)?;
        buffer::flatten(by_group, |standing| standing)
    })?;
    let to_adrs = |budgets: Option<Budgets>| budgets.map(|each| each.to_adrs);
    let to_recall = |budgets: Option<Budgets>| budgets.map(|each| each.to_recall);
    let standings = record_of_lists!(found, |each| {
        rank: each.place.rank,
        low: each.place.interval.0,
        high: each.place.interval.1,
        no_interval: caveat_name(each.place.caveat),
        behind: each.place.lag.difference.value,
        behind_low: each.place.lag.difference.low,
        behind_high: each.place.lag.difference.high,
        p_value: each.place.lag.difference.p_value,
        n_shared: each.place.lag.rows,
        n_picked: each.costs.picked,
        adrs: each.costs.adrs,
        random_adrs: each.costs.random_adrs,
        front_recall: each.costs.recall,
        top10_regret: each.regret,
        to_adrs: to_adrs(each.costs.budgets),
        to_recall: to_recall(each.costs.budgets),
        no_model_chance: each.no_model_chance,
        near_front_tau: each.place.near_front_tau,
        no_model_metric: each.place.no_model,
        no_model_to_adrs: to_adrs(each.no_model),
        no_model_to_recall: to_recall(each.no_model),
        perfect_to_adrs: to_adrs(each.perfect),
        perfect_to_recall: to_recall(each.perfect),
    });
    let scores = buffer::collect(found.iter().map(|each| each.place.fidelity))?;
    Ok((scores_record(&scores)?, standings?))
}
