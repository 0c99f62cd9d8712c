//! Where one column's values lie, and which of its rows stand apart from the rest.

use std::ops::Range;

use crate::Result;
use crate::order::{Column, Sorted, argsort};
use crate::regression::design::Design;
use crate::regression::tiles::Tiles;
use crate::runtime::sum::sums;
use crate::runtime::{Context, buffer};

/// A gap is an empty stretch this wide, as a share of the range of all that lies inside it.
const GAP: f64 = 0.5;
/// One row in this many may lie in a gap.
const ROWS_PER_STRAGGLER: usize = 1000;
/// The outer fence is a whole range beyond the last but one row in this many, gap or no gap.
const ROWS_PER_EXTREME: usize = 50;
/// The share of the rows with one value that makes the others a band.
const AT_REST: f64 = 0.55;
/// Values that must differ from the edge for a range to count.
const SUPPORT: usize = 10;
/// In interquartile ranges: how far beyond its quartile a tail starts, and how far from the median
/// a value can be without much leverage.
const TAIL: f64 = 2.0;
const NEAR: f64 = 4.0;
/// The most distinct values of a setting, as opposed to a measurement.
const SETTINGS: usize = 16;

/// Rows that stand apart in one column.
pub struct Band {
    pub rows: Vec<u32>,
    /// If not, it is only a fat tail.
    pub beyond_gap: bool,
    /// Whether it is a mode of running rather than a measurement gone wrong: a few repeated values
    /// in a column of few, as a frequency has, or the rows in which a resting counter is active.
    pub is_setting: bool,
}

pub struct Profile {
    pub median: f64,
    /// The standard deviation of the values that are beyond no gap.
    pub inner_spread: f64,
    /// The outer fences, and the mean and standard deviation of the values clamped to them.
    pub fences: (f64, f64),
    pub mean: f64,
    pub spread: f64,
    pub near: f64,
    /// The three quartiles, each with the share of the values that are no greater.
    pub quartiles: [(f64, f64); 3],
    pub bands: Vec<Band>,
    /// Rows that repeat one reading far more often than the readings next to it occur.
    pub piles: Vec<Vec<u32>>,
}

impl Profile {
    pub fn new(cx: &Context, design: &Design, variable: usize) -> Result<Self> {
        let len = design.samples();
        let values = cx.build(len, |rows, values| design.read(cx, variable, rows.start, values))?;
        let sorted = argsort(cx, &Column::from_floats(&values))?;
        let at = |position: usize| values[sorted.order[position] as usize];
        let up = Side { len, at: &at };
        let down = Side { len, at: &|position| -at(len - 1 - position) };

        // Each side measures its gaps from the other's inner edge, once that is known.
        let (quartiles, median) = ((at(len / 4), at(len - 1 - len / 4)), at(len / 2));
        let low_edge = -down.edge(&down.breaks(-quartiles.1));
        let highs = up.breaks(low_edge);
        let high_edge = up.edge(&highs);
        let lows = down.breaks(-high_edge);
        let fences = (-down.fence(-high_edge), up.fence(low_edge));

        let inside = len - lows.first().unwrap_or(&len)..*highs.first().unwrap_or(&len);
        let (few, reach) = (repeats(&sorted, inside), TAIL * (quartiles.1 - quartiles.0));
        let mirror = |(at, gap): (Range<usize>, bool)| (len - at.end..len - at.start, gap);
        let band = |(positions, beyond_gap): (Range<usize>, bool)| {
            let rows = buffer::copy(&sorted.order[positions.clone()])?;
            Ok(Band { rows, beyond_gap, is_setting: few && repeats(&sorted, positions) })
        };
        let low_bands = down.bands(&lows, reach).into_iter().map(mirror);
        let mut bands: Vec<_> = up
            .bands(&highs, reach)
            .into_iter()
            .chain(low_bands)
            .map(band)
            .collect::<Result<_>>()?;

        // Where a counter is mostly at rest, the other rows have no gap to lie beyond.
        let at_rest = len - down.first_above(-median)..up.first_above(median);
        if variable < design.features() && at_rest.len() as f64 > AT_REST * len as f64 {
            for active in
                [0..at_rest.start, at_rest.end..len].into_iter().filter(|at| !at.is_empty())
            {
                let rows = buffer::copy(&sorted.order[active])?;
                bands.push(Band { rows, beyond_gap: true, is_setting: true });
            }
        }

        let inner = (-down.last_inside(&lows), up.last_inside(&highs));
        let clamped = (at(0).max(fences.0), at(len - 1).min(fences.1));
        let (mean, spread) = moments(cx, &values, median, clamped, true)?;
        let inner_spread =
            if inner == clamped { spread } else { moments(cx, &values, median, inner, false)?.1 };
        Ok(Self {
            median,
            inner_spread,
            fences,
            mean,
            spread,
            near: NEAR * (quartiles.1 - quartiles.0),
            quartiles: [quartiles.0, median, quartiles.1]
                .map(|each| (each, up.first_above(each) as f64 / len as f64)),
            bands,
            piles: if variable == design.features() { piles(&sorted)? } else { Vec::new() },
        })
    }
}

