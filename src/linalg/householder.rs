//! Adds samples to the triangular factor of a QR decomposition.
//!
//! The simple algorithm makes one Householder reflection for each variable, and applies it to each
//! later variable in turn. Here a reflection is applied to four variables at once. With many
//! variables, a panel of four reflections is also applied in one pass over the later ones. Those
//! take a band of panels while they are in cache, and threads share them.

use std::ops::Range;

use fearless_simd::{dispatch, f64x4, prelude::*};
use fearless_simd_macros::simd;

use super::lanes::{LaneBlock, dot, splat, total};
use super::matrix::{BAND, Matrix, SIDE, square_side};
use super::products::{PRODUCTS_PER_ROW, combine, dots};
use crate::Result;
use crate::runtime::{Context, buffer};

/// A variable with a smaller sum of squares holds only rounding error, and is skipped.
const NEGLIGIBLE_SQUARE: f64 = 1e-290;
/// Panels pay off while more than this many variables remain.
const FEW_VARIABLES: usize = 32;

/// Updates the upper triangular `root` to include the tile's samples. It overwrites the tile.
pub fn absorb(cx: &Context, root: &mut Matrix, tile: &mut Matrix) -> Result<()> {
    let variables = root.rows();
    let in_panels = variables.saturating_sub(FEW_VARIABLES).next_multiple_of(SIDE);
    for first in (0..in_panels).step_by(BAND) {
        absorb_band(cx, root, tile, first..in_panels.min(first + BAND))?;
    }
    dispatch!(cx.level(), simd => for variable in in_panels..variables {
        reflect(simd, root, tile, variable, variables);
    });
    Ok(())
}

/// Absorbs one variable and reflects the later ones up to `end`. Returns the `head` and `scale`.
#[inline(always)]
fn reflect<S: Simd>(
    simd: S,
    root: &mut Matrix,
    tile: &mut Matrix,
    variable: usize,
    end: usize,
) -> (f64, f64) {
    let len = tile.stride();
    let (done, rest) = tile.split_mut(variable + 1);
    let reflector = &done[variable * len..];
    let square = dot(simd, reflector, reflector);
    if square < NEGLIGIBLE_SQUARE {
        return (0.0, 0.0);
    }
    let (diagonal, row) = root[variable][variable..end].split_first_mut().expect("square");
    let norm = (*diagonal * *diagonal + square).sqrt().copysign(*diagonal);
    let head = *diagonal + norm;
    *diagonal = -norm;
    let reflection = Reflection { reflector, head, scale: 1.0 / (head * norm) };
    let (groups, singles) = row.as_chunks_mut::<SIDE>();
    let (grouped, rest) = rest.split_at_mut(groups.len() * SIDE * len);
    for (heads, variables) in groups.iter_mut().zip(grouped.chunks_mut(SIDE * len)) {
        reflection.apply(simd, heads, variables);
    }
    for (head, variable) in singles.iter_mut().zip(rest.chunks_mut(len)) {
        reflection.apply(simd, std::array::from_mut(head), variable);
    }
    (head, reflection.scale)
}

/// Absorbs the variables of `band`, and then reflects all the later ones.
fn absorb_band(
    cx: &Context,
    root: &mut Matrix,
    tile: &mut Matrix,
    band: Range<usize>,
) -> Result<()> {
    let (len, variables, mut panels) = (tile.stride(), root.rows(), Vec::new());
    let work = 2 * band.len() * (variables - band.end) * tile.columns() / PRODUCTS_PER_ROW;
    for first in band.clone().step_by(SIDE) {
        let end = first + SIDE;
        let Some(panel) = dispatch!(cx.level(), simd => Panel::new(simd, root, tile, first)) else {
            continue;
        };
        let (done, rest) = tile.split_mut(end);
        let mut later = Later::new(end, &mut rest[..(band.end - end) * len]);
        dispatch!(cx.level(), simd => reflect_later(simd, &[panel], done, len, root, &mut later));
        later.write_back(&[panel], len, root);
        panels.push(panel);
    }
    let (done, rest) = tile.split_mut(band.end);
    let runs = rest[..(variables - band.end) * len].chunks_mut(BAND * len).enumerate();
    let mut runs = buffer::collect(runs.map(|(at, run)| Later::new(band.end + at * BAND, run)))?;
    cx.map_mut(&mut runs, work, |later| {
        dispatch!(cx.level(), simd => reflect_later(simd, &panels, done, len, root, later));
        Ok(())
    })?;
    runs.iter().for_each(|later| later.write_back(&panels, len, root));
    Ok(())
}

/// The reflections of `SIDE` variables, whose rows of the tile are the reflectors.
#[derive(Clone, Copy)]
struct Panel {
    first: usize,
    /// The `head` and `scale` of each.
    reflections: [(f64, f64); SIDE],
    /// The reflectors' products with each other.
    overlaps: [[f64; SIDE]; SIDE],
}

