//! The formats of `perf stat`, and what a line is in each.

use super::count::{Count, Reading};
use super::separated::Separated;
use super::{aligned, json};

pub const STARTED: &str = "# started on ";

#[derive(Clone, Copy, PartialEq)]
pub enum Format<'a> {
    /// The default, with columns that are aligned for people to read.
    Aligned,
    /// `-j`.
    Json,
    /// `-x`.
    Separated(Separated<'a>),
}

pub enum Line<'a> {
    Count(Count<'a>),
    /// The comment that `-o` puts before each run.
    Started,
    /// The default format's "Performance counter stats for".
    Title,
    /// A time in the default format's footer, with the name of its column.
    Seconds(&'static str, f64),
    /// A figure that perf derived from the counts.
    Metric,
    /// A line that looks like perf's, but cannot be parsed.
    Malformed,
    /// A line of perf's in another format.
    Mixed,
    /// A comment, or the measured program's own output.
    Other,
}

impl<'a> Format<'a> {
    /// Returns the format of a line that only perf is likely to have written.
    pub fn of(line: &'a str) -> Option<Self> {
        let formats = Separated::candidates(line).map(Self::Separated);
        formats.chain([Self::Json, Self::Aligned]).find(|&format| match format.parse_own(line) {
            Line::Count(count) => count.time.is_some() || format != Self::Aligned,
            line => matches!(line, Line::Title),
        })
    }

    pub fn parse(self, line: &'a str) -> Line<'a> {
        match self.parse_own(line) {
            _ if line.starts_with(STARTED) => Line::Started,
            Line::Other | Line::Malformed if Self::of(line).is_some() => Line::Mixed,
            parsed => parsed,
        }
    }

    fn parse_own(self, line: &'a str) -> Line<'a> {
        // A program that shows its progress leaves the start of the line to perf with a return.
        let line = memchr::memrchr(b'\r', line.as_bytes()).map_or(line, |at| &line[at + 1..]);
        match self {
            Self::Aligned => aligned::parse(line),
            Self::Json => json::parse(line),
            Self::Separated(format) => format.parse(line),
        }
    }

    /// Whether a last line that lacks its line end is only the start of one of perf's.
    pub fn is_fragment(self, parsed: &Line, line: &str) -> bool {
        match (self, parsed) {
            (_, Line::Malformed) => true,
            // Only the percentage at the end tells why a counter did not count.
            (Self::Aligned, Line::Count(count)) => {
                count.time.is_some()
                    && count.reading == Reading::NotCounted
                    && !count.is_multiplexed
            }
            (Self::Aligned, Line::Other) => aligned::may_start(line),
            (Self::Json, Line::Other) => line.starts_with('{') && !line.ends_with('}'),
            (Self::Separated(format), Line::Other | Line::Mixed) => format.may_start(line),
            _ => false,
        }
    }
}
