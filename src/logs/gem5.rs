//! gem5's `stats.txt`, as its `src/base/stats/text.cc` writes it.
//!
//! A dump lies between two marked lines. A statistic is a name, a value, and perhaps shares and a
//! description. Vectors and distributions have such a line for each entry, or all on one, after `|`.

use super::{Lines, Table, number};
use crate::Result;

const CUT: &str = "the file ends inside a dump, so it was cut short";

pub fn read(lines: &mut Lines, table: &mut Table) -> Result<()> {
    let before = table.rows();
    while let Some(line) = lines.next()? {
        if is_mark(line, "Begin Simulation Statistics") {
            read_dump(lines, table)?;
        } else if line.starts_with('-') && lines.is_at_end() {
            return lines.fault(CUT);
        } else if is_mark(line, "End Simulation Statistics") {
            return lines.fault("a dump ends that never began");
        }
    }
    match table.rows() > before {
        true => Ok(()),
        false if lines.number == 0 => lines.fault("it is empty, as when gem5 stops before a dump"),
        false => lines.fault("the file ends with no 'Begin Simulation Statistics'"),
    }
}

fn is_mark(line: &str, words: &str) -> bool {
    let line = line.trim_ascii_start();
    line.starts_with('-') && line.trim_matches(['-', ' ']) == words
}

fn read_dump(lines: &mut Lines, table: &mut Table) -> Result<()> {
    table.start_row()?;
    while let Some(line) = lines.next()? {
        if is_mark(line, "End Simulation Statistics") {
            return Ok(());
        }
        if is_mark(line, "Begin Simulation Statistics") {
            return lines.fault("a dump begins inside another, which was cut short");
        }
        if lines.is_at_end() {
            break;
        }
        if !read_statistic(line.trim_ascii_start(), table)? {
            return lines.fault("expected a statistic's name and its value");
        }
    }
    lines.fault(CUT)
}

/// False if it is none.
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
        // Only the name of an entry may have spaces.
        if word.is_empty() || word.starts_with('#') || !name.contains("::") {
            return Ok(name.starts_with('#'));
        }
        (name, rest) = (line[..line.len() - later.len()].trim_ascii_end(), later);
    }
}

/// On one line, entries have no names but their places.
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

/// And what follows the space after it.
fn first_word(text: &str) -> (&str, &str) {
    let (word, mut rest) =
        text.split_at(memchr::memchr2(b' ', b'\t', text.as_bytes()).unwrap_or(text.len()));
    // The padding is long, and this is most of the work of a line.
    while let Some(shorter) = rest.strip_prefix("        ") {
        rest = shorter;
    }
    (word, rest.trim_ascii_start())
}
