//! Rules out the last three choices of a subset in bulk.
//!
//! The simple way fits each triple. Instead, let `G` be the candidates' Gram matrix and `t` their
//! products with the target. A set explains more than `need` of the target exactly when its block
//! of `G - t tᵀ / need` has a negative determinant, and a few vector products give eight of those.
//! A Gram matrix loses digits, so only a clear margin rules a set out. The caller fits the rest.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::node::SearchNode;
use crate::Result;
use crate::linalg::Matrix;
use crate::linalg::lanes::{LANES, splat};
use crate::regression::triangle::DEPENDENT_SQUARE;
use crate::runtime::Context;

pub const MOST_SCREENED: usize = 3;
/// This far exceeds the rounding error in a determinant for columns of length 1.
const MARGIN: f64 = 1e-12;

/// Keeps each of `lasts` that might get below `cutoff` with `count - 1` earlier candidates.
pub fn screen(
    cx: &Context,
    node: &SearchNode,
    count: usize,
    cutoff: f64,
    lasts: &mut Vec<usize>,
) -> Result<()> {
    if lasts.is_empty() {
        return Ok(());
    }
    if count == 1 {
        let (squares, rounding) = (node.squares_with_each(cx)?, MARGIN * node.free_squares());
        lasts.retain(|&last| squares[last] < cutoff + rounding);
        return Ok(());
    }
    let Some((shifted, margin)) = shifted_gram(cx, node, cutoff)? else { return Ok(()) };
    let diagonal = Matrix::from_fn(1, node.len(), |_, at| shifted[at][at])?;
    let mut rest = Matrix::zeros(1, node.len())?;
    for last in std::mem::take(lasts) {
        cx.poll()?;
        let least = dispatch!(cx.level(), simd => {
            least_determinant(simd, &shifted, &diagonal, &mut rest, last, count)
        });
        lasts.extend((least <= margin).then_some(last));
    }
    Ok(())
}

/// Returns the lower triangle of `G - t tᵀ / need`, and the margin for its determinants. Returns
/// `None` if one candidate alone may be enough.
fn shifted_gram(cx: &Context, node: &SearchNode, cutoff: f64) -> Result<Option<(Matrix, f64)>> {
    let (mut gram, target) = (node.triangle.gram(cx)?, node.len());
    let (whole, need) = (gram[target][target], gram[target][target] - cutoff);
    if need <= MARGIN * whole {
        return Ok(None);
    }
    // A candidate that depends on the chosen ones is treated as orthogonal to all others.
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

/// Returns the least determinant of `count` candidates that end in `last`. `rest` is scratch space.
#[inline(always)]
fn least_determinant<S: Simd>(
    simd: S,
    shifted: &Matrix,
    diagonal: &Matrix,
    rest: &mut Matrix,
    last: usize,
    count: usize,
) -> f64 {
    let (row, pivot) = (&shifted.blocks(last)[..last.div_ceil(LANES)], shifted[last][last]);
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
        let middles = shifted[last][..last].iter().zip(&rest[0]).enumerate();
        for (middle, (&entry, &rest)) in middles.skip(block * LANES + 1) {
            let between = shifted.blocks(middle)[block].get(simd) - entries * entry;
            let determinants = rests * rest - between * between;
            least = least.min(firsts.simd_lt(middle as f64).select(determinants, none));
        }
    }
    pivot * least.as_slice().iter().copied().fold(f64::INFINITY, f64::min)
}
