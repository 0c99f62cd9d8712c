//! Numbers the labels of groups, and reads those numbers back.

use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::{Columns, contiguous};
use crate::order;
use crate::python::records::{Record, array, record};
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
        Ok(Groups(groups.as_ref().map(Self::read).transpose()?))
    }
}

/// Numbers the distinct values in rising order, and finds an example row for each.
#[pyfunction]
pub fn number_values(labels: Columns) -> PyResult<Record> {
    let (numbers, examples) = Call::new([&labels])?
        .run(Effort::Light, |cx, columns| order::number_values(cx, &columns[0]))?;
    record! { numbers: array(numbers), examples: array(examples) }
}
