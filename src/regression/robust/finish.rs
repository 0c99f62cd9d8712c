//! From the rows that were kept to the model.

use statrs::distribution::ContinuousCDF;

use super::folds::Folds;
use super::judge::{Candidate, Training, Verdict, candidates, mean_and_error};
use super::knob;
use super::noise::weighted_median;
use crate::Result;
use crate::linalg::{Cholesky, Matrix};
use crate::regression::design::Design;
use crate::regression::least_squares::{Band, EXACT, LeastSquares};
use crate::regression::scan::map;
use crate::regression::subsets::{Average, posterior_average};
use crate::regression::tiles::{Picked, Tiles};
use crate::regression::{Fit, Subsets};
use crate::runtime::{Context, buffer};
use crate::student::student;

/// `tiles` are the design or a copy of it. Without `folds`, no choice is left to held-out rows.
pub fn finish(cx: &Context, design: &Design, tiles: &dyn Tiles, mut weights: Vec<f64>, folds: Option<&Folds>, subsets: Subsets) -> Result<Fit> {
    let kept = buffer::collect(weights.iter().map(|&weight| weight > 0.0))?;
    weights.iter_mut().enumerate().for_each(|(at, weight)| *weight *= design.weight(at));
    let all = 0..tiles.samples() as u32;
    let mut sums = match folds {
        Some(folds) => folds.sums(cx, tiles, all.clone(), |row| weights[row])?,
        None => vec![super::moments::products(cx, tiles, &weights)?],
    };
    let mut training = Training::new(cx, &sums, None)?;
    if design.variables() <= design.samples()
        && is_nearly_exact(cx, &training.correlations)?
        && let Some(exact) = exact_fit(cx, design, &kept)?
    {
        return Ok(exact);
    }
    let count = kept.iter().filter(|&&kept| kept).count() as f64;
    let effective = design.weights().map_or(count, |weights| effective_count(weights, &kept));
    let least_worth = count.min(4.0 * design.features() as f64);
    let Some(folds) = folds else {
        let average = posterior_average(cx, &training.correlations, effective.max(least_worth), subsets)?;
        return Fit::new(design, &training.standardized, average, kept);
    };
    let mut verdict = Verdict::new(cx, &sums)?;

    // weight, weighted errors, weighted squares
    let mut groups = buffer::zeroed::<[f64; 3]>(folds.fold_of.len())?;
    let mut apart = 0.0;
    let mut errors = buffer::zeroed(tiles.samples())?;
    for (rows, plane) in folds.split(all.clone().filter(|&row| kept[row as usize]))?.iter().zip(&verdict.planes) {
        if rows.is_empty() { continue; }
        let own = map(cx, &Picked(tiles, rows), |tile, out: &mut [f64]| out.iter_mut().zip(plane.residuals(cx, tile)).for_each(|(out, each)| *out = each))?;
        for (&row, error) in rows.iter().zip(own) {
            let (weight, group) = (weights[row as usize], &mut groups[folds.groups[row as usize] as usize]);
            *group = [group[0] + weight, group[1] + weight * error, group[2] + weight * error * error];
            errors[row as usize] = error;
        }
    }
    let mut sizes = buffer::collect(groups.iter().map(|&[weight, _, squares]| ((squares / weight.max(1e-300)).sqrt(), f64::from(weight > 0.0))))?;
    let typical = weighted_median(&mut sizes);
    let whole: f64 = groups.iter().map(|group| group[0]).sum();
    let mut row_sizes = buffer::collect(errors.iter().zip(&weights).map(|(e, w): (&f64, _)| (e.abs(), *w)))?;
    let scale = weighted_median(&mut row_sizes) / 0.6745;
    let unit = whole / count;
    let trust = buffer::collect(groups.iter().map(|&[weight, _, squares]| {
        if squares > 0.0 { (knob("hot", 1.5).powi(2) * (typical * typical + scale * scale * unit / weight) * weight / squares).clamp(knob("tfloor", 0.05), 1.0) } else { 1.0 }
    }))?;
    if knob("debug", 0.0) > 0.0 { eprintln!("trust {:.2?} shares {:.2?}", &trust[..trust.len().min(12)], verdict.shares); }
    if trust.iter().any(|&trust| trust < 1.0) {
        weights.iter_mut().zip(&folds.groups).for_each(|(weight, &group)| *weight *= trust[group as usize]);
        sums = folds.sums(cx, tiles, all, |row| weights[row])?;
        training = Training::new(cx, &sums, None)?;
        if knob("rejudge", 1.0) > 0.0 { verdict = Verdict::new(cx, &sums)?; }
    }
    errors.iter().zip(&weights).for_each(|(error, weight)| apart += (error * weight).powi(2));
    let together: f64 = groups.iter().zip(&trust).map(|(group, trust)| (group[1] * trust).powi(2)).sum();
    let worth = (effective / (together / apart / knob("worth", 1e9)).max(1.0)).max(least_worth);

    let features = design.features();
    let mut mixed = Average { coefficients: vec![0.0; features], inclusion: vec![0.0; features], standard_errors: None };
    for is_nonnegative in [true, false] {
        let side = || candidates().zip(&verdict.shares).filter(|(each, _)| each.is_nonnegative == is_nonnegative);
        let share: f64 = side().map(|(_, share)| share).sum();
        if share == 0.0 { continue; }
        let ridge = side().map(|(each, share)| each.ridge * share).sum::<f64>() / share;
        let mut members = verdict.positive.clone();
        if knob("post", 1.0) == 0.0 {
            for (each, share) in side() {
                let slopes = training.solve(cx, each, &verdict.penalties, &mut members)?;
                mixed.coefficients.iter_mut().zip(slopes).for_each(|(sum, each)| *sum += share * each);
            }
            continue;
        }
        training.solve(cx, Candidate { ridge, is_nonnegative }, &verdict.penalties, &mut members)?;
        let mut gram = training.correlations.try_clone()?;
        for at in 0..features {
            gram[at][at] = if members[at] || !is_nonnegative { gram[at][at] * (1.0 + ridge * verdict.penalties[at]) } else { 0.0 };
        }
        let average = posterior_average(cx, &gram, worth, subsets)?;
        for at in 0..features {
            mixed.coefficients[at] += share * average.coefficients[at];
            mixed.inclusion[at] += share * average.inclusion[at];
            if let Some(errors) = &average.standard_errors {
                let error = &mut mixed.standard_errors.get_or_insert(vec![0.0; features])[at];
                *error = (error.powi(2) + (share * errors[at]).powi(2)).sqrt();
            }
        }
    }
    if let Some(student) = student(folds.count as f64 - 1.0).filter(|_| knob("jack", 1.0) > 0.0) {
        for (at, inclusion) in mixed.inclusion.iter_mut().enumerate() {
            let (mean, error) = mean_and_error(&Vec::from_iter(verdict.planes.iter().map(|plane| plane.coefficients[at])));
            let t = mean.abs() / (error * (folds.count - 1) as f64).max(1e-300);
            *inclusion = inclusion.min(2.0 * student.cdf(t.min(1e9)) - 1.0);
        }
    }
    Fit::new(design, &training.standardized, mixed, kept)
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
