//! Converts values that are sent between machines. Arrays go as bytes, or could arrive misaligned.

use bytemuck::Pod;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::runtime::buffer;

type Bytes<'py> = Bound<'py, PyBytes>;

pub fn to_bytes<'py, T: Pod>(py: Python<'py>, items: &[T]) -> PyResult<Bytes<'py>> {
    PyBytes::new_with(py, size_of_val(items), |bytes| {
        bytes.copy_from_slice(bytemuck::cast_slice(items));
        Ok(())
    })
}

pub fn from_bytes<T: Pod>(bytes: &Bytes) -> PyResult<Vec<T>> {
    let items = bytes.as_bytes().chunks_exact(size_of::<T>());
    Ok(buffer::collect(items.map(bytemuck::pod_read_unaligned))?)
}

/// Reads a field of a record that an earlier step returned.
pub fn item<'py, T: FromPyObjectOwned<'py>>(record: &Bound<'py, PyAny>, name: &str) -> PyResult<T> {
    record.get_item(name)?.extract().map_err(Into::into)
}
