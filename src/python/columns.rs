//! Views NumPy arrays as columns, without copying where the layout allows.

use std::borrow::Cow;
use std::slice;

use numpy::npyffi::_PyArray_GET_ITEM_DATA;
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::order::{Column, Kind, MAX_ROWS};
use crate::runtime::buffer;
use crate::{Error, Result};

/// The columns of a call's arguments, numbered in the order in which they are added.
#[derive(Default)]
pub struct Columns<'a>(Vec<Column<'a>>);

impl<'a> Columns<'a> {
    pub fn objectives(points: &'a Bound<PyAny>, maximized: &[usize]) -> PyResult<Self> {
        let mut columns = Self::default();
        columns.add(points)?;
        columns.reverse(maximized);
        Ok(columns)
    }

    /// Adds an array of one or two dimensions, or a tuple of `(array, mask or None)` tuples.
    /// Returns how many columns there now are.
    pub fn add(&mut self, argument: &'a Bound<PyAny>) -> PyResult<usize> {
        if let Ok(array) = argument.cast::<PyUntypedArray>() {
            self.add_array(array.as_borrowed())?;
            return Ok(self.0.len());
        }
        for pair in argument.cast::<PyTuple>()?.iter_borrowed() {
            let pair = pair.cast::<PyTuple>()?;
            let item = |index| {
                let item = pair.get_borrowed_item(index)?;
                // SAFETY: tuples never change, so their items live as long as `argument` does.
                PyResult::Ok(unsafe { Borrowed::from_ptr(argument.py(), item.as_ptr()) })
            };
            self.add_array(item(0)?.cast()?)?;
            if let (mask, Some(column)) = (item(1)?, self.0.last_mut())
                && !mask.is_none()
            {
                column.masked = Some(contiguous(mask.cast()?, b'b', column.len())?);
            }
        }
        Ok(self.0.len())
    }

    /// Makes larger values come first in the columns with these numbers.
    pub fn reverse(&mut self, numbers: &[usize]) {
        self.0.iter_mut().for_each(|column| column.descending = numbers.contains(&column.id));
    }

    fn add_array(&mut self, array: Borrowed<'a, '_, PyUntypedArray>) -> PyResult<()> {
        let dtype = array.dtype();
        let kind = match (dtype.kind(), dtype.itemsize(), dtype.is_native_byteorder()) {
            (b'f', 8, Some(true)) => Kind::Float,
            (b'i', 8, Some(true)) => Kind::Signed,
            (b'u', 8, Some(true)) => Kind::Unsigned,
            _ => return Err(PyTypeError::new_err("expected native 64-bit numbers")),
        };
        let (rows, count, row_step, column_step) = match (array.shape(), array.strides()) {
            (&[rows], &[step]) => (rows, 1, step, 0),
            (&[rows, count], &[row_step, column_step]) if count > 0 => {
                (rows, count, row_step, column_step)
            }
            _ => return Err(PyValueError::new_err("expected one or more columns")),
        };
        buffer::reserve(&mut self.0, count)?;
        for index in 0..count as isize {
            let start = data(array).wrapping_offset(index * column_step).cast();
            let id = self.0.len();
            if rows > MAX_ROWS {
                return Err(Error::TooManyRows { column: id, rows, limit: MAX_ROWS }.into());
            }
            // SAFETY: these are the array's own shape and strides, and it is borrowed for `'a`.
            let mut column = unsafe { view(kind, start, rows, row_step) }?;
            column.id = id;
            self.0.push(column);
        }
        Ok(())
    }
}

impl<'a> std::ops::Deref for Columns<'a> {
    type Target = [Column<'a>];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// The items of a contiguous array of `len` items, whose dtype has this kind and the size of `T`.
pub fn contiguous<'a, T: bytemuck::Pod>(
    array: Borrowed<'a, '_, PyUntypedArray>,
    kind: u8,
    len: usize,
) -> PyResult<&'a [T]> {
    let (dtype, start) = (array.dtype(), data(array).cast::<T>());
    let typed = dtype.kind() == kind && dtype.itemsize() == size_of::<T>() && start.is_aligned();
    if !(typed && array.is_c_contiguous() && array.shape() == [len]) {
        return Err(PyValueError::new_err("expected a contiguous array with an item for each row"));
    }
    // SAFETY: the layout was just checked, any bits are a `T`, and the array is borrowed for `'a`.
    Ok(unsafe { slice::from_raw_parts(start, len) })
}

fn data(array: Borrowed<PyUntypedArray>) -> *const u8 {
    // SAFETY: a borrowed array points to a live array object.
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
