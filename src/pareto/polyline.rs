//! Finds the nearest segment of a short front in two objectives, for many query points.
//!
//! The simple algorithm tries every segment. But a front falls from left to right, so as a query
//! moves right or down, its nearest point never moves back along the front. The nearest segment of
//! any query in a cell of a grid thus lies between those of the cell's top left and bottom right
//! corners, and only those few are tried.

use std::array::from_fn;

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::nearest::{BATCH, LeastCosts};
use super::shapes::{Segment, Shape};
use crate::linalg::lanes::{LANES, LaneBlock, splat};
use crate::runtime::Context;

/// With fewer segments, trying them all is faster.
const MIN_SEGMENTS: usize = 24;
/// With more segments, a cell has so many that a tree is faster.
const MAX_SEGMENTS: usize = 1024;
const MIN_QUERIES: usize = 4096;
const MAX_SIDE: usize = 256;
/// Rounding cannot tell distances apart that differ by less, so all such segments count as nearest.
const ROUNDING: f64 = 1e-14;

/// Cuts 0 to 1 into cells that are even below `knee`, and grow with the value above it.
#[derive(Clone, Copy)]
struct Axis {
    knee: f64,
    shift: u32,
}

impl Axis {
    fn new(knee: f64, side: usize) -> Self {
        let knee = knee.max(ROUNDING);
        let span = (1.0 + knee).to_bits() - knee.to_bits();
        Self { knee, shift: (span / side as u64).ilog2() + 1 }
    }

    #[inline(always)]
    fn cell(self, value: f64) -> usize {
        (((value + self.knee).to_bits() - self.knee.to_bits()) >> self.shift) as usize
    }

    fn edge(self, cell: usize) -> f64 {
        f64::from_bits(self.knee.to_bits() + ((cell as u64) << self.shift)) - self.knee
    }
}

pub struct Polyline {
    /// For each segment, the fields of it and of the next few, padded with those of the last.
    windows: Vec<[LaneBlock; Segment::FIELDS]>,
    axes: [Axis; 2],
    /// The first and the last of the nearest segments, for each corner of the grid.
    nearest: Vec<[u16; 2]>,
    corners_per_line: usize,
}

impl Polyline {
    /// Returns None unless a grid pays. The segments must be in order, and all points in 0 to 1.
    pub fn new(cx: &Context, segments: &[[f64; Segment::FIELDS]], queries: usize) -> Option<Self> {
        let (last, side) = (segments.len() - 1, (queries.isqrt() / 4).min(MAX_SIDE));
        if queries < MIN_QUERIES || !(MIN_SEGMENTS..MAX_SEGMENTS).contains(&last) {
            return None;
        }
        let window = |first: usize| {
            from_fn(|field| LaneBlock(from_fn(|lane| segments[last.min(first + lane)][field])))
        };
        let axes = [0, 1].map(|axis| Axis::new(segments[last / 2][axis], side));
        let [lines, corners_per_line] = axes.map(|axis| axis.cell(1.0) + 2);
        let mut this = Self {
            windows: (0..=last).map(window).collect(),
            axes,
            nearest: Vec::new(),
            corners_per_line,
        };
        let mut costs = [0.0; MAX_SEGMENTS + LANES];
        dispatch!(cx.level(), simd => for corner in 0..lines * corners_per_line {
            let (x, y) = (corner / corners_per_line, corner % corners_per_line);
            // The same rule bounds each corner by its neighbours to the left and below.
            let first = if x > 0 { this.nearest[corner - corners_per_line][0].into() } else { 0 };
            let last = if y > 0 { this.nearest[corner - 1][1].into() } else { last };
            let (first, last) = (first.min(last), first.max(last));
            for at in (first..=last).step_by(LANES) {
                let found = this.costs(simd, [axes[0].edge(x), axes[1].edge(y)], at);
                found.store_slice(&mut costs[at..at + LANES]);
            }
            let least = costs[first..=last].iter().copied().fold(f64::INFINITY, f64::min);
            let is_near = |&at: &usize| costs[at] <= (least.sqrt() + ROUNDING).powi(2);
            let ends = [(first..=last).find(is_near), (first..=last).rfind(is_near)];
            this.nearest.push(ends.map(|end| end.unwrap_or(first) as u16));
        });
        Some(this)
    }

    #[inline(always)]
    fn costs<S: Simd>(&self, simd: S, query: [f64; 2], first: usize) -> f64x8<S> {
        let window = &self.windows[first];
        Segment.cost(
            #[inline(always)]
            |axis: usize| splat(simd, query[axis]),
            #[inline(always)]
            |field: usize| window[field].get(simd),
        )
    }
}

impl LeastCosts for Polyline {
    #[inline(always)]
    fn least_costs<S: Simd>(
        &self,
        simd: S,
        queries: &[[f64; BATCH]],
        _: impl Fn(usize) -> bool,
    ) -> [f64; BATCH] {
        // Short loops let the CPU overlap the queries, which each make a long chain of steps.
        let (mut corners, mut least) = ([0; BATCH], [splat(simd, 0.0); BATCH]);
        let ([x_axis, y_axis], [xs, ys]) = (self.axes, [&queries[0], &queries[1]]);
        for query in 0..BATCH {
            corners[query] =
                x_axis.cell(xs[query]) * self.corners_per_line + y_axis.cell(ys[query]);
        }
        let mut ranges = [[0; 2]; BATCH];
        for (range, corner) in ranges.iter_mut().zip(corners) {
            *range = [self.nearest[corner + 1][0], self.nearest[corner + self.corners_per_line][1]];
        }
        for query in 0..BATCH {
            let ([mut first, last], point) =
                (ranges[query].map(usize::from), [xs[query], ys[query]]);
            least[query] = self.costs(simd, point, first);
            while first + LANES <= last {
                first += LANES;
                least[query] = least[query].min(self.costs(simd, point, first));
            }
        }
        let mut costs = [0.0; BATCH];
        for (cost, least) in costs.iter_mut().zip(&least) {
            *cost = least.reduce_min();
        }
        costs
    }
}
