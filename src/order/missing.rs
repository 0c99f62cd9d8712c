//! Finds missing values, and selects the rows that have none.

use fearless_simd::dispatch;

use super::Column;
use crate::runtime::{Context, buffer};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NanPolicy {
    Raise,
    Omit,
}

/// A selection of a table's rows, which need not be in the table's order.
#[derive(Clone, Debug)]
pub enum Rows {
    All(usize),
    Only(Vec<u32>),
}

impl Rows {
    pub fn count(&self) -> usize {
        match self {
            Self::All(count) => *count,
            Self::Only(rows) => rows.len(),
        }
    }

    pub fn try_clone(&self) -> Result<Self> {
        match self {
            Self::All(count) => Ok(Self::All(*count)),
            Self::Only(rows) => buffer::copy(rows).map(Self::Only),
        }
    }

    /// Returns the table row at `index` of the selection.
    #[inline]
    pub fn row(&self, index: usize) -> usize {
        match self {
            Self::All(_) => index,
            Self::Only(rows) => rows[index] as usize,
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = u32> + Clone {
        (0..self.count()).map(|index| self.row(index) as u32)
    }

    /// Narrows or reorders the selection to the given `indices` of it.
    pub fn pick(&self, cx: &Context, indices: Vec<u32>) -> Result<Self> {
        match self {
            Self::All(_) => Ok(Self::Only(indices)),
            Self::Only(rows) => cx.gather(&indices, |index| rows[index]).map(Self::Only),
        }
    }

    pub fn of<'a>(&self, cx: &Context, column: &'a Column) -> Result<Column<'a>> {
        match self {
            Self::All(_) => Ok(column.view()),
            Self::Only(rows) => column.take(cx, rows),
        }
    }

    pub fn of_each<'a>(&self, cx: &Context, columns: &'a [Column]) -> Result<Vec<Column<'a>>> {
        columns.iter().map(|column| self.of(cx, column)).collect()
    }

    /// Expands `values`, one for each selected row, to all `len` rows. The other rows get `absent`.
    pub fn spread<T: Copy>(&self, values: Vec<T>, len: usize, absent: T) -> Result<Vec<T>> {
        let Self::Only(rows) = self else { return Ok(values) };
        let mut spread = buffer::collect(std::iter::repeat_n(absent, len))?;
        for (&row, value) in rows.iter().zip(values) {
            spread[row as usize] = value;
        }
        Ok(spread)
    }
}

pub fn check_lengths(columns: &[Column], expected: usize) -> Result<()> {
    match columns.iter().find(|column| column.len() != expected) {
        Some(column) => Err(Error::Length { column: column.id, rows: column.len(), expected }),
        None => Ok(()),
    }
}

pub fn refuse_missing(column: &Column, rows: impl Iterator<Item = usize>) -> Result<()> {
    let mut missing = rows.filter(|&row| column.is_missing(row));
    match missing.next() {
        Some(row) => Err(Error::Missing { column: column.id, row, count: 1 + missing.count() }),
        None => Ok(()),
    }
}

/// Selects the rows that have a value in every column. `columns` must not be empty.
pub fn complete_rows(cx: &Context, columns: &[Column], policy: NanPolicy) -> Result<Rows> {
    let len = columns[0].len();
    check_lengths(columns, len)?;
    let any_missing = |rows: std::ops::Range<usize>| {
        columns.iter().any(|column| dispatch!(cx.level(), _ => column.any_missing(rows.clone())))
    };
    if !cx.reduce(0..len, &any_missing, &|first, second| first | second)? {
        return Ok(Rows::All(len));
    }
    if policy == NanPolicy::Raise {
        columns.iter().try_for_each(|column| refuse_missing(column, 0..len))?;
    }
    let mut rows = buffer::collect(0..len as u32)?;
    for column in columns {
        rows.retain(|&row| !column.is_missing(row as usize));
    }
    Ok(Rows::Only(rows))
}
