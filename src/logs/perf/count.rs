//! One count of perf, and the parts of its line that several formats share.

pub const NOT_COUNTED: &str = "<not counted>";
pub const NOT_SUPPORTED: &str = "<not supported>";
/// The longest name of a kernel thread, with its id and padding, has fewer bytes than this.
const MAX_THREAD: usize = 96;
/// An aligned line's number of CPUs ends within this many bytes, and a value does not.
const MAX_CPUS_END: usize = 27;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Reading {
    Counted(f64),
    NotCounted,
    #[default]
    NotSupported,
}

#[derive(Clone, Copy, Default)]
pub struct Count<'a> {
    /// The time stamp. There is none without `-I`, or in the summary that follows the intervals.
    pub time: Option<f64>,
    pub is_summary: bool,
    pub scope: Scope<'a>,
    pub event: &'a str,
    pub cgroup: &'a str,
    pub unit: &'a str,
    pub reading: Reading,
    /// The nanoseconds for which the counter ran, or 0 if the format does not say.
    pub run_time: f64,
    /// Whether the counter ran for only a part of the time that it was enabled.
    pub is_multiplexed: bool,
}

/// A CPU, core, socket or thread. The name is empty for a count over all of them.
#[derive(Clone, Copy, Default)]
pub struct Scope<'a> {
    pub name: &'a str,
    pub is_thread: bool,
    /// perf lists a socket-wide event for every core, but with 0 CPUs for all cores except one.
    pub has_no_cpus: bool,
}

impl Count<'_> {
    /// Converts a clock to milliseconds. Some versions of perf give it no unit, and of those the
    /// older count milliseconds and the newer nanoseconds.
    pub fn with_clock_unit(mut self, are_nanoseconds: impl Fn(f64) -> bool) -> Self {
        let event = self.event.strip_prefix("software/").unwrap_or(self.event);
        let is_clock = event.starts_with("task-clock") || event.starts_with("cpu-clock");
        if is_clock && matches!(self.unit, "" | "ns") {
            if let Reading::Counted(value) = &mut self.reading
                && (self.unit == "ns" || are_nanoseconds(*value))
            {
                *value /= 1e6;
            }
            self.unit = "msec";
        }
        self
    }

    /// A clock counts its own run time, so their ratio is either near 1 or near a million.
    pub fn with_clock_unit_by_run_time(self) -> Self {
        self.with_clock_unit(|value| 1e3 * value > self.run_time && self.run_time > 0.0)
    }
}

/// Splits `text` after its leading digits.
pub fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().position(|byte| !byte.is_ascii_digit()).unwrap_or(text.len()))
}

/// Parses a number without thousands separators, whichever its decimal mark.
pub fn decimal(text: &str) -> Option<f64> {
    let number = crate::logs::number;
    number(text).or_else(|| number(&text.replacen(',', ".", 1)))
}

/// Splits off the words that stand for a missing value.
pub fn split_missing(text: &str) -> Option<(Reading, &str)> {
    let not_counted = text.strip_prefix(NOT_COUNTED).map(|rest| (Reading::NotCounted, rest));
    not_counted.or_else(|| Some((Reading::NotSupported, text.strip_prefix(NOT_SUPPORTED)?)))
}

pub fn is_name(text: &str) -> bool {
    !text.starts_with('<') && text.bytes().any(|byte| byte.is_ascii_alphabetic())
}

/// Finds a time stamp, which has a point and nine decimals in any locale, and returns it with the
/// rest of the line. The program's unfinished output may precede it. The time is None if some of
/// its digits could be the program's.
pub fn split_stamp<'a>(line: &'a str, separator: &str) -> Option<(Option<f64>, &'a str)> {
    memchr::memchr_iter(b'.', line.as_bytes()).find_map(|point| {
        let (fraction, rest) = split_digits(&line[point + 1..]);
        let rest = rest.strip_prefix(separator).filter(|_| fraction.len() == 9)?;
        let before = line[..point].trim_end_matches(|each: char| each.is_ascii_digit());
        (before.len() < point).then_some(())?;
        let is_padded = before.ends_with(' ') && point - before.trim_ascii_end().len() >= 6;
        let is_apart = is_padded || !before.contains(char::is_alphanumeric);
        let time = line[before.len()..point + 10].parse().ok().filter(|_| is_apart);
        Some((time, rest))
    })
}

/// Returns what `read` makes of the text after the scope. perf quotes nothing, and a thread's name
/// may hold any character, so each place where a scope could end is tried.
pub fn after_scope<'a, T>(
    text: &'a str,
    separator: &str,
    is_aligned: bool,
    read: impl Fn(Scope<'a>, &'a str) -> Option<T>,
) -> Option<T> {
    let after_cpu = || {
        let (name, rest) = text.split_at(cpu_length(text)?);
        let (scope, rest) = (Scope { name, ..Scope::default() }, rest.strip_prefix(separator)?);
        let (cpus, later) = split_digits(if is_aligned { rest.trim_ascii_start() } else { rest });
        let is_placed = !is_aligned || text.len() - later.len() <= MAX_CPUS_END;
        match later.strip_prefix(separator) {
            // An event with the term `percore` names its core without a number of CPUs.
            Some(later) if !name.starts_with("CPU") && !cpus.is_empty() && is_placed => {
                let found = read(Scope { has_no_cpus: cpus == "0", ..scope }, later);
                found.or_else(|| read(scope, (!is_aligned).then_some(rest)?))
            }
            _ => read(scope, rest),
        }
    };
    let after_thread = || {
        let start = &text.as_bytes()[..text.len().min(MAX_THREAD)];
        memchr::memchr_iter(b'-', start).find_map(|dash| {
            let (id, rest) = split_digits(&text[dash + 1..]);
            let name = &text[..dash + 1 + id.len()];
            let rest = rest.strip_prefix(separator).filter(|_| !id.is_empty())?;
            read(Scope { name, is_thread: true, has_no_cpus: false }, rest)
        })
    };
    read(Scope::default(), text).or_else(after_cpu).or_else(after_thread)
}

/// Returns the length of a leading name such as `CPU3`, `N1` or `S0-D0-L3-ID1`.
pub fn cpu_length(text: &str) -> Option<usize> {
    let mut rest = Some(text).filter(|text| text.starts_with(['C', 'S', 'N']))?;
    loop {
        // A die or socket that the kernel does not know has the number -1.
        let number = rest.trim_start_matches(|each: char| each.is_ascii_uppercase());
        let (digits, later) = number.strip_prefix("-1").map_or(split_digits(number), |r| ("1", r));
        match later.as_bytes() {
            _ if digits.is_empty() => return None,
            [b'-', b'A'..=b'Z', ..] => rest = &later[1..],
            _ => return Some(text.len() - later.len()),
        }
    }
}
