//! Parses gem5's `stats.txt`, as written by gem5's `src/base/stats/text.cc`.
//!
//! Each dump lies between a begin and an end marker. A statistic is a line with a name, a value,
//! and optional percentages and description. A vector or distribution has either one such line for
//! each entry, or a single line with `|` before each entry.

use super::{Lines, Table, number};
use crate::Result;

const TRUNCATED: &str = "the file ends inside a dump, so it was cut short";

pub fn read(lines: &mut Lines, table: &mut Table) -> Result<()> {
    let before = table.rows();
    while let Some(line) = lines.next()? {
        if is_marker(line, "Begin Simulation Statistics") {
            read_dump(lines, table)?;
        } else if line.starts_with('-') && lines.is_at_end() {
            return lines.error(TRUNCATED);
        } else if is_marker(line, "End Simulation Statistics") {
            return lines.error("a dump ends that never began");
        }
    }
    match table.rows() > before {
        true => Ok(()),
        false if lines.number == 0 => lines.error("it is empty, as when gem5 stops before a dump"),
        false => lines.error("the file ends with no 'Begin Simulation Statistics'"),
    }
}

fn is_marker(line: &str, words: &str) -> bool {
    let line = line.trim_ascii_start();
    line.starts_with('-') && line.trim_matches(['-', ' ']) == words
}

fn read_dump(lines: &mut Lines, table: &mut Table) -> Result<()> {
    table.start_row()?;
    while let Some(line) = lines.next()? {
        if is_marker(line, "End Simulation Statistics") {
            return Ok(());
        }
        if is_marker(line, "Begin Simulation Statistics") {
            return lines.error("a dump begins inside another, which was cut short");
        }
        if lines.is_at_end() {
            break;
        }
        if !read_statistic(line.trim_ascii_start(), table)? {
            return lines.error("expected a statistic's name and its value");
        }
    }
    lines.error(TRUNCATED)
}

/// Returns false if the line is neither a statistic nor a comment.
fn read_statistic(line: &str, table: &mut Table) -> Result<bool> {
    let (mut name, mut rest) = first_word(line);
    loop {
        let (word, later) = first_word(rest);
        if let Some(value) = value_of(word) {
            return table.push(name, value).map(|()| true);
        }
        if word.starts_with('|') {
            return read_entries(name, rest, table);
        }
        // Only the name of a vector's entry, which contains `::`, may have spaces.
        if word.is_empty() || word.starts_with('#') || !name.contains("::") {
            return Ok(name.starts_with('#'));
        }
        (name, rest) = (line[..line.len() - later.len()].trim_ascii_end(), later);
    }
}

/// Entries that share a line have no names, so they are named by their index.
fn read_entries(name: &str, entries: &str, table: &mut Table) -> Result<bool> {
    let entries = entries.split('#').next().unwrap_or_default();
    for (place, entry) in entries.split('|').skip(1).enumerate() {
        let Some(value) = value_of(first_word(entry.trim_ascii_start()).0) else {
            return Ok(false);
        };
        table.push(&format!("{name}::{place}"), value)?;
    }
    Ok(true)
}

fn value_of(word: &str) -> Option<f64> {
    number(word).or((word == "no_value").then_some(f64::NAN))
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
