//! From the rows that were kept to the model.

use super::dependence::design_effect;
use super::huber::{Huber, times};
use super::moments::Tally;
use crate::Result;
use crate::linalg::{Cholesky, Matrix};
use crate::regression::design::Design;
use crate::regression::least_squares::{Band, EXACT, LeastSquares};
use crate::regression::subsets::posterior_average;
use crate::regression::tiles::Tiles;
use crate::regression::{Fit, Subsets};
use crate::runtime::{Context, buffer};

/// Averages over subsets under the weights of `fit`. `tally` is of the design, or a copy of it.
pub fn finish(
    cx: &Context,
    design: &Design,
    tally: &mut Tally,
    fit: &Huber,
    subsets: Subsets,
) -> Result<Fit> {
    let weights = times(&fit.weights, design.weights())?;
    let (standardized, correlations) = tally.moments(cx, &weights)?.correlations(cx)?;
    drop(weights);
    if design.variables() <= design.samples()
        && is_nearly_exact(cx, &correlations)?
        && let Some(exact) = exact_fit(cx, design, fit)?
    {
        return Ok(exact);
    }
    // Counting every row would trust each quirk of the workloads at hand.
    let kept = fit.kept.iter().filter(|&&kept| kept).count() as f64;
    let effective = design.weights().map_or(kept, |weights| effective_count(weights, &fit.kept));
    let worth = (effective / design_effect(cx, tally.tiles, fit)?)
        .max(kept.min(4.0 * design.features() as f64));
    let average = posterior_average(cx, &correlations, worth, subsets)?;
    Fit::new(design, &standardized, average, buffer::copy(&fit.kept)?)
}

/// Kish's: how many rows of equal weight would say as much as the kept ones.
fn effective_count(weights: &[f64], kept: &[bool]) -> f64 {
    let weights = weights.iter().zip(kept).filter(|(_, kept)| **kept).map(|(weight, _)| weight);
    weights.clone().sum::<f64>().powi(2) / weights.map(|weight| weight * weight).sum::<f64>()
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
    let band = Band { plane: plain.plane.clone(), limit: tolerance };
    LeastSquares::within(cx, design, &band)?.into_fit(design).map(Some)
}
