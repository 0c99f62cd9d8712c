//! Fits the final model on the rows that screening kept.

use statrs::distribution::ContinuousCDF;

use super::folds::Folds;
use super::moments::{Moments, products};
use super::shrinkage::{CrossValidation, Shrinkage, mean_and_error, shrinkages};
use super::training::{FoldGrams, total};
use super::workload_weights::workload_weights;
use crate::Result;
use crate::linalg::batched::BatchedGram;
use crate::linalg::{Cholesky, Matrix};
use crate::regression::averaging::{Average, posterior_average};
use crate::regression::design::Design;
use crate::regression::least_squares::{Band, EXACT, LeastSquares};
use crate::regression::tiles::Tiles;
use crate::regression::{Fit, HeldOut, Plane, Subsets};
use crate::runtime::{Context, buffer};
use crate::student::student;

/// Setting slopes to 0 needs no new average if they add up to less than this, for columns of length 1.
const NEGLIGIBLE: f64 = 1e-4;

/// `tiles` is the design or a copy of it. `folds` may come with their Gram matrices, if those are
/// already known. Without folds, nothing is cross-validated.
pub fn final_fit(
    cx: &Context,
    design: &Design,
    tiles: &dyn Tiles,
    mut weights: Vec<f64>,
    folds: Option<(&Folds, Option<FoldGrams>)>,
    subsets: Subsets,
) -> Result<Fit> {
    let kept = buffer::collect(weights.iter().map(|&weight| weight > 0.0))?;
    weights.iter_mut().enumerate().for_each(|(at, weight)| *weight *= design.weight(at));
    let sums_of = |folds: &Folds, weights: &[f64]| {
        folds.sums(cx, tiles, 0..weights.len() as u32, |row| weights[row])
    };
    let folds = match folds {
        Some((folds, Some(sums))) => Some((folds, sums)),
        Some((folds, None)) => Some((folds, sums_of(folds, &weights)?)),
        None => None,
    };
    let all =
        folds.as_ref().map_or_else(|| products(cx, tiles, &weights), |each| total(&each.1))?;
    let (mut standardized, mut correlations) = Moments::new(all).correlations(cx)?;
    if design.variables() <= design.samples()
        && is_nearly_exact(cx, &correlations)?
        && let Some(exact) = exact_fit(cx, design, &kept)?
    {
        let Some((folds, _)) = folds else { return Ok(exact.fit) };
        // Any fold that determines the model gives this same one.
        let errors = exact.plane.all_residuals(cx, tiles)?;
        return Ok(Fit { held_out: Some(held_out(design, folds, errors)?), ..exact.fit });
    }
    let count = kept.iter().filter(|&&kept| kept).count() as f64;
    let effective = design.weights.as_ref().map_or(count, |each| effective_count(each, &kept));
    let samples = effective.max(count.min(4.0 * design.features() as f64));
    let Some((folds, sums)) = folds else {
        let average = signed_average(cx, correlations, design.nonnegative, samples, subsets)?;
        return Fit::new(design, &standardized, average, kept);
    };

    let mut validation = CrossValidation::new(cx, &sums, folds.count, design.nonnegative)?;
    let errors = folds.errors(cx, tiles, &validation.planes)?;
    let factors = workload_weights(&errors, &weights, folds)?;
    if factors.iter().any(|&factor| factor < 1.0) {
        for (weight, &group) in weights.iter_mut().zip(&folds.groups) {
            *weight *= factors[group as usize];
        }
        let sums = sums_of(folds, &weights)?;
        validation = CrossValidation::new(cx, &sums, folds.count, design.nonnegative)?;
        (standardized, correlations) = Moments::new(total(&sums)?).correlations(cx)?;
    }
    let mut average = mixed_average(cx, &correlations, &mut validation, samples, subsets)?;
    cap_inclusion(&mut average.inclusion, &validation.planes);
    let fit = Fit::new(design, &standardized, average, kept)?;
    Ok(Fit { held_out: Some(held_out(design, folds, errors)?), ..fit })
}

/// Converts the errors to the caller's units.
fn held_out(design: &Design, folds: &Folds, mut errors: Vec<f64>) -> Result<HeldOut> {
    let unit = design.units[design.features()];
    errors.iter_mut().for_each(|error| *error = *error / unit.scale / unit.power);
    Ok(HeldOut { errors, workloads: buffer::copy(&folds.groups)?, is_pseudo: folds.is_pseudo })
}

/// Averages over subsets, and again without each `nonnegative` feature that comes out negative.
fn signed_average(
    cx: &Context,
    mut gram: Matrix,
    nonnegative: &[bool],
    samples: f64,
    subsets: Subsets,
) -> Result<Average> {
    loop {
        let (mut average, mut shortfall) = (posterior_average(cx, &gram, samples, subsets)?, 0.0);
        for (at, &is_held) in nonnegative.iter().enumerate() {
            if is_held && average.coefficients[at] < 0.0 {
                shortfall -= average.coefficients[at];
                (average.coefficients[at], average.inclusion[at], gram[at][at]) = (0.0, 0.0, 0.0);
            }
        }
        if shortfall < NEGLIGIBLE {
            return Ok(average);
        }
    }
}

