//! Adds up perf's counts over CPUs and threads, into a row for each interval or untimed run.

use std::collections::{HashMap, HashSet};
use std::iter::{repeat, repeat_n};
use std::mem::take;

use super::TRUNCATED;
use super::count::{Count, Reading};
use crate::Result;
use crate::logs::table::MAX_REPEATS;
use crate::logs::{Table, damaged};
use crate::runtime::buffer;

pub const DURATION: &str = "duration";
/// The starts of the names that the PMUs of a hybrid CPU's core types have.
const CORE_TYPES: [&str; 3] = ["cpu_", "armv", "apple_"];

pub struct Rows<'a, 't> {
    /// The number of the line that is being read.
    pub line: usize,
    table: &'t mut Table,
    /// The latest counts that share a time stamp or have none, and the times in their footer.
    block: Vec<Count<'a>>,
    footer: Vec<(&'static str, f64)>,
    /// Whether the log marks where each run starts.
    is_delimited: bool,
    series: Vec<Series<'a>>,
    series_of: HashMap<(&'a str, usize), usize>,
    run: Run,
}

/// One event's counts in one scope.
struct Series<'a> {
    first: Count<'a>,
    column: usize,
    /// The last row that had a count, numbered from 1.
    row: usize,
}

/// The intervals of one run, which are the table's last rows. `--append` puts several in a file.
#[derive(Default)]
struct Run {
    time: Option<f64>,
    /// For each row and column, how many CPUs' counts were added up.
    addends: Vec<Vec<u32>>,
    /// For each column, how many CPUs have had a count.
    cpus: Vec<u32>,
    /// The sum and the number of all counts.
    total: (f64, f64),
}

impl<'a, 't> Rows<'a, 't> {
    pub fn new(table: &'t mut Table) -> Self {
        let (block, footer, series, series_of, run) = Default::default();
        Self { line: 0, table, block, footer, is_delimited: false, series, series_of, run }
    }

    pub fn add(&mut self, count: &Count<'a>) -> Result<()> {
        if self.block.last().is_some_and(|last| last.time != count.time) || !self.footer.is_empty()
        {
            self.write_block()?;
        }
        if count.scope.has_no_cpus { Ok(()) } else { buffer::push(&mut self.block, *count) }
    }

    pub fn is_first_interval(&self, count: &Count) -> bool {
        self.run.time.is_none() && self.block.iter().all(|earlier| earlier.time == count.time)
    }

    pub fn add_seconds(&mut self, name: &'static str, seconds: f64) -> Result<()> {
        buffer::push(&mut self.footer, (name, seconds))
    }

    pub fn start_block(&mut self) -> Result<()> {
        self.write_block()?;
        self.is_delimited = true;
        Ok(())
    }

    pub fn finish(&mut self) -> Result<()> {
        self.write_block()?;
        self.end_run()
    }

    fn write_block(&mut self) -> Result<()> {
        let (mut block, footer) = (take(&mut self.block), take(&mut self.footer));
        if let Some(time) = block.first().and_then(|count| count.time) {
            if self.run.time.is_some_and(|last| time < last) {
                self.end_run()?;
            }
            let duration = rounded(time - self.run.time.replace(time).unwrap_or(0.0), 1e9);
            self.write_row(&[("time", time), (DURATION, duration)], &block)?;
        } else if !(block.is_empty() && footer.is_empty()) {
            let mut rest = &block[..];
            loop {
                let counts;
                (counts, rest) =
                    rest.split_at(if self.is_delimited { rest.len() } else { run_length(rest) });
                if !self.is_summary(counts)? {
                    self.end_run()?;
                    self.write_row(&footer, counts)?;
                    self.end_run()?;
                }
                if rest.is_empty() {
                    break;
                }
            }
        }
        block.clear();
        self.block = block;
        Ok(())
    }

    /// `--summary` repeats the intervals' counts. Most formats do not label it, but it has their
    /// total, unless perf had to scale them or some intervals were lost.
    fn is_summary(&mut self, counts: &[Count]) -> Result<bool> {
        let (total, rounding) = (self.run.total.0, 0.01 * self.run.total.1);
        Ok(self.run.time.is_some()
            && (counts.iter().any(|count| count.is_summary || count.is_multiplexed)
                || (sum(counts) - total).abs() <= rounding + 1e-9 * total
                || self.lacks_start()?))
    }

