//! Rows of named numbers, whose names are known only as they turn up.

use super::names::Names;
use crate::runtime::{Context, buffer};
use crate::{Error, Result};

const MAX_CELLS: usize = 1_000_000_000;
const MAX_REPEATS: usize = 1024;
/// A NaN that no parser gives, for a cell that its row never named.
const ABSENT: u64 = 0x7ffc_0000_0000_0001;

#[derive(Default)]
pub struct Table {
    names: Names,
    /// Each as long as the table was wide at the time.
    rows: Vec<Vec<f64>>,
}

impl Table {
    pub fn names(&self) -> &[String] {
        self.names.all()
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

    /// The number of the column, which is added if it is new.
    pub(super) fn column(&mut self, name: &str) -> Result<usize> {
        let column = self.names.number(name)?;
        if let Some(row) = self.rows.last_mut().filter(|row| row.len() == column) {
            buffer::push(row, f64::from_bits(ABSENT))?;
            self.check_size()?;
        }
        Ok(column)
    }

    /// The column for the `repeat`th time, from 2, that one row has this name.
    pub(super) fn repeat_of(&mut self, name: &str, repeat: usize) -> Result<usize> {
        if repeat > MAX_REPEATS {
            return Err(Error::TooLarge {
                what: "figures of one name in a row",
                limit: MAX_REPEATS,
            });
        }
        self.column(&format!("{name} ({repeat})"))
    }

    /// None if the row never named the column.
    pub(super) fn get(&self, row: usize, column: usize) -> Option<f64> {
        self.rows[row].get(column).copied().filter(|value| value.to_bits() != ABSENT)
    }

    pub(super) fn set(&mut self, row: usize, column: usize, value: f64) {
        self.rows[row][column] = value;
    }

    /// Writes to the last row. A name that it has already gets a column of its own.
    pub(super) fn push(&mut self, name: &str, value: f64) -> Result<()> {
        let (row, first) = (self.rows() - 1, self.column(name)?);
        let (mut column, mut repeat) = (first, 1);
        while self.get(row, column).is_some() {
            repeat += 1;
            column = self.repeat_of(name, repeat)?;
        }
        self.set(row, column, value);
        Ok(())
    }

    /// Column after column, with `absent` where a row never named one.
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

    /// For each column, whether any row names it. One from a damaged file may be in none.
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
