//! Rules out the last three choices of a subset in bulk, from a Gram matrix.
//!
//! With the target `t` explained so far, `S` explains more than `need` of it just when the block
//! `S` of `G - t tᵀ / need` has a negative determinant. That takes a few products for eight subsets.
//! A Gram matrix loses digits, so a subset is ruled out only by a clear margin, and whatever is
//! left is measured on the triangle.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::node::Node;
use crate::Result;
use crate::linalg::Matrix;
use crate::linalg::lanes::{LANES, splat};
use crate::regression::triangle::DEPENDENT_SQUARE;
use crate::runtime::Context;

pub const MOST_SCREENED: usize = 3;
/// Far more than rounding can do to a determinant of unit columns.
const MARGIN: f64 = 1e-12;

/// Keeps those of `lasts` that might get under `bar`, with `count - 1` of the candidates before.
pub fn screen(
    cx: &Context,
    node: &Node,
    count: usize,
    bar: f64,
    lasts: &mut Vec<usize>,
) -> Result<()> {
    if lasts.is_empty() {
        return Ok(());
    }
    if count == 1 {
        let (squares, doubt) = (node.squares_with_each(cx)?, MARGIN * node.as_it_stands().squares);
        lasts.retain(|&last| squares[last] < bar + doubt);
        return Ok(());
    }
    let Some((slack, margin)) = slack(cx, node, bar)? else { return Ok(()) };
    let diagonal = Matrix::from_fn(1, node.len(), |_, at| slack[at][at])?;
    let mut rest = Matrix::zeros(1, node.len())?;
    let mut outcome = Ok(());
    lasts.retain(|&last| {
        outcome = cx.poll();
        outcome.is_ok()
            && margin
                >= dispatch!(cx.level(), simd => {
                    least_determinant(simd, &slack, &diagonal, &mut rest, last, count)
                })
    });
    outcome
}

/// The lower triangle of `G - t tᵀ / need`, and the margin for its determinants. None if one
/// candidate alone may be enough.
fn slack(cx: &Context, node: &Node, bar: f64) -> Result<Option<(Matrix, f64)>> {
    let (mut gram, target) = (node.triangle.gram(cx)?, node.len());
    let (whole, need) = (gram[target][target], gram[target][target] - bar);
    if need <= MARGIN * whole {
        return Ok(None);
    }
    // A candidate that depends on the chosen ones passes for one that is unlike any other.
    let scale = |square: f64| if square > DEPENDENT_SQUARE { 1.0 / square.sqrt() } else { 0.0 };
    let scales: Vec<_> = (0..target).map(|at| scale(gram[at][at])).collect();
    let margin = MARGIN * whole / need;
    let pulls: Vec<_> =
        gram[target].iter().zip(&scales).map(|(t, s)| t * s / need.sqrt()).collect();
    for (row, (&scale, &pull)) in scales.iter().zip(&pulls).enumerate() {
        for ((entry, other_scale), other_pull) in
            gram[row][..row].iter_mut().zip(&scales).zip(&pulls)
        {
            *entry = *entry * scale * other_scale - pull * other_pull;
        }
        gram[row][row] = 1.0 - pull * pull;
    }
    Ok((0..target).all(|at| gram[at][at] > margin).then_some((gram, margin)))
}

/// Over the blocks of `count` candidates that end in `last`. `rest` is spare.
#[inline(always)]
fn least_determinant<S: Simd>(
    simd: S,
    slack: &Matrix,
    diagonal: &Matrix,
    rest: &mut Matrix,
    last: usize,
    count: usize,
) -> f64 {
    let (row, pivot) = (&slack.blocks(last)[..last.div_ceil(LANES)], slack[last][last]);
    let inverse = 1.0 / pivot;
    for ((rest, diagonal), entry) in rest.blocks_mut(0).iter_mut().zip(diagonal.blocks(0)).zip(row)
    {
        rest.set(diagonal.get(simd) - entry.get(simd) * entry.get(simd) * inverse);
    }
    if count == 2 {
        return pivot * rest[0][..last].iter().copied().fold(f64::INFINITY, f64::min);
    }
    let (lanes, none) = (f64x8::from_fn(simd, |lane| lane as f64), splat(simd, f64::INFINITY));
    let mut least = none;
    for (block, (entries, rests)) in row.iter().zip(rest.blocks(0)).enumerate() {
        let (entries, rests) = (entries.get(simd) * inverse, rests.get(simd));
        let firsts = lanes + (block * LANES) as f64;
        let middles = slack[last][..last].iter().zip(&rest[0]).enumerate();
        for (middle, (&entry, &rest)) in middles.skip(block * LANES + 1) {
            let between = slack.blocks(middle)[block].get(simd) - entries * entry;
            let determinants = rests * rest - between * between;
            least = least.min(firsts.simd_lt(middle as f64).select(determinants, none));
        }
    }
    pivot * least.as_slice().iter().copied().fold(f64::INFINITY, f64::min)
}
