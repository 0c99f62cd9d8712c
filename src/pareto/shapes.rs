//! The kinds of site that distances are measured to, and their bounding volumes (hulls).

use fearless_simd::{f64x8, prelude::*};

use crate::runtime::sum::mean;

/// Maps the index of a query's coordinate, or of a field of a site or hull, to a vector. The lanes
/// may hold several queries, or several sites or hulls.
pub trait Fields<S: Simd>: Fn(usize) -> f64x8<S> {}
impl<S: Simd, F: Fn(usize) -> f64x8<S>> Fields<S> for F {}

pub trait Shape: Copy + Sync {
    /// Whether consecutive sites are already close together, so the tree need not reorder them.
    const IS_PATH: bool = false;

    fn objectives(self) -> usize;

    /// The number of values that describe a site.
    #[inline(always)]
    fn fields(self) -> usize {
        self.objectives()
    }

    /// The number of values that describe a hull.
    #[inline(always)]
    fn hull_fields(self) -> usize {
        self.fields()
    }

    /// Writes the hull around a run of sites.
    fn enclose(self, sites: &[f64], hull: &mut [f64]);

    /// Measures the range from `low` to `high` in one objective, to choose which one to split.
    fn width(self, low: f64, high: f64) -> f64 {
        high - low
    }

    /// Returns the cost to minimise, which is the squared distance except for [`Shortfall`].
    fn cost<S: Simd>(self, query: impl Fields<S>, site: impl Fields<S>) -> f64x8<S>;

    /// Returns a lower bound on the cost of every site in the hull.
    fn hull_cost<S: Simd>(self, query: impl Fields<S>, hull: impl Fields<S>) -> f64x8<S>;
}

/// A point under Euclidean distance.
///
/// A front is a thin surface, and a box around a slanted piece of it is mostly empty. A distant
/// query would then be nearer to many boxes than to any point. So the hull has the piece's unit
/// normal, a box around the points' projections along that normal, and the range of their heights.
#[derive(Clone, Copy)]
pub struct Euclidean {
    pub objectives: usize,
}

impl Euclidean {
    /// A normal is fitted to about this many of a hull's points.
    const SAMPLE: usize = 64;

    /// Bounds the relative rounding error of a projection.
    #[inline(always)]
    fn rounding(self) -> f64 {
        4.0 * self.objectives as f64 * f64::EPSILON
    }

    /// Finds the direction in which the sites vary least, among those whose components add up to 1,
    /// by conjugate gradients. Any unit vector or 0 would give a valid hull.
    fn fit_normal(self, sites: &[f64], normal: &mut [f64]) {
        let count = self.objectives;
        let sample = sites.chunks_exact(count).step_by(sites.len() / count / Self::SAMPLE + 1);
        let mut centred = Vec::from_iter(sample.clone().flatten().copied());
        for objective in 0..count {
            let centre = mean(sample.clone().map(|site| site[objective]));
            centred[objective..].iter_mut().step_by(count).for_each(|value| *value -= centre);
        }
        // A small ridge keeps the solution finite if the sites lie exactly in a plane.
        let ridge = 1e-9 * dot(&centred, &centred);
        let (mut residual, mut step) = (vec![1.0; count], vec![1.0; count]);
        for _ in 0..count.min(8) {
            let mut scattered = Vec::from_iter(step.iter().map(|each| ridge * each));
            for site in centred.chunks_exact(count) {
                add_scaled(&mut scattered, dot(site, &step), site);
            }
            let before = dot(&residual, &residual);
            let length = before / dot(&step, &scattered);
            if !length.is_normal() {
                break;
            }
            add_scaled(normal, length, &step);
            add_scaled(&mut residual, -length, &scattered);
            let kept = dot(&residual, &residual) / before;
            step.iter_mut()
                .zip(&residual)
                .for_each(|(step, residual)| *step = residual + kept * *step);
        }
        let squares = dot(normal, normal);
        normal.iter_mut().for_each(|each| {
            *each = if squares.is_normal() { *each / squares.sqrt() } else { 0.0 }
        });
    }

    #[inline(always)]
    fn sum_of_squares<S: Simd>(self, gap: impl Fields<S>) -> f64x8<S> {
        let first = gap(0);
        let mut sum = first * first;
        for objective in 1..self.objectives {
            let gap = gap(objective);
            sum += gap * gap;
        }
        sum
    }
}

impl Shape for Euclidean {
    #[inline(always)]
    fn objectives(self) -> usize {
        self.objectives
    }

    #[inline(always)]
    fn hull_fields(self) -> usize {
        3 * self.objectives + 2
    }

    fn enclose(self, sites: &[f64], hull: &mut [f64]) {
        let (normal, ranges) = hull.split_at_mut(self.objectives);
        self.fit_normal(sites, normal);
        let ranges = ranges.as_chunks_mut().0;
        ranges.fill([f64::INFINITY, f64::NEG_INFINITY]);
        for site in sites.chunks_exact(self.objectives) {
            let height = dot(site, normal);
            let slack = self.rounding() * site.iter().map(|value| value.abs()).sum::<f64>();
            let projected = site.iter().zip(&*normal).map(|(value, share)| value - height * share);
            for ([low, high], value) in ranges.iter_mut().zip(projected.chain([height])) {
                (*low, *high) = (low.min(value - slack), high.max(value + slack));
            }
        }
    }

