use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::order::{Column, NanPolicy};
use crate::python::Call;
use crate::python::input::{Columns, GroupNumbers, contiguous};
use crate::python::records::{Record, array, record};
use crate::regression::{self, GroupErrors};
use crate::runtime::{Context, buffer};

/// A Python `Predictions`.
#[derive(FromPyObject)]
pub struct Predictions<'py> {
    target: Columns<'py>,
    predicted: Columns<'py>,
    inliers: Bound<'py, PyUntypedArray>,
}

impl Predictions<'_> {
    fn run<T: Send>(
        &self,
        job: impl FnOnce(&Context, &[Column; 2], &[u8]) -> crate::Result<T> + Send,
    ) -> PyResult<T> {
        let inliers = contiguous(&self.inliers, b'b', self.inliers.len())?;
        Call::new([&self.target, &self.predicted])?.run_sized(inliers.len() / 8, |cx, both| {
            job(cx, &[both[0].view(), both[1].view()], inliers)
        })
    }
}

#[pyfunction]
pub fn inlier_error(given: Predictions, nan_policy: NanPolicy) -> PyResult<f64> {
    given.run(|cx, columns, inliers| regression::inlier_error(cx, columns, inliers, nan_policy))
}

#[pyfunction]
pub fn group_errors(
    given: Predictions,
    groups: GroupNumbers,
    nan_policy: NanPolicy,
) -> PyResult<Record> {
    let groups = groups.read()?;
    let found = given.run(|cx, columns, inliers| {
        regression::group_errors(cx, columns, inliers, groups, nan_policy)
    })?;
    let floats = |field: fn(&GroupErrors) -> f64| {
        PyResult::Ok(array(buffer::collect(found.iter().map(field))?))
    };
    record! {
        groups: buffer::collect(found.iter().map(|each| each.group))?,
        rows: array(buffer::collect(found.iter().map(|each| each.rows as i64))?),
        set_aside: floats(|each| each.set_aside)?,
        mean_error: floats(|each| each.mean_error)?,
        error_of_all_rows: floats(|each| each.error_of_all_rows)?,
    }
}
