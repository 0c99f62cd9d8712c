//! Corrects residuals for leverage, which masks outliers when rows are few.

use fearless_simd::dispatch;

use super::moments::Moments;
use crate::Result;
use crate::linalg::lanes::{LANES, LaneBlock};
use crate::linalg::{Cholesky, add_inverse_forms};
use crate::regression::scan::map;
use crate::regression::tiles::{TILE, Tiles};
use crate::runtime::Context;

/// Returns the variance of each row's leave-one-out prediction, relative to that of the noise. It
/// does not depend on the row's own weight, so it can be reused for several iterations.
pub fn prediction_variances(
    cx: &Context,
    tiles: &dyn Tiles,
    weights: &[f64],
    moments: &Moments,
    factor: &Cholesky,
) -> Result<Vec<f64>> {
    let mut variances = map(cx, tiles, |tile, out: &mut [f64]| {
        let mut sums = [LaneBlock([1.0 / moments.weight; LANES]); TILE / LANES];
        dispatch!(cx.level(), simd => {
            for (variable, mean) in moments.means.iter().enumerate() {
                tile[variable].iter_mut().for_each(|value| *value -= mean);
            }
            add_inverse_forms(simd, factor, tile, &mut sums);
        });
        out.copy_from_slice(&bytemuck::cast_slice(&sums)[..out.len()]);
    })?;
    for (variance, weight) in variances.iter_mut().zip(weights) {
        *variance /= (1.0 - weight * *variance).max(1e-9);
    }
    Ok(variances)
}

/// Turns each residual into its leave-one-out residual, scaled to the variance of the noise.
pub fn leave_out(residuals: &mut [f64], variances: &[f64], weights: &[f64]) {
    for ((residual, weight), variance) in residuals.iter_mut().zip(weights).zip(variances) {
        *residual *= (1.0 + weight * variance) / (1.0 + variance).sqrt();
    }
}
