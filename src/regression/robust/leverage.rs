//! How far each row draws a fit towards itself, which hides its error where rows are few.

use fearless_simd::dispatch;

use super::moments::Moments;
use crate::Result;
use crate::linalg::lanes::{Block, LANES};
use crate::linalg::{Cholesky, add_inverse_forms};
use crate::regression::scan::map;
use crate::regression::tiles::{TILE, Tiles};
use crate::runtime::Context;

/// For each row, the variance of its value in a fit without it, over that of the noise. A row's own
/// weight has no part in that, so it holds for several steps of a fit.
pub fn doubts(
    cx: &Context,
    tiles: &dyn Tiles,
    weights: &[f64],
    moments: &Moments,
    factor: &Cholesky,
) -> Result<Vec<f64>> {
    let mut doubts = map(cx, tiles, |tile, out: &mut [f64]| {
        let mut sums = [Block([1.0 / moments.weight; LANES]); TILE / LANES];
        dispatch!(cx.level(), simd => {
            for (variable, mean) in moments.means.iter().enumerate() {
                tile[variable].iter_mut().for_each(|value| *value -= mean);
            }
            add_inverse_forms(simd, factor, tile, &mut sums);
        });
        out.copy_from_slice(&bytemuck::cast_slice(&sums)[..out.len()]);
    })?;
    for (doubt, weight) in doubts.iter_mut().zip(weights) {
        *doubt /= (1.0 - weight * *doubt).max(1e-9);
    }
    Ok(doubts)
}

/// Makes each residual that of a fit without its row, scaled down by the doubt in that fit.
pub fn leave_out(residuals: &mut [f64], doubts: &[f64], weights: &[f64]) {
    for ((residual, weight), doubt) in residuals.iter_mut().zip(weights).zip(doubts) {
        *residual *= (1.0 + weight * doubt) / (1.0 + doubt).sqrt();
    }
}
