//! Parses a line of `perf stat -j`.
//!
//! perf escapes nothing and writes decimal commas, and some versions leave quotes or braces
//! unbalanced, so a JSON parser would refuse these lines.

use super::count::*;
use super::format::Line;

const SCOPES: [&str; 8] = ["cpu", "core", "cluster", "cache", "die", "socket", "node", "thread"];

pub fn parse(line: &str) -> Line<'_> {
    // The program's unfinished output may precede the object.
    let is_first = line.starts_with("{\"") || line.starts_with('"');
    let start = if is_first { 0 } else { line.find("{\"").unwrap_or(0) };
    match count(&line[start..]) {
        Some(count) => Line::Count(count),
        None if line.contains("\"counter-value\"") => Line::Malformed,
        None if line.contains("\"metric") => Line::Metric,
        None if line.starts_with("{\"interval\"") && !line.ends_with('}') => Line::Malformed,
        None => Line::Other,
    }
}

fn count(object: &str) -> Option<Count<'_>> {
    let (mut count, mut value, mut is_whole) = (Count::default(), None, object.ends_with('}'));
    let mut quotes = memchr::memchr_iter(b'"', object.as_bytes());
    let mut next = quotes.next();
    while let (Some(open), Some(close)) = (next, quotes.next()) {
        let key = &object[open + 1..close];
        next = quotes.next();
        let end = next.unwrap_or(object.len());
        let mut text = object[close + 1..end].trim_matches([' ', ':', ',', '}']);
        if text.is_empty() {
            // A thread's name may hold quotes, but its id comes last.
            let is_end = |&at: &usize| {
                let is_after_id = || object[..at].ends_with(|each: char| each.is_ascii_digit());
                key != "thread" || is_after_id() && object[at + 1..].starts_with(',')
            };
            text = &object[end + 1.min(object.len() - end)..quotes.find(is_end)?];
            next = quotes.next();
        }
        match key {
            "interval" => count.time = Some(decimal(text)?),
            "counter-value" => value = Some(text),
            "unit" => count.unit = text,
            "event" => count.event = text,
            "cgroup" => count.cgroup = text,
            "aggregate-number" | "counters" => count.scope.has_no_cpus = text == "0",
            "event-runtime" => count.run_time = decimal(text)?,
            "pcnt-running" => (count.is_multiplexed, is_whole) = (!text.starts_with("100"), true),
            "metric-value" if is_whole && value.is_some() && !count.event.is_empty() => break,
            _ if SCOPES.contains(&key) => {
                (count.scope.name, count.scope.is_thread) = (text, key == "thread");
            }
            _ => (),
        }
    }
    count.reading = match split_missing(value?) {
        Some((reading, _)) => reading,
        None => Reading::Counted(decimal(value?)?),
    };
    (is_whole && !count.event.is_empty()).then(|| count.with_clock_unit_by_run_time())
}
