//! Sums, for each row, the weights of the earlier rows that it is discordant with.
//!
//! The rows are points whose coordinates are ranks. We cut the plane into strips along each axis,
//! which leaves three kinds of pair:
//! - Pairs that share no strip depend only on their cells, so a contingency table counts them.
//! - Pairs in one strip of `x` are the same problem on fewer rows.
//! - So are the other pairs in one strip of `y`, once each `x` is replaced by its strip. That `x`
//!   has few values, so it is never cut again.
//!
//! The time is O(n log² n), but the logarithms have a base of up to 128.

mod leaf;
mod point;
mod table;

use fearless_simd::dispatch;

use self::leaf::Leaf;
pub use self::point::{One, Point, Weight};
pub use self::table::{Grid, MAX_SIDE, discordant_with_cells};
use crate::Result;
use crate::order::Distribution;
use crate::runtime::batch::two_stages;
use crate::runtime::{Context, buffer};

/// The unused points between two strips, which keep the strips from sharing cache sets.
const GAP: usize = 16;

/// What a coordinate holds: each number under the count of points once, or this many values.
#[derive(Clone, Copy)]
enum Axis {
    Permutation,
    Few(usize),
}

/// The coordinates must be the cells of `grid` or, without one, two permutations.
pub fn discordant_with_earlier<W: Weight>(
    cx: &Context,
    points: &[Point<W>],
    grid: Option<Grid>,
) -> Result<Vec<W::Sum>> {
    let mut sums = cx.zeroed(points.len())?;
    match grid {
        Some(grid) => table::sum_earlier(cx, points, grid, &mut sums)?,
        None if points.iter().all(|point| point.x == point.y) => {}
        None if points.iter().all(|point| (point.x + point.y) as usize == points.len() - 1) => {
            for row in 1..points.len() {
                sums[row] = sums[row - 1] + points[row - 1].weight.lane().into();
            }
        }
        None if points.len() <= leaf::MAX_LEAF => {
            sum_leaves(cx, [(points, &mut sums[..])].into_iter(), Axis::Permutation);
        }
        None => descend(cx, points, Axis::Permutation, &mut sums)?,
    }
    Ok(sums)
}

/// `y` must be a permutation.
fn descend<W: Weight>(
    cx: &Context,
    points: &[Point<W>],
    x_axis: Axis,
    sums: &mut [W::Sum],
) -> Result<()> {
    let shift = strip_shift::<W>(points.len());
    let (count, low_bits) = (points.len().div_ceil(1 << shift), (1 << shift) - 1);
    let (height, x_shift) = match x_axis {
        Axis::Permutation => (count, shift),
        Axis::Few(values) => (values, 0),
    };
    table::sum_earlier(
        cx,
        points,
        Grid { sides: [height, count], shifts: [x_shift, shift] },
        sums,
    )?;
    let mut strips = Strips::new(cx, points, shift)?;
    if let Axis::Permutation = x_axis {
        let within = move |point: &Point<W>| Point { x: point.x & low_bits, ..*point };
        strips.add(cx, move |point| (point.x >> shift) as usize, within, x_axis, sums)?;
    }
    let within =
        move |point: &Point<W>| Point { x: point.x >> x_shift, y: point.y & low_bits, ..*point };
    strips.add(cx, move |point| (point.y >> shift) as usize, within, Axis::Few(height), sums)
}

/// Returns the binary logarithm of a strip's length, which gives all levels about as many strips.
fn strip_shift<W: Weight>(len: usize) -> u32 {
    let bits = len.next_power_of_two().ilog2().max(W::LEAF_BITS + 2);
    let levels = (bits - W::LEAF_BITS - 1).div_ceil(W::STRIP_BITS);
    bits - (bits - W::LEAF_BITS).div_ceil(levels).min(W::STRIP_BITS)
}

/// A node's points, with room to deal them into strips.
struct Strips<'a, W: Weight> {
    points: &'a [Point<W>],
    shift: u32,
    dealt: Vec<Point<W>>,
    sums: Vec<W::Sum>,
}

impl<'a, W: Weight> Strips<'a, W> {
    fn new(cx: &Context, points: &'a [Point<W>], shift: u32) -> Result<Self> {
        let room = points.len() + (points.len() >> shift) * GAP;
        Ok(Self { points, shift, dealt: cx.zeroed(room)?, sums: cx.zeroed(room)? })
    }

