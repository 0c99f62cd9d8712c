//! Adds samples to the triangular factor of a QR decomposition.
//!
//! The simple algorithm makes one Householder reflection for each variable, and applies it to each
//! later variable in turn. Here a reflection is applied to four variables at once. With many
//! variables, a panel of four reflections is also applied in one pass over the later ones.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::lanes::{LaneBlock, dot, splat, total};
use super::matrix::{Matrix, SIDE, square_side};
use super::products::{combine, dots};
use crate::Result;
use crate::runtime::Context;

/// A variable with a smaller sum of squares holds only rounding error, and is skipped.
const NEGLIGIBLE_SQUARE: f64 = 1e-290;
/// Panels pay off while more than this many variables remain.
const FEW_VARIABLES: usize = 32;

/// Updates the upper triangular `root` to include the tile's samples. It overwrites the tile.
pub fn absorb(cx: &Context, root: &mut Matrix, tile: &mut Matrix) -> Result<()> {
    let (variables, mut first) = (root.rows(), 0);
    while variables - first > FEW_VARIABLES {
        cx.poll()?;
        dispatch!(cx.level(), simd => absorb_panel(simd, root, tile, first));
        first += SIDE;
    }
    dispatch!(cx.level(), simd => for variable in first..variables {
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

/// Absorbs `SIDE` variables in one pass over the later ones. It takes their dot products with all
/// the reflectors first, and then corrects those by the reflectors' products with each other.
#[simd]
fn absorb_panel<S: Simd>(simd: S, root: &mut Matrix, tile: &mut Matrix, first: usize) {
    let (len, end, mut reflections) = (tile.stride(), first + SIDE, [(0.0, 0.0); SIDE]);
    for (at, reflection) in reflections.iter_mut().enumerate() {
        *reflection = reflect(simd, root, tile, first + at, end);
    }
    if reflections.iter().all(|&(_, scale)| scale == 0.0) {
        return;
    }
    let (done, rest) = tile.split_mut(end);
    let (panel, later) = (&done[first * len..], &mut rest[..(root.rows() - end) * len]);
    let reflectors = square_side(panel, len, 0, len);
    let overlaps = dots(simd, reflectors, reflectors);
    for (start, group) in (end..).step_by(SIDE).zip(later.chunks_mut(SIDE * len)) {
        let mut steps = dots(simd, square_side(group, len, 0, len), reflectors);
        for (at, (head, scale)) in reflections.into_iter().enumerate() {
            for (steps, entry) in steps.iter_mut().zip(&mut root[first + at][start..]) {
                let earlier = steps[..at].iter().zip(&overlaps[at]);
                let product = earlier.fold(steps[at], |sum, (step, overlap)| sum + step * overlap);
                steps[at] = -(product + head * *entry) * scale;
                *entry += steps[at] * head;
            }
        }
        let steps = steps.each_ref().map(|steps| &steps[..]);
        if group.len() == SIDE * len {
            combine(simd, panel, steps, group);
        } else {
            for (row, own) in group.chunks_mut(len).zip(steps) {
                combine(simd, panel, [own], row);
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