impl Panel {
    /// Absorbs the variables from `first` on. Returns `None` if all were skipped.
    #[inline(always)]
    fn new<S: Simd>(simd: S, root: &mut Matrix, tile: &mut Matrix, first: usize) -> Option<Self> {
        let mut reflections = [(0.0, 0.0); SIDE];
        for (at, reflection) in reflections.iter_mut().enumerate() {
            *reflection = reflect(simd, root, tile, first + at, first + SIDE);
        }
        if reflections.iter().all(|&(_, scale)| scale == 0.0) {
            return None;
        }
        let reflectors = square_side(tile.all_blocks(), tile.stride(), first, tile.stride());
        Some(Self { first, reflections, overlaps: dots(simd, reflectors, reflectors) })
    }
}

/// The tile's rows for up to `BAND` variables from `first` on, which one thread reflects.
struct Later<'a> {
    first: usize,
    rows: &'a mut [LaneBlock],
    /// Their new entries in the root, for each reflection of each panel.
    entries: [[[f64; BAND]; SIDE]; BAND / SIDE],
}

impl<'a> Later<'a> {
    fn new(first: usize, rows: &'a mut [LaneBlock]) -> Self {
        Self { first, rows, entries: [[[0.0; BAND]; SIDE]; BAND / SIDE] }
    }

    fn write_back(&self, panels: &[Panel], len: usize, root: &mut Matrix) {
        let count = self.rows.len() / len;
        for (panel, entries) in panels.iter().zip(&self.entries) {
            for (row, entries) in (panel.first..).zip(entries) {
                root[row][self.first..][..count].copy_from_slice(&entries[..count]);
            }
        }
    }
}

/// Takes the dot products with all of a panel's reflectors first, and then corrects those by the
/// overlaps. `done` holds the tile's earlier rows, of `len` blocks each.
#[simd]
fn reflect_later<S: Simd>(
    simd: S,
    panels: &[Panel],
    done: &[LaneBlock],
    len: usize,
    root: &Matrix,
    later: &mut Later,
) {
    let count = later.rows.len() / len;
    for (panel, entries) in panels.iter().zip(&mut later.entries) {
        for (row, entries) in (panel.first..).zip(entries) {
            entries[..count].copy_from_slice(&root[row][later.first..][..count]);
        }
    }
    for (number, group) in later.rows.chunks_mut(SIDE * len).enumerate() {
        for (panel, entries) in panels.iter().zip(&mut later.entries) {
            let reflectors = &done[panel.first * len..][..SIDE * len];
            let sides = (square_side(reflectors, len, 0, len), square_side(group, len, 0, len));
            let (products, mut steps) =
                (dots(simd, sides.0, sides.1), [f64x4::splat(simd, 0.0); SIDE]);
            for (at, (head, scale)) in panel.reflections.into_iter().enumerate() {
                let mut product = f64x4::load_array_ref(simd, &products[at]);
                for (&step, &overlap) in steps[..at].iter().zip(&panel.overlaps[at]) {
                    product += step * overlap;
                }
                let own = &mut entries[at].as_chunks_mut().0[number];
                let entry = f64x4::load_array_ref(simd, own);
                steps[at] = -(product + entry * head) * scale;
                (entry + steps[at] * head).store_array(own);
            }
            // The sums of one row at a time fit in the registers.
            for (at, row) in group.chunks_mut(len).enumerate() {
                combine(simd, reflectors, [&steps.map(|steps| steps[at])], row);
            }
        }
    }
}

/// The matrix `I - scale · v vᵀ`, where `v` is `head` followed by `reflector`.
struct Reflection<'a> {
    reflector: &'a [LaneBlock],
    head: f64,
    scale: f64,
}

impl Reflection<'_> {
    #[inline(always)]
    fn apply<S: Simd, const N: usize>(
        &self,
        simd: S,
        heads: &mut [f64; N],
        rest: &mut [LaneBlock],
    ) {
        let len = self.reflector.len();
        let mut chunks = rest.chunks_exact_mut(len);
        let mut variables: [&mut [LaneBlock]; N] =
            std::array::from_fn(|_| &mut chunks.next().expect("a row for each head")[..len]);
        let mut sums = [splat(simd, 0.0); N];
        for (block, reflector) in self.reflector.iter().enumerate() {
            for (sum, variable) in sums.iter_mut().zip(&variables) {
                *sum += reflector.get(simd) * variable[block].get(simd);
            }
        }
        for (sum, head) in sums.iter_mut().zip(heads) {
            let step = (total(*sum) + self.head * *head) * self.scale;
            *head -= step * self.head;
            *sum = splat(simd, step);
        }
        for (block, reflector) in self.reflector.iter().enumerate() {
            let reflector = reflector.get(simd);
            for (&step, variable) in sums.iter().zip(&mut variables) {
                let reflected = variable[block].get(simd) - reflector * step;
                variable[block].set(reflected);
            }
        }
    }
}
