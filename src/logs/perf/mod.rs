//! Parses a `perf stat` log, as written by perf's `util/stat-display.c`.
//!
//! The first count settles the log's format. The measured program's output may lie between perf's
//! lines, so a line that is no count is passed over, unless it looks like perf's.

mod aligned;
mod count;
mod format;
mod json;
mod rows;
mod separated;

use self::aligned::{SYSTEM, USER};
use self::format::{Format, Line, STARTED};
use self::rows::{DURATION, Rows};
use super::{Lines, Table, damaged};
use crate::Result;
use crate::runtime::{Context, buffer};

const TRUNCATED: &str = "the log stops in the middle of its counts, so it was cut short";
const NO_COUNT: &str =
    "found no count of perf stat on a line of its own; with --metric-only, perf writes none";
const NO_WHOLE_COUNT: &str =
    "found no whole count of perf stat, and the last line is unfinished, as if it was cut short";
const MALFORMED: &str = "expected a whole count of perf stat; record without --metric-only, and \
                         with -o to keep the program's output apart";
const MIXED: &str = "this line has another format, separator or decimal mark than the log's first \
                     count; give each format a file of its own";

/// Lines are parsed in parallel. These are the numbers of tasks in a batch and of bytes in a task.
const BATCH: usize = 32;
const TASK: usize = 1 << 14;

pub fn recognises(line: &str) -> bool {
    line.starts_with(STARTED) || Format::of(line).is_some()
}

pub fn read(lines: &mut Lines, table: &mut Table) -> Result<()> {
    let mut ahead = lines.clone();
    let Some(format) = ahead.find_map(Format::of)? else {
        return ahead.error(if ahead.is_terminated { NO_COUNT } else { NO_WHOLE_COUNT });
    };
    let (cx, mut rest) = (lines.cx, lines.rest.trim_ascii_end());
    let unfinished_end =
        (!lines.is_terminated).then_some(rest.as_bytes().as_ptr_range().end.addr());
    let mut log = Log { rows: Rows::new(table), place: Place::Outside, unfinished_end, lines: 0 };
    let mut batch = Vec::new();
    // Adding the lines up is serial, so the next batch is parsed meanwhile.
    while !(batch.is_empty() && rest.is_empty()) {
        let work = rest.len();
        let add = || batch.iter().try_for_each(|part| log.add_part(part, format));
        batch = cx.join(work, add, || parse_batch(cx, format, &mut rest))?.1;
    }
    log.end_run()
}

/// The lines that one task has parsed.
struct Part<'a> {
    /// Those that are not blank, each with its number within the part.
    parsed: Vec<(usize, &'a str, Line<'a>)>,
    lines: usize,
}

/// Parses the first lines of `rest`, and removes them from it.
fn parse_batch<'a>(cx: &Context, format: Format<'a>, rest: &mut &'a str) -> Result<Vec<Part<'a>>> {
    let mut texts = Vec::new();
    while texts.len() < BATCH && !rest.is_empty() {
        let beyond = rest.as_bytes().get(TASK..).and_then(|later| memchr::memchr(b'\n', later));
        let text;
        (text, *rest) = rest.split_at(beyond.map_or(rest.len(), |at| TASK + at + 1));
        texts.push(text);
    }
    // Each task is short, so its lines need not check for cancellation.
    let unwatched = &Context::serial(cx.level());
    cx.map(texts.len(), texts.len() * TASK, |task| {
        let mut lines = Lines { cx: unwatched, rest: texts[task], number: 0, is_terminated: true };
        let most = memchr::memchr_iter(b'\n', texts[task].as_bytes()).count() + 1;
        let mut parsed = buffer::with_capacity(most)?;
        while let Some(text) = lines.next()? {
            parsed.push((lines.number, text, format.parse(text)));
        }
        Ok(Part { parsed, lines: lines.number })
    })
}

/// Where a line lies. Only the default format has a title and a footer, with the counts between.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Outside,
    /// After the line that starts a run, with whether any text has followed that is no count.
    Start(bool),
    Title,
    Counts,
    Footer,
}

struct Log<'a, 't> {
    rows: Rows<'a, 't>,
    place: Place,
    /// The address at which the last line ends, if it has no line end.
    unfinished_end: Option<usize>,
    /// The number of lines in the parts that were added.
    lines: usize,
}

impl<'a> Log<'a, '_> {
    fn add_part(&mut self, part: &Part<'a>, format: Format) -> Result<()> {
        for (number, text, line) in &part.parsed {
            self.rows.line = self.lines + number;
            let is_unfinished = self.unfinished_end == Some(text.as_ptr().addr() + text.len());
            if is_unfinished && self.is_cut_short(line, text, format) {
                return damaged(self.rows.line, TRUNCATED);
            }
            self.add(line, text, format)?;
        }
        self.lines += part.lines;
        Ok(())
    }

    /// Whether a last line that has no line end shows that more should have followed.
    fn is_cut_short(&self, line: &Line<'a>, text: &str, format: Format) -> bool {
        let lacks_footer = self.place == Place::Counts && !matches!(line, Line::Seconds(..));
        // No earlier interval shows whether the name of this event is whole.
        let may_lack_name = format == Format::Aligned
            && matches!(line, Line::Count(count) if self.rows.is_first_interval(count))
            && !text.contains('#');
        lacks_footer || may_lack_name || format.is_fragment(line, text)
    }

    fn add(&mut self, line: &Line<'a>, text: &str, format: Format) -> Result<()> {
        use Place::*;
        // The title quotes the command, which may have several lines.
        let in_title = || if aligned::ends_title(text) { Counts } else { Title };
        self.place = match (line, self.place) {
            (Line::Started, _) => self.end_run().map(|()| Start(false))?,
            (_, Title) => in_title(),
            (Line::Title, Counts) => return damaged(self.rows.line, TRUNCATED),
            (Line::Title, _) => self.rows.start_block().map(|()| in_title())?,
            (Line::Count(count), Counts) => self.rows.add(count).map(|()| Counts)?,
            (Line::Count(count), _) if count.time.is_some() || format != Format::Aligned => {
                self.rows.add(count).map(|()| Outside)?
            }
            (&Line::Seconds(name @ DURATION, seconds), Counts)
            | (&Line::Seconds(name @ (USER | SYSTEM), seconds), Footer) => {
                self.rows.add_seconds(name, seconds).map(|()| Footer)?
            }
            (Line::Other, Counts) if !text.contains(|each: char| each.is_ascii_digit()) => Counts,
            (Line::Malformed | Line::Seconds(DURATION, _), _) | (Line::Other, Counts) => {
                return damaged(self.rows.line, MALFORMED);
            }
            (Line::Mixed, _) => return damaged(self.rows.line, MIXED),
            (_, Start(_)) => Start(true),
            (_, place) => place,
        };
        if let Line::Started = line { self.rows.start_block() } else { Ok(()) }
    }

    fn end_run(&mut self) -> Result<()> {
        match self.place {
            Place::Title | Place::Counts => damaged(self.rows.line, TRUNCATED),
            Place::Start(true) => damaged(self.rows.line, NO_COUNT),
            _ => self.rows.finish(),
        }
    }
}
