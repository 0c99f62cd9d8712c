//! Numbers the labels of groups, and reads those numbers back.

use numpy::{IntoPyArray, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::{Columns, contiguous};
use crate::order;
use crate::python::records::{Record, record};
use crate::python::{Call, Effort};
use crate::scoring::Groups;

/// A Python `Groups`.
#[derive(FromPyObject)]
pub struct GroupNumbers<'py> {
    numbers: Bound<'py, PyUntypedArray>,
    labels: Bound<'py, PyAny>,
}

impl GroupNumbers<'_> {
    /// Returns each row's group, and the number of groups.
    pub fn read(&self) -> PyResult<(&[u32], usize)> {
        Ok((contiguous(&self.numbers, b'u', self.numbers.len())?, self.labels.len()?))
    }

    /// Without `groups`, the whole table is one group.
    pub fn or_whole(groups: &Option<Self>) -> PyResult<Groups<'_>> {
        let read = groups.as_ref().map(Self::read).transpose()?;
        Ok(read.map_or(Groups::Whole, |(numbers, count)| Groups::Numbered { numbers, count }))
    }
}

/// Numbers the distinct values in rising order, and finds an example row for each.
#[pyfunction]
pub fn number_values<'py>(py: Python<'py>, labels: Columns<'py>) -> PyResult<Record<'py>> {
    let (numbers, examples) = Call::new(py, [&labels])?
        .run(Effort::Light, |cx, columns| order::number_values(cx, &columns[0]))?;
    Ok(record!(py, { numbers: numbers.into_pyarray(py), examples: examples.into_pyarray(py) }))
}
