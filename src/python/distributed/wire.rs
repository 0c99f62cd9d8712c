//! Converts values that are sent between machines. Arrays go as bytes, or could arrive misaligned.

use bytemuck::Pod;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::runtime::buffer;

pub fn to_bytes<T: Pod>(items: &[T]) -> PyResult<Py<PyBytes>> {
    let fill = |bytes: &mut [u8]| {
        bytes.copy_from_slice(bytemuck::cast_slice(items));
        Ok(())
    };
    Python::attach(|py| Ok(PyBytes::new_with(py, size_of_val(items), fill)?.unbind()))
}

pub fn from_bytes<T: Pod>(bytes: &Bound<PyBytes>) -> PyResult<Vec<T>> {
    let items = bytes.as_bytes().chunks_exact(size_of::<T>());
    Ok(buffer::collect(items.map(bytemuck::pod_read_unaligned))?)
}

/// Reads a field of a record that an earlier step returned.
pub fn item<'py, T: FromPyObjectOwned<'py>>(record: &Bound<'py, PyAny>, name: &str) -> PyResult<T> {
    record.get_item(name)?.extract().map_err(Into::into)
}