    /// Adds the pairs within each strip to `sums`. `within` gives a point's coordinates there.
    fn add(
        &mut self,
        cx: &Context,
        strip_of: impl Fn(&Point<W>) -> usize + Copy + Sync,
        within: impl Fn(&Point<W>) -> Point<W> + Copy + Sync,
        x_axis: Axis,
        sums: &mut [W::Sum],
    ) -> Result<()> {
        let (len, strip_len) = (self.points.len(), 1 << self.shift);
        let distribution = Distribution::new(cx, self.points, len.div_ceil(strip_len), strip_of)?;
        distribution
            .scatter(cx, strips(&mut self.dealt, strip_len), move |_, point| within(point))?;
        let each = strips(&mut self.dealt, strip_len).zip(strips(&mut self.sums, strip_len));
        if self.shift <= W::LEAF_BITS + 1 {
            sum_leaves(cx, each.map(|(points, sums)| (&*points, sums)), x_axis);
        } else {
            cx.map_mut(&mut Vec::from_iter(each), len, |(points, sums)| {
                if let Axis::Permutation = x_axis {
                    rank_y(cx, points, len)?;
                }
                descend(cx, points, x_axis, sums)
            })?;
        }
        distribution.gather(cx, strips(&mut self.sums, strip_len), sums, |sum, more| sum + more)
    }
}

fn strips<T>(items: &mut [T], strip_len: usize) -> impl Iterator<Item = &mut [T]> {
    items.chunks_mut(strip_len + GAP).map(move |strip| {
        let len = strip.len().min(strip_len);
        &mut strip[..len]
    })
}

/// Replaces the points' `y`, which are distinct and under `limit`, by their ranks.
fn rank_y<W>(cx: &Context, points: &mut [Point<W>], limit: usize) -> Result<()> {
    // Each word has a bit for 32 values in its low half, and the count of lower values above that.
    let mut words = buffer::zeroed::<u64>(limit.div_ceil(32))?;
    dispatch!(cx.level(), _ => {
        let words = &mut words[..];
        two_stages(points, |_, point| point.y, |y| words[y as usize / 32] |= 1 << (y % 32));
        let mut lower = 0;
        for word in &mut *words {
            (*word, lower) = (*word | lower << 32, lower + u64::from(word.count_ones()));
        }
        for Point { y, .. } in points {
            let word = words[*y as usize / 32];
            *y = (word >> 32) as u32 + (word as u32 & !(u32::MAX << (*y % 32))).count_ones();
        }
    });
    Ok(())
}

/// A leaf's parent has at most 2¹⁵ points, so its `y` needs no new ranks.
fn sum_leaves<'a, W: Weight + 'a>(
    cx: &Context,
    leaves: impl Iterator<Item = (&'a [Point<W>], &'a mut [W::Sum])>,
    x_axis: Axis,
) {
    // Ties in `x` are broken by `y`, so that they are never discordant.
    let (shift, mask) = if let Axis::Few(_) = x_axis { (8, u32::MAX) } else { (0, 0) };
    let keys = move |point: &Point<W>| [point.x << shift | point.y & mask, point.y];
    dispatch!(cx.level(), simd => {
        let mut leaf = Leaf::new();
        for (points, sums) in leaves {
            let found = leaf.discordant(simd, points, keys);
            sums.iter_mut().zip(found).for_each(|(sum, &found)| *sum = found.into());
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{contexts, permutations};

    fn check<W: Weight<Sum: Into<f64>>>(
        [x, y]: [&[u32]; 2],
        grid: Option<Grid>,
        weight: impl Fn(usize) -> W,
    ) {
        let point = |row: usize| Point { x: x[row], y: y[row], weight: weight(row) };
        let points = Vec::from_iter((0..x.len()).map(point));
        let discordant = |row: usize| -> f64 {
            let sign = |values: &[u32], other: usize| values[other].cmp(&values[row]) as i8;
            let others = (0..row).filter(|&other| sign(x, other) * sign(y, other) < 0);
            others.map(|other| W::Sum::from(weight(other).lane()).into()).sum()
        };
        let sample = (0..x.len()).rev().step_by(x.len() * x.len() / 8_000_000 + 1);
        let expected = Vec::from_iter(sample.map(|row| (row, discordant(row))));
        for cx in contexts() {
            let sums = discordant_with_earlier(&cx, &points, grid).unwrap();
            assert!(expected.iter().all(|&(row, sum)| sums[row].into() == sum), "{}", x.len());
        }
    }

    fn check_counts_and_weights(coordinates: [&[u32]; 2], grid: Option<Grid>) {
        check(coordinates, grid, |_| One);
        check(coordinates, grid, |row| (row % 7) as f64);
    }

    #[test]
    fn permutations_match_a_sum_over_all_pairs() {
        for len in [0, 1, 2, 17, 256, 257, 512, 2049, 5000, 32_768, 32_769, 70_000] {
            let orders = permutations(len);
            for (x, y) in [(0, 1), (1, 2), (3, 2), (3, 0), (2, 2)] {
                check_counts_and_weights([&orders[x], &orders[y]], None);
            }
        }
    }

    #[test]
    fn few_values_match_a_sum_over_all_pairs() {
        let mut rng = fastrand::Rng::with_seed(0);
        for (len, sides) in [(9, [1, 2]), (3001, [128, 17]), (3001, [3, 128]), (70_001, [128; 2])] {
            let [x, y] = sides.map(|side| Vec::from_iter((0..len).map(|_| rng.u32(..side as u32))));
            check_counts_and_weights([&x, &y], Some(Grid { sides, shifts: [0; 2] }));
        }
    }
}
