use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::columns::Columns;
use super::options::caveat_name;
use super::{Effort, for_python, run};
use crate::metrics::{self, Metric, Ties};
use crate::order::{NanPolicy, check_lengths};

/// A metric of each estimate, with the reason to distrust it if there is one.
#[pyfunction]
#[pyo3(signature = (metric, actual, estimates, weights, ties, nan_policy, /))]
pub fn measure(
    metric: &str,
    actual: &Bound<PyAny>,
    estimates: &Bound<PyAny>,
    weights: Option<&Bound<PyAny>>,
    ties: Ties,
    nan_policy: NanPolicy,
) -> PyResult<Vec<(f64, Option<&'static str>)>> {
    let mut columns = Columns::default();
    let estimates = columns.add(actual)?..columns.add(estimates)?;
    weights.map(|weights| columns.add(weights)).transpose()?;
    let metric = match (metric, columns.get(estimates.end)) {
        ("fm_rho", None) => Metric::Rho,
        ("fm_tau", None) => Metric::Tau,
        ("fidelity_error", None) => Metric::FidelityError,
        ("wfm_rho", Some(weights)) => Metric::WeightedRho(weights),
        ("wfm_tau", Some(weights)) => Metric::WeightedTau(weights),
        _ => return Err(PyValueError::new_err("no such metric takes these arguments")),
    };
    let effort = if let Metric::WeightedTau(_) = metric { Effort::Heavy } else { Effort::Light };
    let values = run(actual.py(), &columns, effort, |cx| {
        metrics::measure(cx, metric, &columns[0], &columns[estimates], ties, nan_policy)
    })?;
    for_python(vec![values], |(value, caveat)| (value, caveat.map(caveat_name)))
}

/// The error of each row.
#[pyfunction]
#[pyo3(signature = (actual, estimated, /))]
pub fn percent_errors<'py>(
    actual: &Bound<'py, PyAny>,
    estimated: &Bound<PyAny>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let mut columns = Columns::default();
    columns.add(actual)?;
    columns.add(estimated)?;
    let errors = run(actual.py(), &columns, Effort::Light, |cx| {
        check_lengths(&columns, columns[0].len())?;
        cx.build(columns[0].len(), |rows, errors| {
            for (error, row) in errors.iter_mut().zip(rows) {
                *error = metrics::percent_error(columns[0].value(row), columns[1].value(row));
            }
        })
    })?;
    Ok(errors.into_pyarray(actual.py()))
}
