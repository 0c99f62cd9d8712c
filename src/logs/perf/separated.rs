//! Parses a line of `perf stat -x`.
//!
//! The fields are an optional time stamp, scope and number of CPUs; the value, unit and event; an
//! optional cgroup and variance; the counter's run time and its percentage of the time enabled; and
//! a derived metric. perf quotes none of them, so they are told apart by their forms.

use super::count::*;
use super::format::Line;

const SUMMARY: &str = "summary";
const USUAL_UNITS: [&str; 5] = ["", "msec", "ns", "Joules", "MiB"];
/// These limits on a line's possible formats and a separator's bytes keep the time linear.
const MAX_CANDIDATES: usize = 8;
const MAX_SEPARATOR: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub struct Separated<'a> {
    separator: &'a str,
    decimal_mark: char,
}

/// The run time and percentage that follow an event.
struct Running<'a> {
    nanoseconds: &'a str,
    is_multiplexed: bool,
}

impl Running<'_> {
    /// Other programs also write a whole number and then a fraction, but seldom like these.
    fn is_typical(&self) -> bool {
        !self.is_multiplexed || self.nanoseconds.len() > 4
    }
}

impl<'a> Separated<'a> {
    /// Yields a format for each number in `line` that could be the percentage, which has two
    /// decimals. The separator is the text between it and the run time.
    pub fn candidates(line: &'a str) -> impl Iterator<Item = Self> {
        let is_digit = |each: char| each.is_ascii_digit();
        let format_at = move |mark: usize| {
            (split_digits(&line[mark + 1..]).0.len() == 2).then_some(())?;
            let before = line[..mark].strip_suffix(is_digit)?.trim_end_matches(is_digit);
            let separator = &before[before.rfind(is_digit)? + 1..];
            let decimal_mark = line.as_bytes()[mark].into();
            (separator.len() <= MAX_SEPARATOR).then_some(Self { separator, decimal_mark })
        };
        memchr::memchr2_iter(b'.', b',', line.as_bytes()).filter_map(format_at).take(MAX_CANDIDATES)
    }

