//! The bindings for `by_parameter` and `resolution`. Their tables go to Python as flat arrays, in
//! which a case is one estimate in one group.

use numpy::Element;
use pyo3::prelude::*;

use super::score::Problem;
use crate::diagnosis::{Judged, diagnose_by_group, resolution_by_group};
use crate::python::Effort;
use crate::python::input::{Columns, GroupNumbers};
use crate::python::records::{Array, Record, array, record};
use crate::runtime::buffer;

/// Counts the pairs in each band of each case.
#[pyfunction]
pub fn resolution(problem: Problem, edges: Vec<f64>) -> PyResult<Record> {
    let ((call, count), estimated) = (problem.call()?, problem.actual.width);
    let groups = GroupNumbers::or_whole(&problem.groups)?;
    let rules = (groups, problem.outcomes.admission(problem.nan_policy, call.rows())?);
    let work = call.values() * edges.len() / 2;
    let bands = call.run_sized(work, |cx, columns| {
        let cases = resolution_by_group(cx, columns.split_at(count), estimated, rules, &edges)?;
        buffer::flatten(cases, |band| band)
    })?;
    record! {
        pairs: column(&bands, |band| band.pairs as i64)?,
        doubled_right: column(&bands, |band| band.doubled_right as i64)?,
    }
}

/// Scores each parameter and step in each case, and lists the costliest inversions.
#[pyfunction]
pub fn by_parameter(problem: Problem, parameters: Columns, confidence: f64) -> PyResult<Record> {
    let (call, count) = problem.call_with(Some(&parameters))?;
    let groups = GroupNumbers::or_whole(&problem.groups)?;
    let rules = (groups, problem.outcomes.admission(problem.nan_policy, call.rows())?);
    let (estimated, width, falloff) = (problem.actual.width, parameters.width, problem.falloff);
    let cases = call.run(Effort::Heaviest, |cx, columns| {
        let (scored, parameters) = columns.split_at(columns.len() - width);
        let columns = [&scored[..count], &scored[count..], parameters];
        diagnose_by_group(cx, columns, estimated, rules, (falloff, confidence))
    })?;
    let (mut parameters, mut steps, mut inversions) = (Vec::new(), Vec::new(), Vec::new());
    for (case, found) in (0_i64..).zip(&cases) {
        buffer::extend(&mut parameters, found.parameters.iter().map(|each| (case, each)))?;
        buffer::extend(&mut inversions, found.inversions.iter().map(|each| (case, each)))?;
        for (at, parameter) in (0_i64..).zip(&found.parameters) {
            buffer::extend(&mut steps, parameter.steps.iter().map(|step| (case, at, step)))?;
        }
    }
    record! {
        rows: column(&cases, |case| case.rows as i64)?,
        parameters: with_outcomes(&parameters, |(_, each)| each.outcome, record! {
            case: column(&parameters, |&(case, _)| case)?,
            values: column(&parameters, |(_, each)| each.values as i64)?,
        }?)?,
        steps: with_outcomes(&steps, |(.., step)| step.outcome, record! {
            case: column(&steps, |&(case, ..)| case)?,
            parameter: column(&steps, |&(_, parameter, _)| parameter)?,
            from_row: column(&steps, |(.., step)| step.examples[0])?,
            to_row: column(&steps, |(.., step)| step.examples[1])?,
            actual_trend: column(&steps, |(.., step)| step.trends[0])?,
            estimated_trend: column(&steps, |(.., step)| step.trends[1])?,
        }?)?,
        inversions: record! {
            case: column(&inversions, |&(case, _)| case)?,
            parameter: column(&inversions, |(_, each)| each.parameter as i64)?,
            better_row: column(&inversions, |(_, each)| i64::from(each.better))?,
            preferred_row: column(&inversions, |(_, each)| i64::from(each.preferred))?,
            regret: column(&inversions, |(_, each)| each.regret)?,
            weight: column(&inversions, |(_, each)| each.weight)?,
            cost: column(&inversions, |(_, each)| each.cost())?,
        }?,
    }
}

/// Adds the columns that parameters and steps share to their `table`.
fn with_outcomes<T>(
    items: &[T],
    outcome: impl Fn(&T) -> Judged,
    table: Record,
) -> PyResult<Record> {
    let outcomes = record! {
        pairs: column(items, |each| outcome(each).pairs.all)?,
        fm_tau: column(items, |each| outcome(each).tau())?,
        accuracy: column(items, |each| outcome(each).accuracy())?,
        tied: column(items, |each| outcome(each).tied())?,
        p_value: column(items, |each| outcome(each).p_value)?,
        finding: column(items, |each| outcome(each).finding as u8)?,
    }?;
    Python::attach(|py| table.bind(py).update(outcomes.bind(py).as_mapping()))?;
    Ok(table)
}

fn column<T, U: Element>(items: &[T], field: impl Fn(&T) -> U) -> PyResult<Array<U>> {
    Ok(array(buffer::collect(items.iter().map(field))?))
}
