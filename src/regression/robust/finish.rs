//! From the rows that were kept to the model.

use fearless_simd::dispatch;

use super::huber::Huber;
use super::moments::Moments;
use crate::Result;
use crate::linalg::{Cholesky, Matrix};
use crate::order::{Column, Kind, argsort};
use crate::regression::design::{Design, Tiles};
use crate::regression::least_squares::{EXACT, LeastSquares};
use crate::regression::scan::map;
use crate::regression::subsets::posterior_average;
use crate::regression::{Fit, Subsets};
use crate::runtime::{Context, buffer};

/// Averages over subsets under the weights of `fit`. `tiles` hold the design, or a copy of it.
pub fn finish(
    cx: &Context,
    design: &Design,
    tiles: &dyn Tiles,
    fit: &Huber,
    subsets: Subsets,
) -> Result<Fit> {
    let (standardized, correlations) = Moments::new(cx, tiles, &fit.weights)?.correlations()?;
    if design.variables() <= design.samples()
        && is_nearly_exact(cx, &correlations)?
        && let Some(exact) = exact_fit(cx, design, fit)?
    {
        return Ok(exact);
    }
    let worth = independent_samples(cx, tiles, fit)?;
    let average = posterior_average(cx, &correlations, worth, subsets)?;
    Fit::new(design, &standardized, average, buffer::copy(&fit.kept)?)
}

fn is_nearly_exact(cx: &Context, correlations: &Matrix) -> Result<bool> {
    let target = correlations.rows() - 1;
    let factor = Cholesky::new(cx, correlations, target + 1, |_| 1e-13)?;
    Ok(factor.lower[target][target] < 1e-3)
}

/// The plain least-squares fit, if it leaves the kept rows no residual and they determine it.
fn exact_fit(cx: &Context, design: &Design, fit: &Huber) -> Result<Option<Fit>> {
    let unit = design.units[design.features()];
    let targets = fit.target.iter().zip(&fit.kept).filter(|(_, kept)| **kept);
    let largest = targets
        .fold(0.0, |most: f64, (target, _)| most.max((target + unit.origin * unit.scale).abs()));
    let mut plain = LeastSquares::on_chosen(cx, design, buffer::copy(&fit.kept)?, |_, _| ())?;
    let tolerance = EXACT * largest;
    if !plain.is_exact(cx, design, tolerance)? || !plain.is_determined() {
        return Ok(None);
    }
    // Against so small a scale, rounding alone may have set a row aside.
    LeastSquares::near(cx, design, &plain.plane, tolerance)?.into_fit(design).map(Some)
}

/// How many independent rows the kept ones are worth.
///
/// Rows of one workload share their error, and counting each would trust every quirk of the
/// workloads at hand. Rows with the same features above their medians stand in for a workload.
fn independent_samples(cx: &Context, tiles: &dyn Tiles, fit: &Huber) -> Result<f64> {
    let features = tiles.variables() - 1;
    let patterns = map(cx, tiles, |tile, patterns: &mut [u64]| {
        dispatch!(cx.level(), _ => for feature in 0..features {
            for (pattern, &value) in patterns.iter_mut().zip(&tile[feature]) {
                *pattern = pattern.rotate_left(1) ^ u64::from(value > 0.0);
            }
        })
    })?;
    let sorted = argsort(cx, &Column::strided(Kind::Unsigned, patterns.into(), 1))?;
    let pull = |&row: &u32| fit.weights[row as usize] * fit.errors[row as usize];
    let apart: f64 = sorted.order.iter().map(|row| pull(row).powi(2)).sum();
    let together: f64 = sorted.runs().map(|rows| rows.iter().map(pull).sum::<f64>().powi(2)).sum();
    // Halving keeps chance from shrinking a sound model, and did best on real counters.
    let design_effect = (0.5 * together / apart).max(1.0);
    let kept = fit.kept.iter().filter(|&&kept| kept).count() as f64;
    Ok((kept / design_effect).max(kept.min(4.0 * features as f64)))
}