/// Mixes two averages over subsets by their shares of the wins. One has the features that a
/// non-negative fit uses, and the other all it may. Each takes the mean ridge of its winners.
fn mixed_average(
    cx: &Context,
    correlations: &Matrix,
    validation: &mut CrossValidation,
    samples: f64,
    subsets: Subsets,
) -> Result<Average> {
    let zeros = vec![0.0; validation.penalties.len()];
    let mut mixed =
        Average { coefficients: zeros.clone(), inclusion: zeros.clone(), standard_errors: None };
    for is_nonnegative in [true, false] {
        let mut side = Vec::from_iter(shrinkages().zip(validation.wins.clone()));
        side.retain(|(each, _)| each.is_nonnegative == is_nonnegative);
        let share: f64 = side.iter().map(|(_, share)| share).sum();
        if share == 0.0 {
            continue;
        }
        let ridge = side.iter().map(|(each, share)| each.ridge * share).sum::<f64>() / share;
        let mut gram = correlations.try_clone()?;
        if is_nonnegative || !validation.nonnegative.is_empty() {
            let mut batched = BatchedGram::zeros(gram.rows())?;
            for row in 0..gram.rows() {
                batched[row].iter_mut().zip(&gram[row]).for_each(|(all, &entry)| all.fill(entry));
            }
            let slopes = validation.solve(cx, &batched, Shrinkage { ridge, is_nonnegative })?;
            for (at, slope) in slopes.iter().enumerate() {
                gram[at][at] *= f64::from(slope[0] != 0.0);
            }
        }
        for (at, penalty) in validation.penalties.iter().enumerate() {
            gram[at][at] *= 1.0 + ridge * penalty;
        }
        let average = signed_average(cx, gram, &validation.nonnegative, samples, subsets)?;
        let add = |sums: &mut [f64], more: &[f64]| {
            sums.iter_mut().zip(more).for_each(|(sum, each)| *sum += share * each)
        };
        add(&mut mixed.coefficients, &average.coefficients);
        add(&mut mixed.inclusion, &average.inclusion);
        if let Some(errors) = &average.standard_errors {
            let sums = mixed.standard_errors.get_or_insert(zeros.clone());
            sums.iter_mut().zip(errors).for_each(|(sum, each)| *sum = sum.hypot(share * each));
        }
    }
    Ok(mixed)
}

/// Caps each inclusion at the confidence in its slope's sign, from a jackknife over the folds. The
/// posterior alone is overconfident, because the rows of a workload are not independent.
fn cap_inclusion(inclusion: &mut [f64], planes: &[Plane]) {
    let freedom = planes.len() as f64 - 1.0;
    let Some(student) = student(freedom) else { return };
    for (at, inclusion) in inclusion.iter_mut().enumerate() {
        let (mean, error) =
            mean_and_error(&Vec::from_iter(planes.iter().map(|plane| plane.coefficients[at])));
        let t = mean.abs() / (error * freedom).max(f64::MIN_POSITIVE);
        *inclusion = inclusion.min(2.0 * student.cdf(t.min(1e9)) - 1.0);
    }
}

/// Returns Kish's effective sample size of the kept rows.
fn effective_count(weights: &[f64], kept: &[bool]) -> f64 {
    let weights = weights.iter().zip(kept).filter(|(_, kept)| **kept).map(|(weight, _)| weight);
    weights.clone().sum::<f64>().powi(2) / weights.map(|weight| weight * weight).sum::<f64>()
}

fn is_nearly_exact(cx: &Context, correlations: &Matrix) -> Result<bool> {
    let target = correlations.rows() - 1;
    let factor = Cholesky::new(cx, correlations, target + 1, |_| 1e-13)?;
    Ok(factor.lower[target][target] < 1e-3)
}

struct Exact {
    fit: Fit,
    /// The same fit, in the design's units.
    plane: Plane,
}

/// Returns the least-squares fit if the kept rows determine it and it leaves them no residual.
fn exact_fit(cx: &Context, design: &Design, kept: &[bool]) -> Result<Option<Exact>> {
    let (target, unit) = (design.features(), design.units[design.features()]);
    let size = |sample| (design.value(target, sample) + unit.origin * unit.scale).abs();
    let largest = (0..kept.len()).filter(|&sample| kept[sample]).map(size).fold(0.0, f64::max);
    let ols = LeastSquares::on_chosen(cx, design, buffer::copy(kept)?, |_, _| ())?;
    let Ok(ols) = ols.determined() else { return Ok(None) };
    let ols = ols.with_signs(cx, design.nonnegative)?;
    let tolerance = EXACT * largest;
    if !ols.is_exact(cx, design, tolerance)? {
        return Ok(None);
    }
    // The error scale is so small that rounding alone may have rejected a row, so choose again.
    let band = Band { plane: ols.plane, limit: tolerance };
    let fit = LeastSquares::within(cx, design, &band)?.with_signs(cx, design.nonnegative)?;
    Ok(Some(Exact { fit: fit.into_fit(design)?, plane: band.plane }))
}
