//! Views NumPy arrays as columns, without copying where the layout allows.
//!
//! The views are read while the GIL is released. Nothing in Python can lock an array, so the docs
//! require, as NumPy's own do, that no other thread writes to or resizes an input during a call.
//! Every safety argument here rests on that.

use std::borrow::Cow;
use std::slice;

use numpy::npyffi::_PyArray_GET_ITEM_DATA;
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::Result;
use crate::order::{Column, Kind, MAX_ROWS};
use crate::runtime::buffer;

type AnyArray<'py> = Bound<'py, PyUntypedArray>;

/// A Python `Columns`. It holds references to the arrays, which keeps them alive.
pub struct Columns<'py> {
    source: Bound<'py, PyAny>,
    /// Each array with its mask, if it has one. A 2-D array holds a column in each of its rows.
    arrays: Vec<(AnyArray<'py>, Option<AnyArray<'py>>)>,
    pub width: usize,
}

impl<'py> FromPyObject<'_, 'py> for Columns<'py> {
    type Error = PyErr;

    fn extract(source: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let with_mask = |array: Bound<'py, PyAny>| {
            let is_masked = !array.is_exact_instance_of::<PyUntypedArray>();
            let mask = is_masked.then(|| PyResult::Ok(array.getattr("mask")?.cast_into()?));
            PyResult::Ok((array.cast_into()?, mask.transpose()?))
        };
        let given = source.getattr(intern!(source.py(), "arrays"))?;
        let width = given.len()?;
        let arrays = match given.cast::<PyList>() {
            Ok(list) => list.iter().map(with_mask).collect::<PyResult<_>>()?,
            Err(_) => vec![with_mask(given)?],
        };
        Ok(Self { source: source.to_owned(), arrays, width })
    }
}

impl Columns<'_> {
    /// What messages call the column at this position.
    pub fn label(&self, position: usize) -> PyResult<String> {
        self.source.getattr("labels")?.get_item(position)?.extract()
    }

    /// Appends a view of each column, whose id is its position in `columns`.
    pub fn view_into<'a>(&'a self, columns: &mut Vec<Column<'a>>) -> PyResult<()> {
        buffer::reserve(columns, self.width)?;
        for (array, mask) in &self.arrays {
            let dtype = array.dtype();
            let kind = match (dtype.kind(), dtype.itemsize(), dtype.is_native_byteorder()) {
                (b'f', 8, Some(true)) => Kind::Float,
                (b'i', 8, Some(true)) => Kind::Signed,
                (b'u', 8, Some(true)) => Kind::Unsigned,
                _ => return Err(PyTypeError::new_err("expected native 64-bit numbers")),
            };
            let (count, rows, column_step, row_step) = match (array.shape(), array.strides()) {
                (&[rows @ ..=MAX_ROWS], &[step]) => (1, rows, 0, step),
                (&[count, rows @ ..=MAX_ROWS], &[across, down]) => (count, rows, across, down),
                _ => return Err(PyValueError::new_err("expected columns within the row limit")),
            };
            for index in 0..count as isize {
                let start = data(array).wrapping_offset(index * column_step).cast();
                // SAFETY: these are the array's own shape and strides, and it lives for `'a`.
                let mut column = unsafe { view(kind, start, rows, row_step) }?;
                column.id = columns.len();
                column.masked =
                    mask.as_ref().map(|mask| contiguous(mask, b'b', rows)).transpose()?;
                columns.push(column);
            }
        }
        Ok(())
    }
}

/// The items of a contiguous array of `len` items, whose dtype has this kind and the size of `T`.
pub fn contiguous<'a, T: bytemuck::Pod>(
    array: &'a AnyArray,
    kind: u8,
    len: usize,
) -> PyResult<&'a [T]> {
    let (dtype, start) = (array.dtype(), data(array).cast::<T>());
    let typed = dtype.kind() == kind && dtype.itemsize() == size_of::<T>() && start.is_aligned();
    if !(typed && array.is_c_contiguous() && array.shape() == [len]) {
        return Err(PyValueError::new_err("expected a contiguous array with an item for each row"));
    }
    // SAFETY: the layout was just checked, any bits are a `T`, and the array lives for `'a`.
    Ok(unsafe { slice::from_raw_parts(start, len) })
}

fn data(array: &AnyArray) -> *const u8 {
    // SAFETY: a `Bound` points to a live array object.
    unsafe { (*_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data.cast() }
}

/// # Safety
/// For `'a`, one allocation must hold `rows` values from `start` on, `step` bytes apart.
unsafe fn view<'a>(kind: Kind, start: *const u64, rows: usize, step: isize) -> Result<Column<'a>> {
    if rows > 0 && step > 0 && step % 8 == 0 && start.is_aligned() {
        let stride = step as usize / 8;
        // SAFETY: the span runs from the first value to the last, and is aligned.
        let bits = unsafe { slice::from_raw_parts(start, (rows - 1) * stride + 1) };
        return Ok(Column::strided(kind, Cow::Borrowed(bits), stride));
    }
    // SAFETY: each address is that of one of the values.
    let values =
        (0..rows as isize).map(|row| unsafe { start.byte_offset(row * step).read_unaligned() });
    Ok(Column::strided(kind, Cow::Owned(buffer::collect(values)?), 1))
}
