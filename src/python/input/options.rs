//! Reads and checks the options that Python passes as words or numbers.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::logs::Tool;
use crate::metrics::{Metric, MetricKind, Ties};
use crate::order::NanPolicy;
use crate::pareto::Falloff;
use crate::python::fidelity::search::Level;
use crate::regression::{Method, Subsets};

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

/// Lets Python pass one of these words for each variant of an enum.
macro_rules! from_words {
    ($kind:ty, $name:literal, $($word:literal => $variant:ident),*) => {
        impl FromPyObject<'_, '_> for $kind {
            type Error = PyErr;

            fn extract(value: Borrowed<PyAny>) -> PyResult<Self> {
                choose($name, value, &[$(($word, Self::$variant)),*])
            }
        }
    };
}

from_words!(MetricKind, "metric",
    "fm_rho" => FmRho, "wfm_rho" => WfmRho, "fm_tau" => FmTau, "wfm_tau" => WfmTau);
from_words!(Tool, "tool", "gem5" => Gem5, "mcpat" => Mcpat, "perf" => Perf);
from_words!(Level, "level", "model" => Model, "perfect" => Perfect, "no_model" => NoModel);
from_words!(Metric, "metric", "fm_rho" => Rho, "wfm_rho" => WeightedRho, "fm_tau" => Tau, "wfm_tau" => WeightedTau, "fidelity_error" => FidelityError);
from_words!(Ties, "ties", "adjusted" => Adjusted, "published" => Published);
from_words!(NanPolicy, "nan_policy", "raise" => Raise, "omit" => Omit);

/// Python passes the tuple `(s, k)`.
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

/// Python passes a `Sampling`, or None for all subsets.
impl FromPyObject<'_, '_> for Subsets {
    type Error = PyErr;

    fn extract(value: Borrowed<PyAny>) -> PyResult<Self> {
        #[derive(FromPyObject)]
        struct Sampling {
            samples: u64,
            seed: u64,
            may_stop: bool,
        }
        let Some(Sampling { samples, seed, may_stop }) = value.extract()? else {
            return Ok(Self::All);
        };
        Ok(Self::Sampled { count: samples, seed, may_stop })
    }
}

/// Python passes a `Recipe`.
impl FromPyObject<'_, '_> for Method {
    type Error = PyErr;

    fn extract(value: Borrowed<PyAny>) -> PyResult<Self> {
        let alpha = value.getattr("alpha")?.extract()?;
        let subsets = value.getattr("sampling")?.extract()?;
        let methods = [
            ("robust", Self::Robust { subsets }),
            ("aodm", Self::Aodm { alpha, subsets }),
            ("odm", Self::Odm { alpha }),
            ("ols", Self::Ols),
        ];
        choose("method", value.getattr("method")?.as_borrowed(), &methods)
    }
}
