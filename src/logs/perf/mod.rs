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
use crate::runtime::buffer;

const TRUNCATED: &str = "the log stops in the middle of its counts, so it was cut short";
const NO_COUNT: &str =
    "found no count of perf stat on a line of its own; with --metric-only, perf writes none";
const NO_WHOLE_COUNT: &str =
    "found no whole count of perf stat, and the last line is unfinished, as if it was cut short";
const MALFORMED: &str = "expected a whole count of perf stat; record without --metric-only, and \
                         with -o to keep the program's output apart";
const MIXED: &str = "this line has another format, separator or decimal mark than the log's first \
                     count; give each format a file of its own";

/// Lines are parsed in parallel. These are the numbers of lines in a batch and in one task.
const BATCH: usize = 1 << 13;
const TASK: usize = 1 << 9;

pub fn recognises(line: &str) -> bool {
    line.starts_with(STARTED) || Format::of(line).is_some()
}

pub fn read(lines: &mut Lines, table: &mut Table) -> Result<()> {
    let mut ahead = lines.clone();
    let Some(format) = ahead.find_map(Format::of)? else {
        return ahead.error(if ahead.is_terminated { NO_COUNT } else { NO_WHOLE_COUNT });
    };
    let (mut log, mut batch) = (Log { rows: Rows::new(table), place: Place::Outside }, Vec::new());
    while !lines.is_at_end() {
        batch.clear();
        while batch.len() < BATCH && !lines.is_at_end() {
            batch.extend(lines.next()?.map(|text| (lines.number, text)));
        }
        let parsed = lines.cx.map(batch.len().div_ceil(TASK), 8 * batch.len(), |task| {
            let own = batch[task * TASK..].iter().take(TASK);
            buffer::collect(own.map(|(_, text)| format.parse(text)))
        })?;
        for (line, &(number, text)) in parsed.iter().flatten().zip(&batch) {
            if number == lines.number && lines.is_unfinished() {
                let lacks_footer = log.place == Place::Counts && !matches!(line, Line::Seconds(..));
                // No earlier interval shows whether the name of this event is whole.
                let may_lack_name = format == Format::Aligned
                    && matches!(line, Line::Count(count) if log.rows.is_first_interval(count))
                    && !text.contains('#');
                if lacks_footer || may_lack_name || format.is_fragment(line, text) {
                    return lines.error(TRUNCATED);
                }
            }
            log.rows.line = number;
            log.add(line, text, format)?;
        }
    }
    log.end_run()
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
}

impl<'a> Log<'a, '_> {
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
