//! Reads the text that simulators and profilers write.

mod delimited;
mod gem5;
mod mcpat;
mod names;
mod perf;
mod table;

pub use delimited::{has_controls, has_leading_zeros};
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
    /// Whether `text` has a line that marks this tool's logs. gem5's are known by their name.
    pub fn recognises(self, text: &str) -> bool {
        text.split(['\n', '\r']).map(str::trim_ascii_end).any(match self {
            Self::Gem5 => |_: &str| false,
            Self::Mcpat => mcpat::recognises,
            Self::Perf => perf::recognises,
        })
    }

    /// Appends one file's rows and returns their number. A damaged file appends no rows.
    pub fn read(self, cx: &Context, text: &str, table: &mut Table) -> Result<usize> {
        let is_terminated = text.trim_end_matches([' ', '\t']).ends_with('\n');
        let (before, lines) =
            (table.rows(), &mut Lines { cx, rest: text, number: 0, is_terminated });
        let outcome = match self {
            _ if lines.is_at_end() => lines.error("it is empty, as when its tool is stopped early"),
            Self::Gem5 => gem5::read(lines, table),
            Self::Mcpat => mcpat::read(lines, table),
            Self::Perf => perf::read(lines, table),
        };
        outcome.inspect_err(|_| table.truncate(before))?;
        Ok(table.rows() - before)
    }
}

#[derive(Clone)]
struct Lines<'a, 'cx> {
    cx: &'cx Context,
    rest: &'a str,
    number: usize,
    is_terminated: bool,
}

impl<'a> Lines<'a, '_> {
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

    /// Reads on until `find` gives something for a line.
    fn find_map<T>(&mut self, find: impl Fn(&'a str) -> Option<T>) -> Result<Option<T>> {
        while let Some(line) = self.next()? {
            if let found @ Some(_) = find(line) {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// Whether the last line read ends the file without a line end.
    fn is_unfinished(&self) -> bool {
        !self.is_terminated && self.is_at_end()
    }

    fn is_at_end(&self) -> bool {
        self.rest.trim_ascii_start().is_empty()
    }

    /// Returns an error that points to the last line read.
    fn error<T>(&self, why: &'static str) -> Result<T> {
        damaged(self.number.max(1), why)
    }
}

fn damaged<T>(line: usize, why: &'static str) -> Result<T> {
    Err(Error::Damaged { line, why })
}

/// Splits `text` into its first word and the rest, without the whitespace between them.
fn first_word(text: &str) -> (&str, &str) {
    let (word, mut rest) =
        text.split_at(memchr::memchr2(b' ', b'\t', text.as_bytes()).unwrap_or(text.len()));
    // Skipping the long padding is most of the work on a line, so skip eight spaces at a time.
    while let Some(shorter) = rest.strip_prefix("        ") {
        rest = shorter;
    }
    (word, rest.trim_ascii_start())
}

/// Parses a number. Infinity becomes NaN, since these tools only produce it by dividing by 0.
fn number(word: &str) -> Option<f64> {
    word.parse().ok().map(|value: f64| if value.is_finite() { value } else { f64::NAN })
}
