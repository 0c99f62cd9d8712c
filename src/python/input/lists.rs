//! Reads a list of numbers in one pass. NumPy takes two, and on a long list that would take several
//! times as long as the work that follows.

use numpy::{IntoPyArray, PyArrayMethods};
use pyo3::ffi::PyList_GetItem;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyList};

use crate::runtime::buffer;

/// Converts a list of numbers, or of equally long lists of them. Returns None if it holds anything
/// else, or an integer that a float would round.
#[pyfunction]
pub fn floats_of_list<'py>(items: &Bound<'py, PyList>) -> PyResult<Option<Bound<'py, PyAny>>> {
    let width = items.iter().next().and_then(|first| Some(first.cast::<PyList>().ok()?.len()));
    let mut values = buffer::with_capacity(items.len().saturating_mul(width.unwrap_or(1)))?;
    let mut read = |list: &Bound<PyList>| {
        (0..list.len() as isize).try_for_each(|at| {
            // SAFETY: the GIL is held and no Python code runs here, so the list keeps its length
            // and its items. Counting a reference to each would double the time.
            let item = unsafe { Borrowed::from_ptr(list.py(), PyList_GetItem(list.as_ptr(), at)) };
            exact_float(&item).map(|value| values.push(value))
        })
    };
    let Some(width) = width else {
        return Ok(read(items).map(|()| values.into_pyarray(items.py()).into_any()));
    };
    let read_row =
        |row: Bound<PyAny>| read(row.cast::<PyList>().ok().filter(|row| row.len() == width)?);
    if items.iter().try_for_each(read_row).is_none() {
        return Ok(None);
    }
    Ok(Some(values.into_pyarray(items.py()).reshape([items.len(), width])?.into_any()))
}

#[inline(always)]
fn exact_float(item: &Bound<PyAny>) -> Option<f64> {
    if !item.is_exact_instance_of::<PyInt>() && !item.is_exact_instance_of::<PyBool>() {
        return Some(item.cast::<PyFloat>().ok()?.value());
    }
    let whole: i64 = item.extract().ok()?;
    (whole.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS).then_some(whole as f64)
}
