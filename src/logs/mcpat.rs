//! McPAT's report, as its `processor.cc` writes it.
//!
//! Lines of stars close the sections. In each, headings nest by their indentation, and figures such
//! as `Area = 5.4 mm^2` belong to the last heading.

use super::{Lines, Table, number};
use crate::Result;

const CUT: &str = "the report stops in the middle, so it was cut short";
const SETTINGS: [&str; 2] = ["Technology", "Core clock Rate(MHz)"];
const TOTAL: &str = "Processor.Runtime Power";
const PARTS_OF_TOTAL: [&str; 2] = ["Processor.Runtime Dynamic", "Processor.Total Leakage"];

pub fn read(lines: &mut Lines, table: &mut Table) -> Result<()> {
    let (before, mut is_awaited) = (table.rows(), false);
    let mut next = lines.next()?;
    while let Some(line) = next {
        is_awaited |= is_banner(line);
        if is_banner(line) && line.contains(") results") {
            (next, is_awaited) = (read_report(lines, table)?, false);
        } else {
            next = lines.next()?;
        }
    }
    if is_awaited || table.rows() == before {
        return lines.fault("the file ends without McPAT's results");
    }
    Ok(())
}

fn is_banner(line: &str) -> bool {
    line.trim_ascii_start().starts_with("McPAT (version")
}

/// Gives the line after it.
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
                None if lines.is_at_end() => return lines.fault(CUT),
                // The kind of device is spelt out, with no space before its sign.
                None if !label.ends_with(' ') => (),
                None => return lines.fault("expected a number after '='"),
            }
        } else {
            report.enter(line.len() - text.len(), text);
        }
    };
    if !is_closed || rules < 3 {
        return lines.fault(CUT);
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
    /// The open headings, each with a dot after it.
    path: String,
    /// The indentation of each, and where it starts in `path`.
    headings: Vec<(usize, usize)>,
}

impl Report {
    fn enter(&mut self, indentation: usize, heading: &str) {
        self.leave(indentation);
        self.headings.push((indentation, self.path.len()));
        // Counts differ between designs, which must still share a column.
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
