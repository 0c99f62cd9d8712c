use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::order::{Column, NanPolicy};
use crate::python::Call;
use crate::python::input::{Columns, GroupNumbers, contiguous};
use crate::python::records::{Array, array};
use crate::regression::{self, Limits, Plane, Reach};
use crate::runtime::Context;

/// A pass reads this many values in the time that it takes to sort one.
const VALUES_PER_WORK: usize = 16;

/// A model's plane and limits, converted once for all its predictions.
#[pyclass(frozen, module = "fidcore._core")]
pub struct PreparedModel {
    plane: Plane,
    limits: Limits,
    ranges: Vec<[f64; 2]>,
}

#[pymethods]
impl PreparedModel {
    /// Without `bounds` or `least`, no row is outside.
    #[new]
    #[pyo3(signature = (coefficients, intercept, bounds=None, least=None, ranges=None))]
    fn new(
        coefficients: Vec<f64>,
        intercept: f64,
        bounds: Option<Vec<[f64; 2]>>,
        least: Option<f64>,
        ranges: Option<Vec<[f64; 2]>>,
    ) -> Self {
        let mut bounds = bounds.unwrap_or_default();
        bounds.resize(coefficients.len(), [f64::NEG_INFINITY, f64::INFINITY]);
        let limits = Limits { bounds, least: least.unwrap_or(f64::NEG_INFINITY) };
        Self {
            plane: Plane { coefficients, intercept },
            limits,
            ranges: ranges.unwrap_or_default(),
        }
    }

    /// Also returns the rows that are outside the limits, if there are any.
    fn predict(
        &self,
        features: Columns,
        nan_policy: NanPolicy,
    ) -> PyResult<(Array<f64>, Option<Array<u32>>)> {
        let (values, outside) = pass(&features, |cx, columns| {
            self.plane.predict(cx, columns, &self.limits, nan_policy)
        })?;
        Ok((array(values), (!outside.is_empty()).then(|| array(outside))))
    }

    /// Returns the `cause` of each of the rows that `predict` found outside the limits.
    fn causes(&self, features: Columns, rows: Bound<PyUntypedArray>) -> PyResult<Array<u32>> {
        let rows: &[u32] = contiguous(&rows, b'u', rows.len())?;
        let causes = Call::new([&features])?
            .run_sized(rows.len() * features.width / 4, |cx, columns| {
                cx.gather(rows, |row| self.limits.cause(columns, row) as u32)
            })?;
        Ok(array(causes))
    }

    fn intervals(
        &self,
        features: Columns,
        predicted: Bound<PyUntypedArray>,
        half_width: f64,
        is_relative: bool,
        least_target: f64,
    ) -> PyResult<Array<f64>> {
        let predicted = contiguous(&predicted, b'f', predicted.len())?;
        let reach = Reach { half_width, is_relative, least_target, ranges: &self.ranges };
        pass(&features, |cx, columns| self.plane.intervals(cx, columns, predicted, &reach))
            .map(array)
    }

    fn group_sums(
        &self,
        features: Columns,
        counted: Bound<PyUntypedArray>,
        groups: GroupNumbers,
    ) -> PyResult<Array<f64>> {
        let groups = groups.read()?;
        let counted = contiguous(&counted, b'b', groups.0.len())?;
        pass(&features, |cx, columns| self.plane.group_sums(cx, columns, counted, groups))
            .map(array)
    }
}

/// Runs a job that reads each value once.
fn pass<T: Send>(
    features: &Columns,
    job: impl FnOnce(&Context, &[Column]) -> crate::Result<T> + Send,
) -> PyResult<T> {
    let call = Call::new([features])?;
    let work = call.values() / VALUES_PER_WORK;
    call.run_sized(work, job)
}

#[pyfunction]
pub fn widening(confidence: f64, workloads: f64) -> f64 {
    regression::widening(confidence, workloads)
}
