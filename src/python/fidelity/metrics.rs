use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::metrics::{self, Metric, Ties};
use crate::order::NanPolicy;
use crate::python::input::Columns;
use crate::python::records::{Array, array, caveat_name};
use crate::python::{Call, Effort};

/// Returns the metric of each estimate, paired with its caveat.
#[pyfunction]
pub fn measure(
    metric: &str,
    actual: Columns,
    estimates: Columns,
    weights: Option<Columns>,
    ties: Ties,
    nan_policy: NanPolicy,
) -> PyResult<Vec<(f64, Option<&'static str>)>> {
    let effort = if metric == "wfm_tau" { Effort::Heavy } else { Effort::Light };
    let end = 1 + estimates.width;
    let call = Call::new([&actual, &estimates].into_iter().chain(&weights))?;
    let values = call.run(effort, |cx, columns| {
        let metric = match (metric, columns.get(end)) {
            ("fm_rho", None) => Metric::Rho,
            ("fm_tau", None) => Metric::Tau,
            ("fidelity_error", None) => Metric::FidelityError,
            ("wfm_rho", Some(weights)) => Metric::WeightedRho(weights),
            ("wfm_tau", Some(weights)) => Metric::WeightedTau(weights),
            _ => {
                unreachable!("Python names the metric, and passes weights just where it needs them")
            }
        };
        metrics::measure(cx, metric, &columns[0], &columns[1..end], ties, nan_policy)
    })?;
    Ok(values.into_iter().map(|(value, caveat)| (value, caveat_name(caveat))).collect())
}

/// Returns each estimate's error, in percent of its actual value.
#[pyfunction]
pub fn percent_errors(
    actual: PyReadonlyArray1<f64>,
    estimated: PyReadonlyArray1<f64>,
) -> PyResult<Array<f64>> {
    let pairs = actual.as_slice()?.iter().zip(estimated.as_slice()?);
    let errors = pairs.map(|(&actual, &estimate)| metrics::percent_error(actual, estimate));
    Ok(array(crate::runtime::buffer::collect(errors)?))
}
