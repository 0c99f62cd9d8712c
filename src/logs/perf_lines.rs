//! Parses one line of `perf stat -x` or `-j`, as written by perf's `util/stat-display.c`.

use std::borrow::Cow;

use super::number;

const MISSING: [&str; 2] = ["<not counted>", "<not supported>"];
const SCOPES: [&str; 8] = ["cpu", "core", "cluster", "cache", "die", "socket", "node", "thread"];

pub struct Count<'a> {
    /// The time stamp. There is none without `-I`, or in the summary that follows the intervals.
    pub time: Option<f64>,
    /// The CPU, core, socket or thread. It is empty for a count over all of them.
    pub scope: &'a str,
    pub is_thread: bool,
    /// The event's name, followed by `@` and its cgroup if it has one.
    pub event: Cow<'a, str>,
    pub value: f64,
}

pub enum Line<'a> {
    Count(Count<'a>),
    /// A perf line without a count: a derived metric, or a core that lacks the event.
    NoCount,
    /// A line that starts like a perf line, but cannot be parsed.
    Malformed,
    /// A comment, or the measured program's own output.
    Unrelated,
}

/// `fields` is scratch space that is reused between lines.
pub fn parse<'a>(line: &'a str, fields: &mut Vec<&'a str>) -> Line<'a> {
    let line = line.trim_ascii_start();
    let record = without_prefix(line);
    if record.len() < line.len()
        && let count @ Line::Count(_) = parse_record(record, fields)
    {
        return count;
    }
    parse_record(line, fields)
}

fn parse_record<'a>(line: &'a str, fields: &mut Vec<&'a str>) -> Line<'a> {
    if line.starts_with("{\"") {
        return from_json(line).unwrap_or(Line::Malformed);
    }
    if line.starts_with("summary") {
        return Line::NoCount;
    }
    let digits = line.bytes().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.')).count();
    let first = MISSING.into_iter().find(|word| line.starts_with(word)).map_or(digits, str::len);
    if first == 0 {
        // Without -I, the CPU comes first.
        let separator = line.bytes().find(|each| b",;\t|".contains(each)).unwrap_or(b',');
        return by_separator(line, separator, fields).unwrap_or(Line::Unrelated);
    }
    // In some locales the first number has a decimal comma.
    let separators = line[first..].bytes().take(1).chain(*b";\t");
    let parsed = separators
        .filter(|&each| each != b' ' && each.is_ascii())
        .find_map(|each| by_separator(line, each, fields));
    parsed.unwrap_or(if is_time_stamp(&line[..first]) { Line::Malformed } else { Line::Unrelated })
}

/// Skips any unfinished output of the measured program, such as progress dots, before perf's own.
fn without_prefix(line: &str) -> &str {
    // perf pads its time stamps, and gives them nine decimals.
    let starts_with_stamp = |text: &str| {
        let digits = |from| text.bytes().skip(from).take_while(u8::is_ascii_digit).count();
        let whole = digits(0);
        whole > 0 && text.as_bytes().get(whole) == Some(&b'.') && digits(whole + 1) == 9
    };
    if starts_with_stamp(line) {
        return line;
    }
    if let Some(start) = line.find("{\"interval\"") {
        return &line[start..];
    }
    let mut rests = line.match_indices(' ').map(|(at, _)| &line[at + 1..]);
    rests.find(|rest| starts_with_stamp(rest)).unwrap_or(line)
}

fn is_time_stamp(word: &str) -> bool {
    word.split_once('.').is_some_and(|(_, fraction)| fraction.len() >= 6)
}

fn by_separator<'a>(line: &'a str, separator: u8, fields: &mut Vec<&'a str>) -> Option<Line<'a>> {
    fields.clear();
    let mut start = 0;
    for end in memchr::memchr_iter(separator, line.as_bytes()).chain([line.len()]) {
        fields.push(line[start..end].trim_ascii());
        start = end + 1;
    }
    let timed = number(fields[0]).and_then(|time| from_fields(Some(time), &fields[1..], separator));
    match timed {
        Some(Line::Count(count)) => Some(Line::Count(count)),
        _ => from_fields(None, fields, separator).or(timed),
    }
}

