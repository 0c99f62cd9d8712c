use pyo3::prelude::*;

use crate::order::{NanPolicy, check_lengths};
use crate::python::Call;
use crate::python::input::{Columns, GroupNumbers};
use crate::python::records::{Array, array};
use crate::regression::{self, Limits, Plane};

/// A model's plane and limits, converted once for all its predictions.
#[pyclass(frozen, module = "fidcore._core")]
pub struct PreparedModel {
    plane: Plane,
    limits: Limits,
}

#[pymethods]
impl PreparedModel {
    /// Without `bounds` or `least`, no row is outside.
    #[new]
    #[pyo3(signature = (coefficients, intercept, bounds=None, least=None))]
    fn new(
        coefficients: Vec<f64>,
        intercept: f64,
        bounds: Option<Vec<[f64; 2]>>,
        least: Option<f64>,
    ) -> Self {
        let mut bounds = bounds.unwrap_or_default();
        bounds.resize(coefficients.len(), [f64::NEG_INFINITY, f64::INFINITY]);
        let limits = Limits { bounds, least: least.unwrap_or(f64::NEG_INFINITY) };
        Self { plane: Plane { coefficients, intercept }, limits }
    }

    /// Also returns the rows that are outside the limits, if there are any.
    fn predict(
        &self,
        features: Columns,
        nan_policy: NanPolicy,
    ) -> PyResult<(Array<f64>, Option<Array<u32>>)> {
        let call = Call::new([&features])?;
        let work = call.values() / 16;
        let (values, outside) = call.run_sized(work, |cx, columns| {
            self.plane.predict(cx, columns, &self.limits, nan_policy)
        })?;
        Ok((array(values), (!outside.is_empty()).then(|| array(outside))))
    }

    fn extrapolated(&self, features: Columns, ranges: Vec<[f64; 2]>) -> PyResult<Array<f64>> {
        let call = Call::new([&features])?;
        let work = call.values() / 16;
        let sums = call.run_sized(work, |cx, columns| {
            check_lengths(columns, columns[0].len())?;
            regression::extrapolated(cx, columns, &self.plane.coefficients, &ranges)
        })?;
        Ok(array(sums))
    }
}

#[pyfunction]
pub fn group_sums(features: Columns, flags: Columns, groups: GroupNumbers) -> PyResult<Array<f64>> {
    let (call, (groups, count)) = (Call::new([&features, &flags])?, groups.read()?);
    let work = call.values() / 16;
    let sums = call.run_sized(work, |cx, columns| {
        check_lengths(columns, groups.len())?;
        regression::group_sums(cx, columns, groups, count)
    })?;
    Ok(array(sums))
}

#[pyfunction]
pub fn widening(confidence: f64, workloads: f64) -> f64 {
    regression::widening(confidence, workloads)
}
