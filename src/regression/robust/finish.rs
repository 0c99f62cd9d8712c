//! From the rows that were kept to the model.

use statrs::distribution::ContinuousCDF;

use super::folds::Folds;
use super::judge::{Candidate, Verdict, candidates, mean_and_error};
use super::moments::{Moments, products};
use super::training::{Sums, total};
use super::trust::trust;
use crate::Result;
use crate::linalg::abreast::Abreast;
use crate::linalg::{Cholesky, Matrix};
use crate::regression::averaging::{Average, posterior_average};
use crate::regression::design::Design;
use crate::regression::least_squares::{Band, EXACT, LeastSquares};
use crate::regression::tiles::Tiles;
use crate::regression::{Fit, Plane, Subsets};
use crate::runtime::{Context, buffer};
use crate::student::student;

/// `tiles` are the design or a copy of it. Without `folds`, no choice is left to held-out rows.
/// They come with their sums, if those are known.
pub fn finish(
    cx: &Context,
    design: &Design,
    tiles: &dyn Tiles,
    mut weights: Vec<f64>,
    folds: Option<(&Folds, Option<Sums>)>,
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
        return Ok(exact);
    }
    let count = kept.iter().filter(|&&kept| kept).count() as f64;
    let effective = design.weights().map_or(count, |weights| effective_count(weights, &kept));
    let samples = effective.max(count.min(4.0 * design.features() as f64));
    let Some((folds, sums)) = folds else {
        let average = posterior_average(cx, &correlations, samples, subsets)?;
        return Fit::new(design, &standardized, average, kept);
    };

    let mut verdict = Verdict::new(cx, &sums, folds.count)?;
    let trust = trust(cx, tiles, &weights, folds, &verdict.planes)?;
    if trust.iter().any(|&trust| trust < 1.0) {
        weights
            .iter_mut()
            .zip(&folds.groups)
            .for_each(|(weight, &at)| *weight *= trust[at as usize]);
        let sums = sums_of(folds, &weights)?;
        verdict = Verdict::new(cx, &sums, folds.count)?;
        (standardized, correlations) = Moments::new(total(&sums)?).correlations(cx)?;
    }
    let mut average = judged_average(cx, &correlations, &mut verdict, samples, subsets)?;
    temper(&mut average.inclusion, &verdict.planes);
    Fit::new(design, &standardized, average, kept)
}

/// Mixes two averages over subsets by their wins: of the features whose slopes are over 0 when none
/// may be under, and of all. Each has the mean ridge of its winners.
fn judged_average(
    cx: &Context,
    correlations: &Matrix,
    verdict: &mut Verdict,
    samples: f64,
    subsets: Subsets,
) -> Result<Average> {
    let zeros = vec![0.0; verdict.penalties.len()];
    let mut mixed =
        Average { coefficients: zeros.clone(), inclusion: zeros.clone(), standard_errors: None };
    for is_nonnegative in [true, false] {
        let side = || {
            candidates().zip(&verdict.shares).filter(|each| each.0.is_nonnegative == is_nonnegative)
        };
        let share: f64 = side().map(|(_, share)| share).sum();
        if share == 0.0 {
            continue;
        }
        let ridge = side().map(|(each, share)| each.ridge * share).sum::<f64>() / share;
        let mut gram = correlations.try_clone()?;
        if is_nonnegative {
            let mut copies = Abreast::zeros(gram.rows())?;
            for row in 0..gram.rows() {
                copies[row]
                    .iter_mut()
                    .zip(&gram[row])
                    .for_each(|(copies, &entry)| copies.fill(entry));
            }
            let slopes = verdict.solve(cx, &copies, Candidate { ridge, is_nonnegative })?;
            slopes
                .iter()
                .enumerate()
                .for_each(|(at, slope)| gram[at][at] *= f64::from(slope[0] > 0.0));
        }
        for (at, penalty) in verdict.penalties.iter().enumerate() {
            gram[at][at] *= 1.0 + ridge * penalty;
        }
        let average = posterior_average(cx, &gram, samples, subsets)?;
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

/// The rows of a workload repeat each other, so the posterior is too sure. No feature is surer than
/// a jackknife over the folds is of its sign.
fn temper(inclusion: &mut [f64], planes: &[Plane]) {
    let freedom = planes.len() as f64 - 1.0;
    let Some(student) = student(freedom) else { return };
    for (at, inclusion) in inclusion.iter_mut().enumerate() {
        let (mean, error) =
            mean_and_error(&Vec::from_iter(planes.iter().map(|plane| plane.coefficients[at])));
        let t = mean.abs() / (error * freedom).max(f64::MIN_POSITIVE);
        *inclusion = inclusion.min(2.0 * student.cdf(t.min(1e9)) - 1.0);
    }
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
fn exact_fit(cx: &Context, design: &Design, kept: &[bool]) -> Result<Option<Fit>> {
    let (target, unit) = (design.features(), design.units[design.features()]);
    let size = |sample| (design.value(target, sample) + unit.origin * unit.scale).abs();
    let largest = (0..kept.len()).filter(|&sample| kept[sample]).map(size).fold(0.0, f64::max);
    let mut plain = LeastSquares::on_chosen(cx, design, buffer::copy(kept)?, |_, _| ())?;
    let tolerance = EXACT * largest;
    if !plain.is_exact(cx, design, tolerance)? || !plain.is_determined() {
        return Ok(None);
    }
    // Against so small a scale, rounding alone may have set a row aside.
    let band = Band { plane: plain.plane.clone(), limit: tolerance };
    LeastSquares::within(cx, design, &band)?.into_fit(design).map(Some)
}