    pub fn parse(self, line: &'a str) -> Line<'a> {
        let (text, stamp) = (line.trim_ascii_start(), split_stamp(line, self.separator));
        let summary = text.strip_prefix(SUMMARY).and_then(|rest| rest.strip_prefix(self.separator));
        let count_in = |time, rest| {
            let count = after_scope(rest, self.separator, false, |s, rest| self.count(s, rest))?;
            Some(Line::Count(Count { time, is_summary: summary.is_some(), ..count }))
        };
        let (time, rest) = stamp.unwrap_or((None, summary.unwrap_or(text)));
        let parsed = match stamp {
            Some(_) => time.and_then(|_| count_in(time, rest)),
            // A tool that rewrites the log may drop a stamp's last decimals.
            None => (rest.split_once(self.separator).filter(|(first, _)| first.contains('.')))
                .and_then(|(first, rest)| count_in(Some(first.parse().ok()?), rest))
                .or_else(|| count_in(None, rest)),
        };
        parsed.unwrap_or_else(|| {
            let has_no_value = |_, rest: &str| {
                let has_event = self.split_running(rest).is_some_and(|(names, _)| is_name(names));
                let fields = rest.strip_prefix(self.separator).filter(|_| !has_event)?;
                self.separators(fields).nth(2).map(drop)
            };
            // With spaces between fields, only its padding tells a stamp from a program's number.
            let is_stamped = time.is_some() && (self.separator != " " || line.contains("  "));
            match after_scope(rest, self.separator, false, has_no_value) {
                Some(()) => Line::Metric,
                None if is_stamped || self.has_part_of_count(rest) => Line::Malformed,
                None => Line::Other,
            }
        })
    }

    /// Whether `line` could be the start of a count.
    pub fn may_start(self, line: &str) -> bool {
        let text = line.trim_ascii_start();
        let first = text.split(self.separator).next().unwrap_or_default();
        let id = first.rsplit_once('-').map_or(first, |(_, id)| id);
        let words = [SUMMARY, NOT_COUNTED, NOT_SUPPORTED, "CPU", "S0-D0-C"];
        id.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b','))
            || cpu_length(first).is_some()
            || words.iter().any(|word| word.starts_with(first))
    }

    fn count(self, scope: Scope<'a>, text: &'a str) -> Option<Count<'a>> {
        let (reading, rest) = self.split_value(text.trim_ascii_start())?;
        let unit = &rest[..self.separators(rest).next()?];
        let rest = &rest[unit.len() + self.separator.len()..];
        let (names, running) = self.split_running(rest)?;
        let (event, cgroup) = self.split_cgroup(names)?;
        let is_perfs = USUAL_UNITS.contains(&unit) || is_name(unit) && running.is_typical();
        let count = Count {
            scope,
            event,
            cgroup,
            unit,
            reading,
            run_time: running.nanoseconds.parse::<u64>().ok()? as f64,
            is_multiplexed: running.is_multiplexed,
            ..Count::default()
        };
        (is_perfs && is_name(event)).then(|| count.with_clock_unit_by_run_time())
    }

    /// Splits off the value and the separator after it.
    fn split_value(self, text: &'a str) -> Option<(Reading, &'a str)> {
        let (reading, rest) = split_missing(text).or_else(|| {
            let (whole, rest) = split_digits(text);
            let fraction = rest.strip_prefix(self.decimal_mark).map(split_digits);
            let rest = fraction.filter(|each| !each.0.is_empty()).map_or(rest, |each| each.1);
            let value = (!whole.is_empty()).then_some(&text[..text.len() - rest.len()]);
            Some((Reading::Counted(decimal(value?)?), rest))
        })?;
        Some((reading, rest.strip_prefix(self.separator)?))
    }

    /// Splits `text` at the run time, and drops any variance before that.
    fn split_running(self, text: &'a str) -> Option<(&'a str, Running<'a>)> {
        let (end, running) = self.separators(text).find_map(|at| {
            let (nanoseconds, rest) = split_digits(&text[at + self.separator.len()..]);
            let rest = rest.strip_prefix(self.separator).filter(|_| !nanoseconds.is_empty())?;
            let (percent, rest) = split_digits(rest);
            let (fraction, rest) = split_digits(rest.strip_prefix(self.decimal_mark)?);
            let is_last = self.separator.trim_ascii_end().starts_with(rest);
            let is_whole = fraction.len() == 2 && (is_last || rest.starts_with(self.separator));
            is_whole.then_some((at, Running { nanoseconds, is_multiplexed: percent != "100" }))
        })?;
        let is_digit = |each: char| each.is_ascii_digit();
        let before_variance = || {
            let names = text[..end].strip_suffix('%')?.trim_end_matches(is_digit);
            let names = names.strip_suffix(self.decimal_mark)?.trim_end_matches(is_digit);
            names.strip_suffix(self.separator)
        };
        Some((before_variance().unwrap_or(&text[..end]), running))
    }

    /// An event's name may hold the separator between the slashes around its terms, before its
    /// `[pmu]`, or as in `cycles:u`. A cgroup follows the first separator that is none of those.
    fn split_cgroup(self, names: &'a str) -> Option<(&'a str, &'a str)> {
        let (mut slashes, mut counted) = (0, 0);
        for at in self.separators(names) {
            slashes += names[counted..at].matches('/').count();
            counted = at;
            let rest = &names[at + self.separator.len()..];
            let is_in_name = match self.separator {
                ":" | "-" | "_" | "." | "/" => !(rest.is_empty() || rest.starts_with('/')),
                _ => rest.starts_with('['),
            };
            if slashes % 2 == 0 && !is_in_name {
                let is_last = self.separators(rest).next().is_none() || rest.starts_with('/');
                return is_last.then_some((&names[..at], rest));
            }
        }
        Some((names, ""))
    }

    /// Whether `text` starts as a count without a unit does, or ends as any count does.
    fn has_part_of_count(self, text: &'a str) -> bool {
        let event = self.split_value(text).and_then(|(_, rest)| rest.strip_prefix(self.separator));
        event.is_some_and(|event| event.starts_with(char::is_alphabetic) && self.separator != " ")
            || self.split_running(text).is_some_and(|(before, running)| {
                running.is_typical() && self.separators(before).nth(1).is_some()
            })
    }

    /// Yields where each separator starts. Fields are short, so a plain scan is the fastest.
    fn separators(self, text: &str) -> impl Iterator<Item = usize> {
        let (bytes, separator) = (text.as_bytes(), self.separator.as_bytes());
        let is_at = move |&at: &usize| {
            bytes[at] == separator[0]
                && (separator.len() == 1 || bytes[at..].starts_with(separator))
        };
        (0..bytes.len()).filter(is_at)
    }
}
