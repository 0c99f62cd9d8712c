//! Parses a line of the default output of `perf stat`, whose columns are aligned with spaces.
//!
//! A count has an optional time stamp and scope, the value, an optional unit, the event, and an
//! optional cgroup. A metric after `#`, a variance and a percentage in brackets may follow.

use super::count::*;
use super::format::Line;
use super::rows::DURATION;

const TITLE: &str = "Performance counter stats for ";
pub const USER: &str = "seconds-user";
pub const SYSTEM: &str = "seconds-sys";
const FOOTER: [(&str, &str); 3] =
    [("seconds time elapsed", DURATION), ("seconds user", USER), ("seconds sys", SYSTEM)];
/// What locales put between groups of digits, or before decimals.
const MARKS: [char; 8] = [',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}', '\u{2009}'];

pub fn parse(line: &str) -> Line<'_> {
    let text = line.trim_ascii_start();
    if text.starts_with(TITLE) {
        return Line::Title;
    }
    if let Some(seconds) = footer(text) {
        return seconds;
    }
    // All of perf's lines are padded, which most of a program's are not.
    if !(line.starts_with("  ") || line.contains("  ")) {
        return Line::Other;
    }
    let stamp = split_stamp(line, " ");
    let (time, rest) = stamp.map_or((None, text), |(time, rest)| (time, rest.trim_ascii_start()));
    match after_scope(rest, " ", true, count) {
        Some(_) if stamp.is_some() && time.is_none() => Line::Malformed,
        Some(count) => Line::Count(Count { time, ..count }),
        None if is_in_table(text) || after_scope(rest, " ", true, metric).is_some() => Line::Metric,
        None if time.is_some() && !rest.starts_with("seconds") => Line::Malformed,
        None => Line::Other,
    }
}

pub fn ends_title(line: &str) -> bool {
    line.ends_with("':") || line.ends_with(" runs):")
}

/// Whether `line` could be the start of one of perf's.
pub fn may_start(line: &str) -> bool {
    let text = line.trim_ascii_start();
    line.starts_with(' ') && (TITLE.starts_with(text) || !split_digits(text).0.is_empty())
}

fn footer(text: &str) -> Option<Line<'_>> {
    let (seconds, mut rest) = text.split_once(' ')?;
    if let Some(deviation) = rest.strip_prefix("+- ") {
        rest = deviation.split_once(' ')?.1;
    }
    let (_, name) = FOOTER.iter().find(|(words, _)| rest.starts_with(words))?;
    Some(Line::Seconds(name, decimal(seconds)?))
}

/// `--table` lists the time of each repeat, with a bar of `#`.
fn is_in_table(text: &str) -> bool {
    text.ends_with('#') && (text.contains(" (+") || text.contains(" (-"))
}

/// A metric has no value before its `#`, but may have the name of its group.
fn metric(_: Scope, text: &str) -> Option<()> {
    let is_value = |word: &str| word.starts_with(|each: char| each.is_ascii_digit() || each == '<');
    (!text.split_once('#')?.0.split_ascii_whitespace().any(is_value)).then_some(())
}

fn count<'a>(scope: Scope<'a>, text: &'a str) -> Option<Count<'a>> {
    let text = text.trim_ascii_start();
    let rest = split_missing(text).map_or_else(|| after_number(text), |(_, rest)| rest);
    let (value, rest) = (&text[..text.len() - rest.len()], rest.strip_prefix(' ')?);
    let (first, later) = split_name(rest)?;
    // The unit follows the value after one space, and leaves a gap if there is none.
    let (unit, (event, later)) = match split_name(later) {
        Some(second) if !rest.starts_with(' ') => (first, second),
        _ => ("", (first, later)),
    };
    let (cgroup, later) = split_name(later).unwrap_or(("", later));
    if !is_name(event) || !(unit.is_empty() || is_name(unit)) || split_name(later).is_some() {
        return None;
    }
    let (reading, has_decimals) = match split_missing(value) {
        Some((reading, _)) => (reading, false),
        None => {
            grouped(value, unit).map(|(value, decimals)| (Reading::Counted(value), decimals))?
        }
    };
    let is_multiplexed = later.ends_with("%)") || later.ends_with("%]");
    let count = Count { scope, event, cgroup, unit, reading, is_multiplexed, ..Count::default() };
    Some(count.with_clock_unit(|_| !has_decimals))
}

/// Splits off a word with any `[pmu]` after it, unless the remarks on the count start there.
fn split_name(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_ascii_start();
    let end_from = |at: usize| text[at..].find(' ').map_or(text.len(), |length| at + length);
    let end = end_from(0);
    let has_pmu = matches!(text.as_bytes()[end..], [b' ', b'[', b'a'..=b'z', ..]);
    let end = if has_pmu { end_from(end + 1) } else { end };
    (end > 0 && !text.starts_with(['#', '(', '['])).then(|| text.split_at(end))
}

fn after_number(text: &str) -> &str {
    let mut rest = split_digits(text).1;
    while let Some((digits, later)) = rest.strip_prefix(MARKS).map(split_digits)
        && !digits.is_empty()
        && (digits.len() == 3 || !rest.starts_with(' '))
    {
        rest = later;
    }
    rest
}

/// Returns the number and whether it has decimals. perf writes none, two or six of those, and the
/// last group of digits has three or four, so no locale's number can be read in two ways.
fn grouped(number: &str, unit: &str) -> Option<(f64, bool)> {
    let start = number.trim_end_matches(|each: char| each.is_ascii_digit());
    let last = number.len() - start.len();
    let is_fraction = !matches!(last, 3 | 4) || matches!(unit, "msec" | "Joules");
    let decimals = if is_fraction && start.ends_with(['.', ',']) { last } else { 0 };
    let mut digits = number.bytes().filter(u8::is_ascii_digit).map(|digit| digit - b'0');
    let whole = digits.try_fold(0u128, |sum, digit| sum.checked_mul(10)?.checked_add(digit.into()));
    let value = whole? as f64 / 10f64.powi(decimals as i32);
    (!split_digits(number).0.is_empty()).then_some((value, decimals > 0))
}
