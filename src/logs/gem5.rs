//! Parses gem5's `stats.txt`, as written by gem5's `src/base/stats/text.cc`.
//!
//! Each dump lies between a begin and an end marker. A statistic is a line with a name, a value,
//! and optional percentages and description. A vector or distribution has either one such line for
//! each entry, or a single line with `|` before each entry.

use super::{Lines, Table, first_word, number};
use crate::Result;

const BEGIN: &str = "Begin Simulation Statistics";
const END: &str = "End Simulation Statistics";
const TRUNCATED: &str = "the file ends inside a dump, so it was cut short";

pub fn read(lines: &mut Lines, table: &mut Table) -> Result<()> {
    let before = table.rows();
    while let Some(line) = lines.next()? {
        match marker(line) {
            Some(words) if words.starts_with(BEGIN) => read_dump(lines, table)?,
            Some(words) if words.starts_with(END) => {
                return lines.error("a dump ends that never began");
            }
            Some(words) if BEGIN.starts_with(words) && lines.is_unfinished() => {
                return lines.error(TRUNCATED);
            }
            _ => (),
        }
    }
    match table.rows() > before {
        true => Ok(()),
        false => lines.error("the file ends with no 'Begin Simulation Statistics'"),
    }
}

/// Returns what follows a marker's first dashes. The dump's message may follow its words.
fn marker(line: &str) -> Option<&str> {
    Some(line.trim_ascii_start().strip_prefix('-')?.trim_start_matches(['-', ' ']))
}

fn read_dump(lines: &mut Lines, table: &mut Table) -> Result<()> {
    table.start_row()?;
    while let Some(line) = lines.next()? {
        match marker(line) {
            Some(words) if words.starts_with(END) => return Ok(()),
            Some(words) if words.starts_with(BEGIN) => {
                return lines.error("a dump begins inside another, which was cut short");
            }
            _ if lines.is_at_end() => break,
            _ if read_statistic(line.trim_ascii_start(), table)? => (),
            _ => return lines.error("expected a statistic's name and its value"),
        }
    }
    lines.error(TRUNCATED)
}

/// Returns false if the line is neither a statistic nor a comment.
fn read_statistic(line: &str, table: &mut Table) -> Result<bool> {
    let (first, mut rest) = first_word(line);
    let mut name = first;
    while !(first.starts_with('#') || rest.is_empty() || rest.starts_with('#')) {
        let (word, later) = first_word(rest);
        if word.starts_with('|') {
            return read_entries(name, rest, table);
        }
        // The name of a vector's entry may have spaces and numbers, so the value is the last one.
        let is_last = matches!(later.as_bytes(), [] | [b'#', ..] | [b'(', .., b')'])
            || first_word(later).0.ends_with('%');
        if is_last && let Some(value) = value_of(word) {
            let is_name = name.len() == first.len() || name.contains("::");
            return if is_name {
                table.push_sample(name, value, rest).map(|()| true)
            } else {
                Ok(false)
            };
        }
        (name, rest) = (line[..line.len() - later.len()].trim_ascii_end(), later);
    }
    Ok(first.starts_with('#'))
}

/// Entries that share a line have no names, so they are named by their index.
fn read_entries(name: &str, entries: &str, table: &mut Table) -> Result<bool> {
    let entries = entries.split('#').next().unwrap_or_default();
    for (place, entry) in entries.split('|').skip(1).enumerate() {
        let (word, _) = first_word(entry.trim_ascii_start());
        let Some(value) = value_of(word) else { return Ok(false) };
        table.push_sample(&format!("{name}::{place}"), value, word)?;
    }
    Ok(true)
}

fn value_of(word: &str) -> Option<f64> {
    number(word).or((word == "no_value").then_some(f64::NAN))
}
