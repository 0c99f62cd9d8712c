//! The exact recall of a search through layers.

use super::Layering;
use crate::Result;
use crate::order::Buckets;
use crate::runtime::buffer;

/// A smaller chance of missing a point changes no digit of the recall.
const NEGLIGIBLE_CHANCE: f64 = 1e-18;

/// The first layer that holds a front point, as positions in the search, and its copies there.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Window {
    start: u32,
    end: u32,
    copies: u32,
}

/// Where one search meets the points of the front.
pub struct Finds {
    /// The distinct windows in order, each with the number of front points in the earlier ones.
    windows: Vec<(Window, usize)>,
    points: usize,
    /// The search is sure to meet only failed designs in this many simulations.
    pub leading_failures: usize,
}

impl Finds {
    /// `front` has a bucket of designs for each distinct front point. The designs numbered below
    /// `working` did not fail.
    pub fn new(
        front: &Buckets,
        working: usize,
        layering: &Layering,
        layers: &Buckets,
    ) -> Result<Self> {
        let points = front.starts.len() - 1;
        let mut all = buffer::collect((0..points).map(|point| {
            let of_copies =
                front.get(point).iter().map(|&design| layering.numbers[design as usize]);
            let first = of_copies.clone().min().unwrap_or(0);
            let span = layers.span(first as usize);
            let copies = of_copies.filter(|&layer| layer == first).count() as u32;
            Window { start: span.start as u32, end: span.end as u32, copies }
        }))?;
        all.sort_unstable();
        let (mut windows, mut earlier) = (Vec::new(), 0);
        for equal in all.chunk_by(Window::eq) {
            buffer::push(&mut windows, (equal[0], earlier))?;
            earlier += equal.len();
        }
        let first_working = layers.items.iter().position(|&design| (design as usize) < working);
        let later =
            layers.starts.partition_point(|&start| start as usize <= first_working.unwrap_or(0));
        Ok(Self { windows, points, leading_failures: layers.starts[later - 1] as usize })
    }

    /// Returns the end of the layer in which the last front point is found.
    pub fn complete_at(&self) -> usize {
        self.windows.last().map_or(0, |(window, _)| window.end as usize)
    }

    pub fn recall(&self, budget: usize) -> f64 {
        let earlier = |index: usize| self.windows.get(index).map_or(self.points, |each| each.1);
        let passed = self.windows.partition_point(|(window, _)| window.end as usize <= budget);
        let mut found = earlier(passed) as f64;
        for (index, (window, _)) in self.windows.iter().enumerate().skip(passed) {
            if window.start as usize >= budget {
                break;
            }
            found += (earlier(index + 1) - earlier(index)) as f64 * window.chance_within(budget);
        }
        found / self.points as f64
    }
}

impl Window {
    /// Returns the hypergeometric chance that the part of the layer within `budget` holds a copy.
    fn chance_within(self, budget: usize) -> f64 {
        let (size, drawn) = (self.end - self.start, budget as u32 - self.start);
        // The chance is symmetric in the two counts, so the loop runs over the smaller.
        let (fewer, more) = (drawn.min(self.copies), f64::from(drawn.max(self.copies)));
        let (mut found, mut missed) = (0.0, 1.0);
        for left in (size - fewer + 1..=size).rev().map(f64::from) {
            found += missed * more / left;
            missed *= (left - more) / left;
            if missed < NEGLIGIBLE_CHANCE {
                return 1.0;
            }
        }
        found.min(1.0)
    }
}
