//! Reads a list of numbers in one pass. NumPy takes two, and on a long list that would take several
//! times as long as the work that follows.

use numpy::{IntoPyArray, PyArrayMethods};
use pyo3::ffi::PyList_GetItem;
use pyo3::prelude::*;
use pyo3::sync::critical_section::with_critical_section;
use pyo3::types::{PyBool, PyFloat, PyInt, PyList};

use crate::runtime::buffer;

/// Converts a list of numbers, or of equally long lists of them. Returns None if it holds anything
/// else, or an integer that a float would round.
#[pyfunction]
pub fn floats_of_list<'py>(items: &Bound<'py, PyList>) -> PyResult<Option<Bound<'py, PyAny>>> {
    let rows = items.len();
    let width = items.iter().next().and_then(|first| Some(first.cast::<PyList>().ok()?.len()));
    let mut values = buffer::with_capacity(rows.saturating_mul(width.unwrap_or(1)))?;
    let Some(width) = width else {
        let read = append_floats(items, rows, &mut values);
        return Ok(read.map(|()| values.into_pyarray(items.py()).into_any()));
    };
    let read_row = |row: Bound<PyAny>| append_floats(row.cast().ok()?, width, &mut values);
    if items.iter().try_for_each(read_row).is_none() {
        return Ok(None);
    }
    Ok(Some(values.into_pyarray(items.py()).reshape([rows, width])?.into_any()))
}

/// Returns None unless the list holds exactly `len` numbers.
fn append_floats(list: &Bound<PyList>, len: usize, values: &mut Vec<f64>) -> Option<()> {
    with_critical_section(list, || {
        (list.len() == len).then_some(())?;
        (0..len as isize).try_for_each(|at| {
            // SAFETY: the GIL or the list's own lock is held, and nothing here runs Python code or
            // waits for another lock, so the list keeps its length and its items. Counting a
            // reference to each would double the time.
            let item = unsafe { Borrowed::from_ptr(list.py(), PyList_GetItem(list.as_ptr(), at)) };
            exact_float(&item).map(|value| values.push(value))
        })
    })
}

#[inline(always)]
fn exact_float(item: &Bound<PyAny>) -> Option<f64> {
    if !item.is_exact_instance_of::<PyInt>() && !item.is_exact_instance_of::<PyBool>() {
        return Some(item.cast::<PyFloat>().ok()?.value());
    }
    let whole: i64 = item.extract().ok()?;
    (whole.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS).then_some(whole as f64)
}
