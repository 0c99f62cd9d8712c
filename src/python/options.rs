//! Options that cross the boundary as words or numbers.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::logs::Tool;
use crate::metrics::{Caveat, MetricKind, Ties};
use crate::order::NanPolicy;
use crate::pareto::Falloff;

fn choose<T: Copy>(name: &str, value: Borrowed<PyAny>, choices: &[(&str, T)]) -> PyResult<T> {
    let word = value.extract::<&str>().ok();
    if let Some(&(_, choice)) = choices.iter().find(|(choice, _)| Some(*choice) == word) {
        return Ok(choice);
    }
    let mut words: Vec<_> = choices.iter().map(|(word, _)| format!("'{word}'")).collect();
    let (last, value) = (words.pop().unwrap_or_default(), value.repr()?);
    Err(PyValueError::new_err(format!(
        "{name} must be {} or {last}, not {value}",
        words.join(", ")
    )))
}

impl FromPyObject<'_, '_> for MetricKind {
    type Error = PyErr;

    fn extract(value: Borrowed<PyAny>) -> PyResult<Self> {
        let names = ["fm_rho", "wfm_rho", "fm_tau", "wfm_tau"];
        choose("metric", value, &names.into_iter().zip(Self::ALL).collect::<Vec<_>>())
    }
}

impl FromPyObject<'_, '_> for Tool {
    type Error = PyErr;

    fn extract(value: Borrowed<PyAny>) -> PyResult<Self> {
        choose("tool", value, &[("gem5", Self::Gem5), ("mcpat", Self::Mcpat), ("perf", Self::Perf)])
    }
}

impl FromPyObject<'_, '_> for Ties {
    type Error = PyErr;

    fn extract(value: Borrowed<PyAny>) -> PyResult<Self> {
        choose("ties", value, &[("adjusted", Self::Adjusted), ("published", Self::Published)])
    }
}

impl FromPyObject<'_, '_> for NanPolicy {
    type Error = PyErr;

    fn extract(value: Borrowed<PyAny>) -> PyResult<Self> {
        choose("nan_policy", value, &[("raise", Self::Raise), ("omit", Self::Omit)])
    }
}

/// From the tuple `(s, k)`.
impl FromPyObject<'_, '_> for Falloff {
    type Error = PyErr;

    fn extract(value: Borrowed<PyAny>) -> PyResult<Self> {
        let number = |index, rule: &str, allowed: fn(f64) -> bool| {
            let item = value.get_item(index)?;
            match item.extract::<f64>() {
                Ok(number) if number.is_finite() && allowed(number) => Ok(number),
                _ => Err(PyValueError::new_err(format!("{rule}, not {}", item.repr()?))),
            }
        };
        Ok(Self {
            s: number(0, "s must be a finite number, 0 or more", |s| s >= 0.0)?,
            k: number(1, "k must be a finite number above 0", |k| k > 0.0)?,
        })
    }
}

pub fn caveat_name(caveat: Caveat) -> &'static str {
    match caveat {
        Caveat::ConstantActual => "constant_actual",
        Caveat::ConstantEstimate => "constant_estimate",
        Caveat::WeightOnTies => "weight_on_ties",
        Caveat::TooFewRows => "too_few_rows",
        Caveat::FewPoints => "few_points",
        Caveat::HingesOnOneRow => "hinges_on_one_row",
    }
}
