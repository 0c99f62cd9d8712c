//! Finds discordant pairs in linear time, when both coordinates have few values.
//!
//! The simple algorithm keeps a contingency table of the rows so far, and sums two of its quadrants
//! around each new row. For speed, we sum the quadrants of all cells once for each batch of rows,
//! and compare the rows within a batch directly. Each segment of rows starts a table of its own, so
//! that counts fit in 16 bits and segments run in parallel.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::leaf::{Leaf, MAX_LEAF};
use super::point::{Amount, Point, Weight};
use crate::Result;
use crate::runtime::batch::two_stages;
use crate::runtime::{Context, buffer};

/// The most values that either coordinate may have.
pub const MAX_SIDE: usize = 128;
/// The counts of this many rows fit in an `i16`.
const SEGMENT: usize = (1 << 15) - MAX_LEAF;

/// The cells of a table. A point's cell is its coordinates without their low bits.
#[derive(Clone, Copy)]
pub struct Grid {
    pub sides: [usize; 2],
    pub shifts: [u32; 2],
}

impl Grid {
    #[inline(always)]
    fn place<W>(self, point: &Point<W>) -> [u32; 2] {
        [point.x >> self.shifts[0], point.y >> self.shifts[1]]
    }

    #[inline(always)]
    pub fn cell<W>(self, point: &Point<W>) -> usize {
        let [x, y] = self.place(point);
        x as usize * self.sides[1] + y as usize
    }

    pub fn cells(self) -> usize {
        self.sides[0] * self.sides[1]
    }
}

/// Given the weight in each cell of a table, returns the weight that is discordant with each cell.
pub fn discordant_with_cells<T: Amount>(cells: &[T], width: usize) -> Result<Vec<T>> {
    let mut sums: Vec<T> = buffer::zeroed(cells.len())?;
    // Turning the table by half a turn exchanges the two quadrants.
    let mut quadrant = vec![T::from(0); width];
    for (sums, cells) in sums.chunks_mut(width).zip(cells.chunks(width)) {
        add_line(sums.iter_mut().zip(cells).zip(&mut quadrant).rev());
    }
    quadrant.fill(T::from(0));
    for (sums, cells) in sums.chunks_mut(width).zip(cells.chunks(width)).rev() {
        add_line(sums.iter_mut().zip(cells).zip(&mut quadrant));
    }
    Ok(sums)
}

