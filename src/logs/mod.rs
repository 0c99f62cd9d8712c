//! Reads the text that simulators and profilers write.

mod gem5;
mod mcpat;
mod names;
mod perf;
mod perf_lines;
mod table;

pub use table::Table;

use crate::runtime::Context;
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub enum Tool {
    Gem5,
    Mcpat,
    Perf,
}

impl Tool {
    /// Appends one file's rows and returns their number. A damaged file appends no rows.
    pub fn read(self, cx: &Context, text: &str, table: &mut Table) -> Result<usize> {
        let (before, lines) = (table.rows(), &mut Lines { cx, rest: text, number: 0 });
        let outcome = match self {
            Self::Gem5 => gem5::read(lines, table),
            Self::Mcpat => mcpat::read(lines, table),
            Self::Perf => perf::read(lines, table),
        };
        outcome.inspect_err(|_| table.truncate(before))?;
        Ok(table.rows() - before)
    }
}

struct Lines<'a> {
    cx: &'a Context,
    rest: &'a str,
    number: usize,
}

impl<'a> Lines<'a> {
    /// Returns the next line that is not blank, without trailing whitespace.
    fn next(&mut self) -> Result<Option<&'a str>> {
        while !self.rest.is_empty() {
            self.cx.poll()?;
            let end = memchr::memchr(b'\n', self.rest.as_bytes());
            let line;
            (line, self.rest) = self.rest.split_at(end.map_or(self.rest.len(), |end| end + 1));
            self.number += 1;
            if !line.trim_ascii_end().is_empty() {
                return Ok(Some(line.trim_ascii_end()));
            }
        }
        Ok(None)
    }

    fn is_at_end(&self) -> bool {
        self.rest.trim_ascii_start().is_empty()
    }

    /// Returns an error that points to the last line read.
    fn error<T>(&self, why: &'static str) -> Result<T> {
        Err(Error::Damaged { line: self.number.max(1), why })
    }
}

/// Parses a number. Infinity becomes NaN, since these tools only produce it by dividing by 0.
fn number(word: &str) -> Option<f64> {
    word.parse().ok().map(|value: f64| if value.is_finite() { value } else { f64::NAN })
}
