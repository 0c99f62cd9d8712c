//! Parses McPAT's report, as written by McPAT's `processor.cc` or gem5's `ext/mcpat/system.cc`.
//!
//! A line of asterisks ends each section, except for the one section of gem5's McPAT. Within a
//! section, headings nest by indentation, and a figure such as `Area = 5.4 mm^2` belongs to the
//! last heading.

use std::collections::HashMap;

use super::{Lines, Table, first_word, number};
use crate::Result;

const TRUNCATED: &str = "the report stops in the middle, so it was cut short";
const SETTINGS: [&str; 3] = ["Technology", "Core clock Rate(MHz)", "Target Clock Rate (MHz)"];
/// These words tell more of the report from other text after a complete section.
const SECTIONS: &str = "Processor,System,Core,L2,L3,First Level Directory,Second Level Directory,\
                        Memory Controller,Flash Controller,NIU,PCIe,NOC,BUSES";
const QUANTITIES: [&str; 5] = ["Area", "Dynamic", "Leakage", "Power", "Energy"];
/// gem5's McPAT ends each component with this figure.
const LAST_FIGURE: &str = "Total Runtime Energy";
const TOTAL: &str = "Processor.Runtime Power";
const PARTS_OF_PROCESSOR: &[&str] = &["Processor.Runtime Dynamic", "Processor.Total Leakage"];
const PARTS_OF_SYSTEM: &[&str] = &[
    "System.Runtime Dynamic Power",
    "System.Subthreshold Leakage Power",
    "System.Gate Leakage Power",
];

/// Whether the line is one of the two banners, before McPAT's work and before its results. Forks
/// of McPAT change the name and the version, but not the words after those.
pub fn recognises(line: &str) -> bool {
    let is_mcpats = line.trim_ascii_start().starts_with("McPAT") && line.contains(") results");
    is_mcpats || line.contains("(current print level") || line.contains("is computing the target")
}

pub fn read(lines: &mut Lines, table: &mut Table) -> Result<()> {
    let (before, mut awaits_results) = (table.rows(), false);
    let mut previous = "";
    while let Some(line) = lines.next()? {
        let is_banner = || recognises(previous) || previous.starts_with("McPAT");
        if is_rule(line) && previous.contains("results") && is_banner() {
            read_report(lines, table)?;
            awaits_results = false;
        }
        (previous, awaits_results) = (line, awaits_results || recognises(line));
    }
    if awaits_results || table.rows() == before {
        return lines.error("the file ends without McPAT's results");
    }
    Ok(())
}

fn is_rule(line: &str) -> bool {
    line.trim_ascii_start().bytes().all(|byte| byte == b'*')
}

