//! A table of numbers whose columns are discovered while it is read.

use super::names::Names;
use crate::runtime::{Context, buffer};
use crate::{Error, Result};

const MAX_CELLS: usize = 1_000_000_000;
pub(super) const MAX_REPEATS: usize = 1024;
/// A NaN that no parser produces, which marks a cell that was never written.
const ABSENT: u64 = 0x7ffc_0000_0000_0001;

#[derive(Default)]
pub struct Table {
    names: Names,
    /// A row has no cells for the columns that were added after it was finished.
    rows: Vec<Vec<f64>>,
    /// How the log first wrote the value of each column that was given a sample.
    samples: Vec<String>,
}

impl Table {
    pub fn names(&self) -> &[String] {
        self.names.all()
    }

    pub fn samples(&self) -> &[String] {
        &self.samples
    }

    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn truncate(&mut self, rows: usize) {
        self.rows.truncate(rows);
    }

    pub(super) fn start_row(&mut self) -> Result<()> {
        let row = buffer::collect(std::iter::repeat_n(f64::from_bits(ABSENT), self.names().len()))?;
        buffer::push(&mut self.rows, row)?;
        self.check_size()
    }

    /// Returns the index of the named column, adding the column if it is new.
    pub(super) fn column(&mut self, name: &str) -> Result<usize> {
        let column = self.names.number(name)?;
        if let Some(row) = self.rows.last_mut().filter(|row| row.len() == column) {
            buffer::push(row, f64::from_bits(ABSENT))?;
            self.check_size()?;
        }
        Ok(column)
    }

    /// Returns the first free column among `name`, `name (2)`, `name (3)` and so on.
    pub(super) fn free_column(
        &mut self,
        name: &str,
        is_free: impl Fn(&Self, usize) -> bool,
    ) -> Result<usize> {
        for repeat in 1..=MAX_REPEATS {
            let name = if repeat == 1 { name } else { &format!("{name} ({repeat})") };
            let column = self.column(name)?;
            if is_free(self, column) {
                return Ok(column);
            }
        }
        Err(Error::TooLarge { what: "figures of one name in a row", limit: MAX_REPEATS })
    }

    /// Returns None if the cell was never written.
    pub(super) fn get(&self, row: usize, column: usize) -> Option<f64> {
        self.rows[row].get(column).copied().filter(|value| value.to_bits() != ABSENT)
    }

    pub(super) fn set(&mut self, row: usize, column: usize, value: f64) {
        self.rows[row][column] = value;
    }

    /// Writes to the last row. If the row already has this name, the value goes to a new column.
    pub(super) fn push(&mut self, name: &str, value: f64) -> Result<()> {
        let row = self.rows() - 1;
        let column = self.free_column(name, |table, column| table.get(row, column).is_none())?;
        self.set(row, column, value);
        Ok(())
    }

    /// Like [`Self::push`], but keeps `sample` if the column is new.
    pub(super) fn push_sample(&mut self, name: &str, value: f64, sample: &str) -> Result<()> {
        let outcome = self.push(name, value);
        if self.samples.len() < self.names().len() {
            buffer::push(&mut self.samples, sample.to_owned())?;
        }
        outcome
    }

    /// Returns the cells in column-major order, with `absent` for those never written.
    pub fn values(&self, cx: &Context, absent: f64) -> Result<Vec<f64>> {
        let height = self.rows();
        cx.build(height * self.names().len(), |cells, values| {
            let (mut column, mut row) = (cells.start / height.max(1), cells.start % height.max(1));
            for value in values {
                *value = self.get(row, column).unwrap_or(absent);
                (column, row) = if row + 1 < height { (column, row + 1) } else { (column + 1, 0) };
            }
        })
    }

    /// Returns whether each column has a written cell. One from a damaged file may have none.
    pub fn are_used(&self) -> Vec<bool> {
        let is_used = |column| (0..self.rows()).any(|row| self.get(row, column).is_some());
        (0..self.names().len()).map(is_used).collect()
    }

    fn check_size(&self) -> Result<()> {
        match self.rows() * self.names().len() {
            ..=MAX_CELLS => Ok(()),
            _ => Err(Error::TooLarge { what: "cells", limit: MAX_CELLS }),
        }
    }
}
