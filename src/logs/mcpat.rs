//! Parses McPAT's report, as written by McPAT's `processor.cc`.
//!
//! A line of asterisks ends each section. Within a section, headings nest by indentation, and a
//! value such as `Area = 5.4 mm^2` belongs to the last heading.

use super::{Lines, Table, number};
use crate::Result;

const TRUNCATED: &str = "the report stops in the middle, so it was cut short";
const SETTINGS: [&str; 2] = ["Technology", "Core clock Rate(MHz)"];
const TOTAL: &str = "Processor.Runtime Power";
const PARTS_OF_TOTAL: [&str; 2] = ["Processor.Runtime Dynamic", "Processor.Total Leakage"];

pub fn read(lines: &mut Lines, table: &mut Table) -> Result<()> {
    let (before, mut awaits_results) = (table.rows(), false);
    let mut next = lines.next()?;
    while let Some(line) = next {
        awaits_results |= is_banner(line);
        if is_banner(line) && line.contains(") results") {
            (next, awaits_results) = (read_report(lines, table)?, false);
        } else {
            next = lines.next()?;
        }
    }
    if awaits_results || table.rows() == before {
        return lines.error("the file ends without McPAT's results");
    }
    Ok(())
}

fn is_banner(line: &str) -> bool {
    line.trim_ascii_start().starts_with("McPAT (version")
}

/// Reads one report into a new row, and returns the line that follows the report.
fn read_report<'a>(lines: &mut Lines<'a>, table: &mut Table) -> Result<Option<&'a str>> {
    table.start_row()?;
    let (mut report, mut rules, mut is_closed) = (Report::default(), 0, false);
    let next = loop {
        let line = match lines.next()? {
            Some(line) if !is_banner(line) => line,
            next => break next,
        };
        let text = line.trim_ascii_start();
        is_closed = text.starts_with('*');
        if is_closed {
            report.leave(0);
            rules += 1;
        } else if rules < 2 {
            read_setting(text, table)?;
        } else if let Some((label, figure)) = text.split_once('=') {
            match figure.split_ascii_whitespace().next().and_then(number) {
                Some(value) => report.add(label.trim_ascii_end(), value, table)?,
                None if lines.is_at_end() => return lines.error(TRUNCATED),
                // The device type is text, and is written with no space before the `=`.
                None if !label.ends_with(' ') => (),
                None => return lines.error("expected a number after '='"),
            }
        } else {
            report.enter(line.len() - text.len(), text);
        }
    };
    if !is_closed || rules < 3 {
        return lines.error(TRUNCATED);
    }
    let mut total = 0.0;
    for part in PARTS_OF_TOTAL {
        let column = table.column(part)?;
        total += table.get(table.rows() - 1, column).unwrap_or(f64::NAN);
    }
    table.push(TOTAL, total)?;
    Ok(next)
}

fn read_setting(text: &str, table: &mut Table) -> Result<()> {
    for name in SETTINGS {
        let words = text.strip_prefix(name).map(str::split_ascii_whitespace);
        if let Some(value) = words.and_then(|mut words| number(words.next()?)) {
            table.push(name, value)?;
        }
    }
    Ok(())
}

#[derive(Default)]
struct Report {
    /// The enclosing headings, each followed by a dot.
    path: String,
    /// Each enclosing heading's indentation, and where it starts in `path`.
    headings: Vec<(usize, usize)>,
}

impl Report {
    fn enter(&mut self, indentation: usize, heading: &str) {
        self.leave(indentation);
        self.headings.push((indentation, self.path.len()));
        // Drop the component counts from the name, so that different designs share a column.
        let name = heading.split(':').next().unwrap_or_default().trim_end_matches("(Count");
        let name = name.split_once(" with ").map_or(name, |(name, _)| name);
        self.path.extend([name.trim_ascii_end(), "."]);
    }

    fn leave(&mut self, indentation: usize) {
        while let Some((_, start)) = self.headings.pop_if(|(own, _)| *own >= indentation) {
            self.path.truncate(start);
        }
    }

    fn add(&mut self, label: &str, value: f64, table: &mut Table) -> Result<()> {
        let start = self.path.len();
        self.path.push_str(label);
        table.push(&self.path, value)?;
        self.path.truncate(start);
        Ok(())
    }
}