/// Reads one report into a new row, and stops before the next one's banner.
fn read_report(lines: &mut Lines, table: &mut Table) -> Result<()> {
    table.start_row()?;
    while let Some(line) = lines.next()?.filter(|line| !is_rule(line) && !recognises(line)) {
        read_setting(line.trim_ascii_start(), table)?;
    }
    let mut report = Report::default();
    loop {
        let before = lines.clone();
        match lines.next()? {
            Some(line) if report.read_line(line, lines, table)? => (),
            _ if !report.is_whole => return lines.error(TRUNCATED),
            _ => break *lines = before,
        }
    }
    let mut total = 0.0;
    for part in if report.is_system { PARTS_OF_SYSTEM } else { PARTS_OF_PROCESSOR } {
        let column = table.column(part)?;
        total += table.get(table.rows() - 1, column).unwrap_or(f64::NAN);
    }
    table.push(TOTAL, total)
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
struct Report<'a> {
    /// The enclosing headings, each followed by a dot.
    path: String,
    headings: Vec<Heading>,
    /// How often each name has come under the heading with each number.
    repeats: HashMap<(usize, &'a str), usize>,
    /// Whether the report could end here.
    is_whole: bool,
    /// Whether this is gem5's McPAT, and whether it has shown that it writes `LAST_FIGURE`.
    is_system: bool,
    has_last_figure: bool,
}

struct Heading {
    indentation: usize,
    /// Where it starts in the path.
    start: usize,
    /// The number of its line.
    number: usize,
}

impl<'a> Report<'a> {
    /// Returns false at the banner of another report.
    fn read_line(&mut self, line: &'a str, lines: &Lines, table: &mut Table) -> Result<bool> {
        let text = line.trim_ascii_start();
        let indentation = line.len() - text.len();
        let is_figure = |(label, _): &(&str, &str)| {
            let is_quantity = || QUANTITIES.iter().any(|each| label.contains(each));
            if self.is_whole {
                indentation > 0 && is_quantity()
            } else {
                indentation > 0 || is_quantity()
            }
        };
        if let Some((label, figure)) = text.split_once('=').filter(is_figure) {
            self.read_figure(label.trim_ascii_end(), figure, lines, table)?;
        } else if is_rule(text) {
            self.leave(0);
            self.is_whole = !self.repeats.is_empty();
        } else if text.starts_with("McPAT") || indentation == 0 && recognises(text) {
            return Ok(false);
        } else {
            self.read_heading(indentation, text, lines);
        }
        Ok(true)
    }

    fn read_heading(&mut self, indentation: usize, text: &'a str, lines: &Lines) {
        let (name, is_unfinished) = (text.trim_end_matches(':'), lines.is_unfinished());
        let (is_first, has_colon) = (self.headings.is_empty(), name.len() < text.len());
        let is_named = |each: &str| each == name || is_unfinished && each.starts_with(name);
        let is_section = (is_first || indentation == 0) && SECTIONS.split(',').any(is_named);
        let is_component = self.is_system && indentation > 0 && (has_colon || is_unfinished);
        self.is_system |= self.repeats.is_empty() && name == "System";
        // Within a section, other text at the margin is a message from another stream.
        if is_section
            || is_first
            || has_colon
            || indentation > 0
            || self.is_whole && !self.is_system
        {
            self.enter(indentation, text, lines.number);
        }
        self.is_whole &= !(is_section || is_component);
    }

    fn read_figure(
        &mut self,
        label: &str,
        figure: &str,
        lines: &Lines,
        table: &mut Table,
    ) -> Result<()> {
        let (value, unit) = first_word(figure.trim_ascii_start());
        let is_usual = matches!(unit, "W" | "mm^2" | "J");
        let value = match number(value) {
            _ if !is_usual && lines.is_unfinished() => return lines.error(TRUNCATED),
            Some(value) => value,
            None if label == "Device Type" => return Ok(()),
            None => return lines.error("expected a number after '='"),
        };
        let start = self.path.len();
        self.path.push_str(label);
        if !is_usual && !unit.is_empty() {
            self.path.extend([" (", unit, ")"]);
        }
        table.push(&self.path, value)?;
        self.path.truncate(start);
        self.has_last_figure |= label == LAST_FIGURE;
        self.is_whole = self.is_system && (label == LAST_FIGURE || !self.has_last_figure);
        Ok(())
    }

    fn enter(&mut self, indentation: usize, heading: &'a str, number: usize) {
        self.leave(indentation);
        // Drop the component counts from the name, so that different designs share a column.
        let name = heading.split(':').next().unwrap_or_default().trim_end_matches("(Count");
        let name = name.split_once(" with ").map_or(name, |(name, _)| name).trim_ascii_end();
        let parent = self.headings.last().map_or(0, |parent| parent.number);
        let repeat = self.repeats.entry((parent, name)).and_modify(|seen| *seen += 1).or_insert(1);
        self.headings.push(Heading { indentation, start: self.path.len(), number });
        self.path.push_str(name);
        if *repeat > 1 {
            self.path.push_str(&format!(" ({repeat})"));
        }
        self.path.push('.');
    }

    fn leave(&mut self, indentation: usize) {
        while let Some(left) = self.headings.pop_if(|last| last.indentation >= indentation) {
            self.path.truncate(left.start);
        }
    }
}
