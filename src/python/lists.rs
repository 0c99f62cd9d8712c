//! Reads the usual list of numbers several times faster than NumPy, which first surveys its types.

use numpy::{IntoPyArray, PyArrayMethods};
use pyo3::ffi::PyList_GetItem;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyList, PyTuple};

use crate::runtime::buffer;

/// From numbers that floats hold exactly, or rows of as many such each. Otherwise None.
#[pyfunction]
#[pyo3(signature = (items, /))]
pub fn plain_floats<'py>(items: &Bound<'py, PyList>) -> PyResult<Option<Bound<'py, PyAny>>> {
    let (py, first) = (items.py(), items.iter().next());
    let is_row = |item: &Bound<PyAny>| {
        item.is_exact_instance_of::<PyList>() || item.is_exact_instance_of::<PyTuple>()
    };
    let Some(width) = first.filter(is_row).map(|row| row.len()).transpose()? else {
        let mut values = buffer::with_capacity(items.len())?;
        return Ok(
            read(borrowed_items(items), &mut values).map(|()| values.into_pyarray(py).into_any())
        );
    };
    let mut values = buffer::with_capacity(items.len().saturating_mul(width))?;
    for row in items {
        let is_read = match (row.cast_exact::<PyList>(), row.cast_exact::<PyTuple>()) {
            (Ok(row), _) if row.len() == width => read(borrowed_items(row), &mut values),
            (_, Ok(row)) if row.len() == width => read(row.iter_borrowed(), &mut values),
            _ => None,
        };
        if is_read.is_none() {
            return Ok(None);
        }
    }
    Ok(Some(values.into_pyarray(py).reshape([items.len(), width])?.into_any()))
}

/// Counting a reference to each item would take longer than reading it. Only for [`read`].
fn borrowed_items<'a, 'py>(
    list: &'a Bound<'py, PyList>,
) -> impl Iterator<Item = Borrowed<'a, 'py, PyAny>> {
    // SAFETY: the GIL is held, and `read` runs no Python code before it gives up. So the list keeps
    // its length, and its references to the items.
    (0..list.len() as isize)
        .map(|at| unsafe { Borrowed::from_ptr(list.py(), PyList_GetItem(list.as_ptr(), at)) })
}

#[inline(always)]
fn read<'a, 'py>(
    items: impl Iterator<Item = Borrowed<'a, 'py, PyAny>>,
    values: &mut Vec<f64>,
) -> Option<()> {
    for item in items {
        values.push(if let Ok(float) = item.cast_exact::<PyFloat>() {
            float.value()
        } else if item.is_exact_instance_of::<PyInt>() {
            let whole = item.extract::<i64>().ok()?;
            (whole.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS).then_some(whole as f64)?
        } else if let Ok(flag) = item.cast_exact::<PyBool>() {
            flag.is_true().into()
        } else {
            item.cast::<PyFloat>().ok()?.value()
        });
    }
    Some(())
}