/// A column's values in rising order, or their negatives in rising order.
struct Side<'a> {
    len: usize,
    at: &'a dyn Fn(usize) -> f64,
}

impl Side<'_> {
    /// The last position before the extremes.
    fn top(&self) -> usize {
        self.len - 1 - (self.len / ROWS_PER_EXTREME).max(1)
    }

    /// Whether enough values up to `last` differ from the edge to show a range. A counter that is
    /// mostly 0 has none, and a row or two just above 0 could not judge the rest.
    fn is_spread(&self, last: usize, far_edge: f64) -> bool {
        (self.at)(last.saturating_sub((self.len / 10).min(SUPPORT))) > far_edge
    }

    fn fence(&self, far_edge: f64) -> f64 {
        let top = (self.at)(self.top());
        if self.is_spread(self.top(), far_edge) { top + (top - far_edge) } else { f64::INFINITY }
    }

    /// The first position beyond each gap, and beyond the fence. Three fifths are never beyond.
    fn breaks(&self, far_edge: f64) -> Vec<usize> {
        let (stragglers, mut breaks) = (self.len / ROWS_PER_STRAGGLER, Vec::new());
        let mut last = self.len - 1 - 2 * self.len / 5;
        loop {
            let range = ((self.at)(last) - far_edge).max(0.0);
            let next = self.first_above((self.at)(last) + GAP * range);
            if next == self.len {
                break;
            }
            let allowed = if last < self.top() { stragglers } else { 0 };
            if next <= last + 1 + allowed && self.is_spread(last, far_edge) {
                breaks.push(next);
                last = next;
            } else {
                // Later gaps start further out, so none can start before this.
                last = (last + 1).max(next.saturating_sub(1 + stragglers));
            }
        }
        breaks.extend(Some(self.first_above(self.fence(far_edge))).filter(|&at| at < self.len));
        breaks.sort_unstable();
        breaks.dedup();
        breaks
    }

    fn last_inside(&self, breaks: &[usize]) -> f64 {
        (self.at)(breaks.first().unwrap_or(&self.len) - 1)
    }

    fn edge(&self, breaks: &[usize]) -> f64 {
        self.last_inside(breaks).min((self.at)(self.top()))
    }

    /// Ranges of positions, each with whether it lies beyond a gap.
    fn bands(&self, breaks: &[usize], reach: f64) -> Vec<(Range<usize>, bool)> {
        let ends = breaks.iter().skip(1).chain([&self.len]);
        let mut bands: Vec<_> = breaks.iter().zip(ends).map(|(&a, &b)| (a..b, true)).collect();
        let tail = self.first_above((self.at)(self.len - 1 - self.len / 4) + reach);
        let inside = breaks.first().unwrap_or(&self.len).saturating_sub(tail);
        if reach > 0.0 && inside > self.len / ROWS_PER_EXTREME {
            bands.push((tail..self.len, false));
        }
        bands
    }

    fn first_above(&self, value: f64) -> usize {
        let (mut low, mut high) = (0, self.len);
        while low < high {
            let middle = low + (high - low) / 2;
            (low, high) =
                if (self.at)(middle) > value { (low, middle) } else { (middle + 1, high) };
        }
        low
    }
}

/// The mean and standard deviation of the values within `bounds`, and with `clamp` of the rest too.
fn moments(
    cx: &Context,
    values: &[f64],
    median: f64,
    (low, high): (f64, f64),
    clamp: bool,
) -> Result<(f64, f64)> {
    // In units of the range no square underflows.
    let range = (high - low).max(1e-290);
    let scale = 1.0 / range;
    let [count, sum, squares] = sums(
        cx,
        values.len(),
        #[inline(always)]
        |rows, [counts, deviations, squares]| {
            let terms = counts.iter_mut().zip(deviations).zip(squares);
            for (((count, deviation), square), &value) in terms.zip(&values[rows]) {
                let bounded = value.clamp(low, high);
                *count = f64::from(clamp | (bounded == value));
                *deviation = (bounded - median) * scale * *count;
                *square = *deviation * *deviation;
            }
        },
    )?;
    let mean = sum / count;
    Ok((median + mean * range, (squares / count - mean * mean).max(0.0).sqrt() * range))
}

/// Whether the values at these positions are few, and repeat each about three times or more.
fn repeats(sorted: &Sorted, positions: Range<usize>) -> bool {
    let most = SETTINGS.min(positions.len() / 3);
    let distinct = |starts: &[u32]| starts.chunk_by(|a, b| a == b).take(most + 1).count();
    sorted.starts.get(positions).is_some_and(|starts| distinct(starts) <= most)
}

fn piles(sorted: &Sorted) -> Result<Vec<Vec<u32>>> {
    let (len, lens) = (sorted.order.len(), sorted.runs().map(<[u32]>::len));
    let neighbours = [0].into_iter().chain(lens.clone()).zip(lens.skip(1).chain([0]));
    let is_pile = |&(rows, (before, after)): &(&[u32], (usize, usize))| {
        rows.len() >= (len / 100).max(4).max(3 * before.max(after)) && 2 * rows.len() < len
    };
    sorted.runs().zip(neighbours).filter(is_pile).map(|(rows, _)| buffer::copy(rows)).collect()
}