    #[inline(always)]
    fn cost<S: Simd>(self, query: impl Fields<S>, site: impl Fields<S>) -> f64x8<S> {
        self.sum_of_squares(
            #[inline(always)]
            |objective| query(objective) - site(objective),
        )
    }

    #[inline(always)]
    fn hull_cost<S: Simd>(self, query: impl Fields<S>, hull: impl Fields<S>) -> f64x8<S> {
        let count = self.objectives;
        let mut height = query(0) * hull(0);
        for objective in 1..count {
            height += query(objective) * hull(objective);
        }
        let rise = outside(height, hull(3 * count), hull(3 * count + 1));
        let across = self.sum_of_squares(
            #[inline(always)]
            |objective| {
                let (projected, range) =
                    (query(objective) - height * hull(objective), count + 2 * objective);
                outside(projected, hull(range), hull(range + 1))
            },
        );
        (rise * rise + across) * (1.0 - self.rounding())
    }
}

#[inline(always)]
fn outside<S: Simd>(value: f64x8<S>, low: f64x8<S>, high: f64x8<S>) -> f64x8<S> {
    value - value.max(low).min(high)
}

fn add_scaled(sums: &mut [f64], factor: f64, values: &[f64]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

fn dot(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(first, second)| first * second).sum()
}

/// A point whose cost is its largest relative excess over the query in any objective, or 0 if it is
/// nowhere worse. Its hull is the best value in each objective.
#[derive(Clone, Copy)]
pub struct Shortfall {
    pub objectives: usize,
}

impl Shape for Shortfall {
    #[inline(always)]
    fn objectives(self) -> usize {
        self.objectives
    }

    fn enclose(self, sites: &[f64], hull: &mut [f64]) {
        hull.fill(f64::INFINITY);
        for site in sites.chunks_exact(self.objectives) {
            hull.iter_mut().zip(site).for_each(|(low, &value)| *low = low.min(value));
        }
    }

    fn width(self, low: f64, high: f64) -> f64 {
        (high - low) / low.abs().max(high.abs()).max(f64::MIN_POSITIVE)
    }

    #[inline(always)]
    fn cost<S: Simd>(self, query: impl Fields<S>, site: impl Fields<S>) -> f64x8<S> {
        let mut most = query(0).abs() * 0.0;
        for objective in 0..self.objectives {
            let (gap, size) = (site(objective) - query(objective), query(objective).abs());
            most = gap.simd_gt(0.0).select(most.max(gap / size), most);
        }
        most
    }

    #[inline(always)]
    fn hull_cost<S: Simd>(self, query: impl Fields<S>, hull: impl Fields<S>) -> f64x8<S> {
        self.cost(query, hull)
    }
}

/// A line segment, stored as its start, the vector to its end, and that vector divided by its
/// squared length.
///
/// The hull of consecutive segments is their chord and their greatest distance from it. On a smooth
/// front that distance shrinks with the square of the chord's length, and a box only linearly.
#[derive(Clone, Copy)]
pub struct Segment;

impl Segment {
    pub const FIELDS: usize = 6;

    pub fn between(start: &[f64], end: &[f64]) -> [f64; Self::FIELDS] {
        let (across, up) = (end[0] - start[0], end[1] - start[1]);
        let inverse = 1.0 / (across * across + up * up);
        // A segment whose squared length underflows is treated as its start point.
        let inverse = if inverse.is_finite() { inverse } else { 0.0 };
        [start[0], start[1], across, up, across * inverse, up * inverse]
    }
}

impl Shape for Segment {
    const IS_PATH: bool = true;

    #[inline(always)]
    fn objectives(self) -> usize {
        2
    }

    #[inline(always)]
    fn fields(self) -> usize {
        Self::FIELDS
    }

    #[inline(always)]
    fn hull_fields(self) -> usize {
        Self::FIELDS + 1
    }

    fn enclose(self, sites: &[f64], hull: &mut [f64]) {
        let last = &sites[sites.len() - Self::FIELDS..];
        let chord = Self::between(sites, &[last[0] + last[2], last[1] + last[3]]);
        // A front is monotonic, so each vertex projects onto the chord and not past its ends.
        let area = |site: &[f64]| {
            ((site[0] - chord[0]) * chord[3] - (site[1] - chord[1]) * chord[2]).abs()
        };
        let largest = sites.chunks(Self::FIELDS).map(area).fold(0.0, f64::max);
        hull[..Self::FIELDS].copy_from_slice(&chord);
        hull[Self::FIELDS] = if largest > 0.0 { largest / chord[2].hypot(chord[3]) } else { 0.0 };
    }

    #[inline(always)]
    fn cost<S: Simd>(self, query: impl Fields<S>, site: impl Fields<S>) -> f64x8<S> {
        let (x, y) = (query(0) - site(0), query(1) - site(1));
        let along = (x * site(4) + y * site(5)).max(0.0).min(1.0);
        let (x, y) = (along * site(2) - x, along * site(3) - y);
        x * x + y * y
    }

    #[inline(always)]
    fn hull_cost<S: Simd>(self, query: impl Fields<S>, hull: impl Fields<S>) -> f64x8<S> {
        let stray = hull(Self::FIELDS);
        let gap = (self.cost(query, hull).sqrt() - stray).max(0.0);
        gap * gap
    }
}