/// Adds each cell's quadrant to its sum, and extends that quadrant by the cells before it.
fn add_line<'a, T: Amount + 'a>(line: impl Iterator<Item = ((&'a mut T, &'a T), &'a mut T)>) {
    let mut before = T::from(0);
    for ((sum, &cell), quadrant) in line {
        (*sum, *quadrant, before) = (*sum + *quadrant, *quadrant + before, before + cell);
    }
}

/// Writes for each point the weight of the earlier points whose cells are discordant with its own.
pub fn sum_earlier<W: Weight>(
    cx: &Context,
    points: &[Point<W>],
    grid: Grid,
    sums: &mut [W::Sum],
) -> Result<()> {
    let len = points.len();
    let segment_of = |segment: usize| points.chunks(SEGMENT).nth(segment).unwrap_or_default();
    let mut earlier = cx.map(len.saturating_sub(1) / SEGMENT, len, |segment| {
        let mut cells: Vec<W::Sum> = buffer::zeroed(grid.cells())?;
        let slots = &mut cells[..];
        two_stages(
            segment_of(segment),
            |_, point| (grid.cell(point), point.weight),
            |(cell, weight)| slots[cell] = slots[cell] + weight.lane().into(),
        );
        discordant_with_cells(&cells, grid.sides[1])
    })?;
    for segment in 1..earlier.len() {
        let (done, rest) = earlier.split_at_mut(segment);
        rest[0].iter_mut().zip(&done[segment - 1]).for_each(|(sum, &more)| *sum = *sum + more);
    }
    cx.for_chunks(sums, SEGMENT, len, |segment, sums| {
        let points = segment_of(segment);
        dispatch!(cx.level(), simd => match grid.sides[1] {
            ..=32 => sum_within::<_, _, 32>(simd, points, grid, sums),
            33..=64 => sum_within::<_, _, 64>(simd, points, grid, sums),
            _ => sum_within::<_, _, MAX_SIDE>(simd, points, grid, sums),
        });
        if let Some(earlier) = earlier.get(segment.wrapping_sub(1)) {
            for (sum, point) in sums.iter_mut().zip(points) {
                *sum = *sum + earlier[grid.cell(point)];
            }
        }
    })
}

/// One line of a table, aligned so that no vector straddles two cache lines.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line<T, const WIDTH: usize>([T; WIDTH]);

/// `WIDTH` must be at least the grid's, and a constant so that the loops over a line are unrolled.
#[simd]
fn sum_within<S: Simd, W: Weight, const WIDTH: usize>(
    simd: S,
    points: &[Point<W>],
    grid: Grid,
    sums: &mut [W::Sum],
) {
    let (height, lanes, zero) = (grid.sides[0], W::Lanes::<S>::LEN, W::Lane::from(0));
    // Cell (a, b) of `lines` weighs the points with x = a and y ≤ b, and of `under` those with
    // x < a and y ≤ b.
    let mut tables = vec![Line([zero; WIDTH]); 2 * height + 1];
    let (lines, under) = tables.split_at_mut(height);
    let steps: [W::Lane; 2 * MAX_SIDE] = std::array::from_fn(|at| i16::from(at >= MAX_SIDE).into());
    // This length about balances the work on the table with that on the pairs within a batch.
    let batch = (2 * (height * WIDTH).isqrt()).next_multiple_of(2 * lanes).min(MAX_LEAF);
    let mut leaf = Leaf::new();
    for (points, sums) in points.chunks(batch).zip(sums.chunks_mut(batch)) {
        let within = leaf.discordant(
            simd,
            points,
            #[inline(always)]
            |point| {
                let [x, y] = grid.place(point);
                [x << 8 | y, y << 8 | x]
            },
        );
        let all = &under[height].0;
        for ((point, &within), sum) in points.iter().zip(within).zip(sums) {
            let [x, y] = grid.place(point).map(|code| code as usize);
            let (y, [Line(left), Line(up_to)]) = (y % WIDTH, &under[x..x + 2]) else {
                unreachable!()
            };
            let lower_right = if y > 0 { all[y - 1] - up_to[y - 1] } else { zero };
            *sum = (within + (left[WIDTH - 1] - left[y]) + lower_right).into();
        }
        // Each place is loaded a step early, so that the stores' addresses are known in time.
        let mut place = grid.place(&points[0]);
        for (point, next) in points.iter().zip(1..) {
            let (x, y) = (place[0] as usize, place[1] as usize % WIDTH);
            place = grid.place(points.get(next).unwrap_or(point));
            let (line, steps) = (&mut lines[x].0, &steps[MAX_SIDE - y..][..WIDTH]);
            for at in (0..WIDTH).step_by(lanes) {
                let more = W::Lanes::from_slice(simd, &steps[at..at + lanes]) * point.weight.lane();
                let cells = &mut line[at..at + lanes];
                (W::Lanes::from_slice(simd, cells) + more).store_slice(cells);
            }
        }
        let mut total = [W::Lanes::splat(simd, zero); MAX_SIDE / 4];
        for (Line(line), Line(under)) in lines.iter().zip(&mut under[1..]) {
            for vector in 0..WIDTH / lanes {
                total[vector] += W::Lanes::from_slice(simd, &line[vector * lanes..][..lanes]);
                total[vector].store_slice(&mut under[vector * lanes..][..lanes]);
            }
        }
    }
}
