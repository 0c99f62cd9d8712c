//! Parses a `perf stat` log into one row for each interval, with each event summed over the CPUs.

use std::mem::{replace, take};

use super::names::Names;
use super::perf_lines::{Count, Line, parse};
use super::{Lines, Table};
use crate::runtime::buffer;
use crate::{Error, Result};

const TRUNCATED: &str = "the log stops in the middle of an interval, so it was cut short";
const MALFORMED: &str = "expected a whole count as perf stat writes it with `-x ';'` or `-j`; \
                         record with one of those, or with `-x,` under LC_ALL=C";

/// Lines are parsed in parallel. These are the numbers of lines in a batch and in one task.
const BATCH: usize = 1 << 13;
const TASK: usize = 1 << 9;

pub fn read(lines: &mut Lines, table: &mut Table) -> Result<()> {
    let is_terminated = lines.rest.trim_end_matches([' ', '\t']).ends_with('\n');
    let (before, mut run, mut batch) = (table.rows(), Run::default(), Vec::new());
    while !lines.is_at_end() {
        batch.clear();
        while batch.len() < BATCH && !lines.is_at_end() {
            batch.extend(lines.next()?.map(|text| (lines.number, text)));
        }
        let parsed = lines.cx.map(batch.len().div_ceil(TASK), 8 * batch.len(), |task| {
            let (own, mut fields) = (batch[task * TASK..].iter().take(TASK), Vec::new());
            buffer::collect(own.map(|(_, text)| parse(text, &mut fields)))
        })?;
        for (parsed, &(line, text)) in parsed.iter().flatten().zip(&batch) {
            match parsed {
                Line::Count(count) => {
                    if count.time.zip(run.time).is_some_and(|(now, last)| now < last) {
                        take(&mut run).finish(line, table)?;
                    }
                    run.add(count, table)?;
                }
                Line::NoCount => (),
                _ if !is_terminated && line == lines.number && lines.is_at_end() => {
                    return lines.error(TRUNCATED);
                }
                Line::Malformed => return Err(Error::Damaged { line, why: MALFORMED }),
                _ if text.starts_with("# started on") => take(&mut run).finish(line, table)?,
                Line::Unrelated => (),
            }
        }
    }
    run.finish(lines.number, table)?;
    if table.rows() == before {
        return lines.error("the file ends with no count of `perf stat -x` or `-j`");
    }
    Ok(())
}

/// One run of perf, whose rows are the table's last. `--append` puts several runs in a file.
#[derive(Default)]
struct Run {
    time: Option<f64>,
    /// For each row and column, how many counts were added up.
    addends: Vec<Vec<u32>>,
    scopes: Names,
    /// For each column and scope, the last row that had a count, numbered from 1.
    latest: Vec<Vec<usize>>,
    /// Threads start and exit, so a per-thread log may have different lines in each interval.
    has_threads: bool,
}

impl Run {
    fn add(&mut self, count: &Count, table: &mut Table) -> Result<()> {
        if count.time.is_none() && self.time.is_some() {
            return Ok(()); // This is the summary, which repeats the counts of the intervals.
        }
        if self.addends.is_empty() || count.time != self.time {
            self.start_row(count.time, table)?;
        }
        self.has_threads |= count.is_thread;
        let (scope, rows) = (self.scopes.number(count.scope)?, self.addends.len());
        // An event that is in two groups is listed twice, and must not be added to itself.
        let column = table.free_column(&count.event, |_, column| {
            Ok(replace(entry_at(entry_at(&mut self.latest, column)?, scope)?, rows) != rows)
        })?;
        *entry_at(&mut self.addends[rows - 1], column)? += 1;
        let row = table.rows() - 1;
        let sum = table.get(row, column).map_or(count.value, |sum| rounded(sum + count.value, 1e6));
        table.set(row, column, sum);
        Ok(())
    }

    fn start_row(&mut self, time: Option<f64>, table: &mut Table) -> Result<()> {
        table.start_row()?;
        buffer::push(&mut self.addends, Vec::new())?;
        if let Some(time) = time {
            table.push("time", time)?;
            table.push("duration", rounded(time - self.time.unwrap_or(0.0), 1e9))?;
        }
        self.time = time;
        Ok(())
    }

    /// If the start of the log was cut off, the first time stamp exceeds its interval's length. We
    /// detect that from the second interval, unless that is the last one, which may be short.
    fn check_first_duration(&self, table: &mut Table) -> Result<()> {
        if self.time.is_some() && self.addends.len() > 2 {
            let (first, column) = (table.rows() - self.addends.len(), table.column("duration")?);
            if table.get(first, column) > table.get(first + 1, column).map(|second| 1.5 * second) {
                table.set(first, column, f64::NAN);
            }
        }
        Ok(())
    }

    /// Sets each sum that lacks some CPU's count to NaN. `line` is where the run ends.
    fn finish(self, line: usize, table: &mut Table) -> Result<()> {
        self.check_first_duration(table)?;
        if self.has_threads {
            return Ok(());
        }
        let size = |addends: &[u32]| addends.iter().sum::<u32>();
        if matches!(&self.addends[..], [.., earlier, last] if size(last) < size(earlier)) {
            return Err(Error::Damaged { line, why: TRUNCATED });
        }
        let scopes = |rows: &Vec<usize>| rows.iter().filter(|&&row| row > 0).count() as u32;
        let whole: Vec<_> = self.latest.iter().map(scopes).collect();
        for (row, addends) in (table.rows() - self.addends.len()..).zip(&self.addends) {
            for (column, (&found, &whole)) in addends.iter().zip(&whole).enumerate() {
                if (1..whole).contains(&found) {
                    table.set(row, column, f64::NAN);
                }
            }
        }
        Ok(())
    }
}

/// Rounds to a multiple of `1 / scale`, so that a sum has no more decimals than perf writes.
fn rounded(value: f64, scale: f64) -> f64 {
    if value * scale < 1e15 && value >= 0.0 {
        ((value * scale + 0.5) as i64) as f64 / scale
    } else {
        value
    }
}

/// Returns the item at `index`, extending the list with default values if needed.
fn entry_at<T: Default>(items: &mut Vec<T>, index: usize) -> Result<&mut T> {
    buffer::extend(items, (items.len()..index + 1).map(|_| T::default()))?;
    Ok(&mut items[index])
}