/// The fields are an optional scope and its number of CPUs; the value, unit and event; an optional
/// cgroup and variance; and the counter's running time and percentage. perf quotes none of them.
fn from_fields<'a>(time: Option<f64>, mut fields: &[&'a str], separator: u8) -> Option<Line<'a>> {
    let is_value = |field: &&str| field.is_empty() || looks_numeric(field);
    let (mut scope, mut cpus) = ("", None);
    if !is_value(fields.first()?) {
        (scope, fields) = (fields[0], &fields[1..]);
        // A number of CPUs is followed by a value, or by empty fields for a derived metric.
        let is_value = |next: &&str| {
            looks_numeric(next) || fields.iter().skip(1).take(3).all(|each| each.is_empty())
        };
        if is_integer(fields.first()?) && fields.get(1).is_some_and(is_value) {
            (cpus, fields) = (Some(fields[0]), &fields[1..]);
        }
    }
    let [value, unit, rest @ ..] = fields else { return None };
    if value.is_empty() && unit.is_empty() && rest.first()?.is_empty() {
        return Some(Line::NoCount);
    }
    let is_name = |field: &str| !field.is_empty() && !looks_numeric(field);
    let value = value_of(value).filter(|_| {
        (unit.is_empty() || is_name(unit)) && rest.first().is_some_and(|each| is_name(each))
    })?;
    let is_share = |field: &str| looks_numeric(field) && !is_integer(field);
    let end = rest.windows(2).position(|pair| is_integer(pair[0]) && is_share(pair[1]))?;
    let mut words = &rest[..end];
    words = words.split_last().filter(|(last, _)| last.ends_with('%')).map_or(words, |each| each.1);
    // A raw event's terms lie between two slashes, and may hold the separator.
    let mut event = Cow::Borrowed(*words.first()?);
    while let [_, next, ..] = words
        && event.matches('/').count() % 2 == 1
    {
        event.to_mut().push(separator.into());
        event.to_mut().push_str(next);
        words = &words[1..];
    }
    let is_cpu = |scope: &str| {
        let rest = scope.strip_prefix("CPU").or(scope.strip_prefix(['S', 'N']));
        rest.is_some_and(|rest| rest.starts_with(|each: char| each.is_ascii_digit()))
    };
    let is_thread = !scope.is_empty() && !is_cpu(scope);
    let event = in_cgroup(event, words.get(1).unwrap_or(&""));
    Some(unless_idle(cpus, Count { time, scope, is_thread, event, value }))
}

/// Some versions of perf leave quotes or braces unbalanced, and write decimal commas, so a JSON
/// parser would refuse their files.
fn from_json(line: &str) -> Option<Line<'_>> {
    let (mut time, mut value, mut event, mut cpus) = (None, None, None, None);
    let (mut scope, mut cgroup, mut is_thread, mut is_complete) = ("", "", false, false);
    let mut pieces = line.split('"').skip(1);
    while let (Some(key), Some(after)) = (pieces.next(), pieces.next()) {
        let mut text = after.trim_matches([' ', ':', ',', '}']);
        if text.is_empty() {
            text = pieces.next()?;
            pieces.next();
        }
        match key {
            "interval" => time = Some(number(text)?),
            "counter-value" => value = Some(text),
            "event" => event = Some(text),
            "cgroup" => cgroup = text,
            "aggregate-number" | "counters" => cpus = Some(text),
            "pcnt-running" => is_complete = true,
            _ if SCOPES.contains(&key) => (scope, is_thread) = (text, key == "thread"),
            _ => (),
        }
    }
    if !(is_complete || line.ends_with('}')) {
        return None;
    }
    let (Some(event), Some(value)) = (event, value) else { return Some(Line::NoCount) };
    let (event, value) = (in_cgroup(event.into(), cgroup), value_of(value)?);
    Some(unless_idle(cpus, Count { time, scope, is_thread, event, value }))
}

/// perf lists a socket-wide event for every core, but with 0 CPUs for all cores except one.
fn unless_idle<'a>(cpus: Option<&str>, count: Count<'a>) -> Line<'a> {
    if cpus == Some("0") { Line::NoCount } else { Line::Count(count) }
}

fn in_cgroup<'a>(event: Cow<'a, str>, cgroup: &str) -> Cow<'a, str> {
    if cgroup.is_empty() { event } else { format!("{event}@{cgroup}").into() }
}

fn is_integer(field: &str) -> bool {
    !field.is_empty() && field.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether the field looks like a value, which is faster to check than to parse it.
fn looks_numeric(field: &str) -> bool {
    let is_numeric = |byte| matches!(byte, b'0'..=b'9' | b'.' | b',' | b'-');
    !field.is_empty() && (field.bytes().all(is_numeric) || MISSING.contains(&field))
}

fn value_of(field: &str) -> Option<f64> {
    match field.as_bytes().first()? {
        b'<' => MISSING.contains(&field).then_some(f64::NAN),
        b'0'..=b'9' | b'-' => number(field).or_else(|| number(&field.replacen(',', ".", 1))),
        _ => None,
    }
}