    fn write_row(&mut self, seconds: &[(&str, f64)], counts: &[Count<'a>]) -> Result<()> {
        self.table.start_row()?;
        seconds.iter().try_for_each(|&(name, value)| self.table.push(name, value))?;
        let (row, mut addends, mut next) = (self.table.rows(), Vec::new(), 0);
        let busy = busy_core_types(counts);
        for count in counts {
            // Each interval lists its counts in the same order, so there is seldom need to search.
            let is_next = |series: &Series| series.row != row && are_alike(&series.first, count);
            if !self.series.get(next).is_some_and(is_next) {
                next = self.find_series(count)?;
            }
            let Series { column, row: latest, .. } = &mut self.series[next];
            // perf leaves out the threads and its own timers when they have counted nothing.
            if !count.scope.is_thread && !count.event.ends_with("_time") {
                *entry_at(&mut addends, *column)? += 1;
                let is_new = *latest < row - self.run.addends.len();
                *entry_at(&mut self.run.cpus, *column)? += u32::from(is_new);
            }
            let (value, so_far) = (value(count, &busy), self.table.get(row - 1, *column));
            self.table.set(row - 1, *column, so_far.map_or(value, |sum| rounded(sum + value, 1e6)));
            (*latest, next) = (row, next + 1);
        }
        self.run.total = (self.run.total.0 + sum(counts), self.run.total.1 + counts.len() as f64);
        buffer::push(&mut self.run.addends, addends)
    }

    fn find_series(&mut self, count: &Count<'a>) -> Result<usize> {
        let Count { event, cgroup, unit, scope, .. } = *count;
        let name = [event, if cgroup.is_empty() { "" } else { "@" }, cgroup, "\n", unit, "\n"];
        // An event that is in two groups is listed twice, and must not be added to itself.
        let column = self.table.free_column(&name.concat(), |table, column| {
            let known = self.series_of.get(&(scope.name, column));
            known.is_none_or(|&at| self.series[at].row != table.rows())
        })?;
        let at = *self.series_of.entry((scope.name, column)).or_insert(self.series.len());
        if at == self.series.len() {
            buffer::push(&mut self.series, Series { first: *count, column, row: 0 })?;
        }
        Ok(at)
    }

    /// If the start of the log was cut off, the first time stamp exceeds its interval's length. We
    /// detect that from the second interval, unless that is the last one, which may be short.
    fn lacks_start(&mut self) -> Result<bool> {
        if self.run.addends.len() < 3 {
            return Ok(false);
        }
        let first = self.table.rows() - self.run.addends.len();
        let column = self.table.column(DURATION)?;
        Ok(self.table.get(first, column) > self.table.get(first + 1, column).map(|each| 1.5 * each))
    }

    /// Blanks what the run does not tell: a lost start's duration, and a sum that lacks some CPU.
    fn end_run(&mut self) -> Result<()> {
        let first = self.table.rows() - self.run.addends.len();
        if self.lacks_start()? {
            let column = self.table.column(DURATION)?;
            self.table.set(first, column, f64::NAN);
        }
        let Run { addends, cpus, .. } = take(&mut self.run);
        if let [.., earlier, last] = &addends[..]
            && earlier.iter().zip(last.iter().chain(repeat(&0))).any(|(was, is)| is < was)
        {
            return damaged(self.line, TRUNCATED);
        }
        for (row, addends) in (first..).zip(&addends) {
            for (column, (&found, &cpus)) in addends.iter().zip(&cpus).enumerate() {
                if (1..cpus).contains(&found) {
                    self.table.set(row, column, f64::NAN);
                }
            }
        }
        Ok(())
    }
}

fn are_alike(a: &Count, b: &Count) -> bool {
    (a.scope.name, a.event, a.unit, a.cgroup) == (b.scope.name, b.event, b.unit, b.cgroup)
}

/// Returns how many counts the first of several unmarked runs has. Its first event may come again
/// within it, in another group. That starts a new run only if all the events so far come again, or
/// if the counter was enabled for another length of time.
fn run_length(counts: &[Count]) -> usize {
    let starts_run = |&at: &usize| {
        let (first, again) = (&counts[0], &counts[at]);
        let repeats = |next: &[Count]| next.iter().zip(counts).all(|(a, b)| are_alike(a, b));
        counts.get(at..2 * at).is_some_and(repeats)
            || !(first.is_multiplexed || again.is_multiplexed)
                && (first.run_time - again.run_time).abs() > 0.01 * first.run_time
    };
    let again = (1..counts.len()).filter(|&at| are_alike(&counts[0], &counts[at]));
    again.take(MAX_REPEATS).find(starts_run).unwrap_or(counts.len())
}

/// A counter that was never enabled, as for a sleeping thread, missed nothing. Nor did one on a
/// core type where no counter ran, if the task was counted on another type instead.
fn value(count: &Count, busy: &HashSet<(&str, &str)>) -> f64 {
    let is_busy = |core_type| busy.contains(&(count.scope.name, core_type));
    match count.reading {
        Reading::Counted(value) => value,
        Reading::NotCounted if !count.is_multiplexed && count.run_time == 0.0 => 0.0,
        Reading::NotCounted if core_type(count).is_some_and(|own| !is_busy(own)) && is_busy("") => {
            0.0
        }
        _ => f64::NAN,
    }
}

fn core_type<'a>(count: &Count<'a>) -> Option<&'a str> {
    let (pmu, _) = count.event.split_once('/')?;
    CORE_TYPES.iter().any(|start| pmu.starts_with(start)).then_some(pmu)
}

/// Returns each scope with each core type that counted in it, and with "" if any did.
fn busy_core_types<'a>(counts: &[Count<'a>]) -> HashSet<(&'a str, &'a str)> {
    let is_needed = counts.iter().any(|c| c.reading == Reading::NotCounted && c.is_multiplexed);
    let counted = counts.iter().filter(|c| is_needed && matches!(c.reading, Reading::Counted(_)));
    let busy = counted.filter_map(|count| Some((count.scope.name, core_type(count)?)));
    busy.flat_map(|(scope, core_type)| [(scope, core_type), (scope, "")]).collect()
}

fn sum(counts: &[Count]) -> f64 {
    counts.iter().map(|c| if let Reading::Counted(value) = c.reading { value } else { 0.0 }).sum()
}

/// Rounds to a multiple of `1 / scale`, so that a sum has no more decimals than perf writes.
fn rounded(value: f64, scale: f64) -> f64 {
    if value * scale < 1e15 && value >= 0.0 {
        ((value * scale + 0.5) as i64) as f64 / scale
    } else {
        value
    }
}

/// Returns the item at `index`, extending the list with zeros if needed.
fn entry_at(items: &mut Vec<u32>, index: usize) -> Result<&mut u32> {
    if index >= items.len() {
        buffer::extend(items, repeat_n(0, index + 1 - items.len()))?;
    }
    Ok(&mut items[index])
}
