//! Summarises held-out errors by their quantiles, from which prediction intervals are made.

use statrs::distribution::{ContinuousCDF, Normal};

use super::Design;
use super::tiles::Tiles;
use crate::Result;
use crate::order::{Column, argsort};
use crate::runtime::{Context, buffer};
use crate::student::student;

pub const LEVELS: [f64; 12] = [0.1, 0.25, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99, 1.0];
/// The position of the level at which absolute and relative errors are compared.
const USUAL: usize = 8;

pub struct HeldOut {
    /// Each sample's target, less its prediction by a fit that did not see its workload. With
    /// several splits into folds, one split follows another.
    pub errors: Vec<f64>,
    /// Each sample's workload.
    pub workloads: Vec<u32>,
    /// Whether groups of similar rows stood in for the workloads.
    pub is_pseudo: bool,
}

impl HeldOut {
    /// The design has each split's predictions for its features, and the workloads for its groups.
    pub fn from_predictions(design: &Design) -> Result<Self> {
        let (target, splits) = design.columns.split_last().expect("a target");
        let rows = || design.rows.iter().map(|row| row as usize);
        let mut errors = Vec::new();
        for split in splits {
            buffer::extend(&mut errors, rows().map(|row| target.value(row) - split.value(row)))?;
        }
        let workloads = rows().map(|row| design.groups.map_or(0, |groups| groups[row]));
        Ok(Self { errors, workloads: buffer::collect(workloads)?, is_pseudo: false })
    }
}

pub struct Calibration {
    /// The size of error that each share in [`LEVELS`] of the rows stays within.
    pub quantiles: Vec<f64>,
    /// Whether the quantiles are shares of the prediction, or of the least target if that is more.
    pub is_relative: bool,
    /// Kish's effective number of workloads.
    pub workloads: f64,
    pub is_pseudo: bool,
    /// The mean absolute error, in percent of the mean absolute target.
    pub error_of_all_rows: f64,
    pub error_of_kept_rows: f64,
}

impl Calibration {
    /// Takes relative errors if they give the narrower intervals to a typical row.
    pub fn new(
        cx: &Context,
        design: &Design,
        held_out: &HeldOut,
        is_kept: impl Fn(usize) -> bool,
    ) -> Result<Self> {
        let (samples, target) = (design.samples(), &design.columns[design.features()]);
        let actual = buffer::collect(design.rows.iter().map(|row| target.value(row as usize)))?;
        let kept = (0..samples).map(|at| design.weight(at) * f64::from(is_kept(at)));
        let kept = buffer::collect(kept)?;
        let each_kept = || (0..samples).filter(|&at| kept[at] > 0.0);
        let least = each_kept().map(|at| actual[at]).fold(f64::MAX, f64::min);
        // An entry is one sample in one split.
        let entries = || held_out.errors.iter().zip((0..samples).cycle());
        let weights = buffer::collect((0..held_out.errors.len()).map(|at| kept[at % samples]))?;
        // New workloads will have rows like those set aside, which count as misses. But they may be
        // faults, so they take up at most half of the misses that a level allows.
        let all: f64 = (0..samples).map(|at| design.weight(at)).sum();
        let kept_share = kept.iter().sum::<f64>() / all;
        let levels = LEVELS.map(|level| (level / kept_share).min(level.midpoint(1.0)));
        let mut sizes = buffer::collect(held_out.errors.iter().map(|error| error.abs()))?;
        let mut quantiles = weighted_quantiles(cx, &sizes, &weights, levels)?;
        let mut is_relative = false;
        if least > 0.0 {
            let mut logs = 0.0;
            for (size, (error, at)) in sizes.iter_mut().zip(entries()) {
                let level = (actual[at] - error).clamp(least, f64::MAX);
                *size /= level;
                logs += kept[at] * level.ln();
            }
            let typical = (logs / weights.iter().sum::<f64>()).exp();
            let shares = weighted_quantiles(cx, &sizes, &weights, levels)?;
            if shares[USUAL] * typical < quantiles[USUAL] {
                (quantiles, is_relative) = (shares, true);
            }
        }
        let percent = |weight: &dyn Fn(usize) -> f64| {
            let add = |(errors, targets): (f64, f64), (error, at): (&f64, usize)| {
                (errors + weight(at) * error.abs(), targets + weight(at) * actual[at].abs())
            };
            let (errors, targets) = entries().fold((0.0, 0.0), add);
            100.0 * (errors / targets)
        };
        Ok(Self {
            quantiles,
            is_relative,
            workloads: effective_workloads(&held_out.workloads, &kept)?,
            is_pseudo: held_out.is_pseudo,
            error_of_all_rows: percent(&|at| design.weight(at)),
            error_of_kept_rows: percent(&|at| kept[at]),
        })
    }
}

/// Returns the factor by which few workloads widen an interval. The rows of a workload share their
/// errors, so the factor is that of a normal prediction interval from one value for each workload.
pub fn widening(confidence: f64, workloads: f64) -> f64 {
    let level = 0.5 + confidence.clamp(0.01, 1.0 - 1e-9) / 2.0;
    let normal = Normal::standard().inverse_cdf(level);
    let reach = student(workloads - 1.0).map_or(normal, |each| each.inverse_cdf(level));
    reach / normal * (1.0 + workloads.recip()).sqrt()
}

fn weighted_quantiles(
    cx: &Context,
    sizes: &[f64],
    weights: &[f64],
    levels: [f64; LEVELS.len()],
) -> Result<Vec<f64>> {
    let sorted = argsort(cx, &Column::from_floats(sizes))?;
    let (total, mut below, mut quantiles) = (weights.iter().sum::<f64>(), 0.0, Vec::new());
    // Threads share the scattered reads, which take far longer than the running sum.
    for (&at, weight) in sorted.order.iter().zip(cx.gather(&sorted.order, |at| weights[at])?) {
        below += weight;
        // Rounding must not decide whether a level is reached.
        while levels.get(quantiles.len()).is_some_and(|level| below >= total * (level - 1e-9)) {
            quantiles.push(sizes[at as usize]);
        }
    }
    Ok(quantiles)
}

fn effective_workloads(workloads: &[u32], weights: &[f64]) -> Result<f64> {
    let count = workloads.iter().max().map_or(0, |&last| last as usize + 1);
    let mut sizes = buffer::zeroed::<f64>(count)?;
    workloads.iter().zip(weights).for_each(|(&at, weight)| sizes[at as usize] += weight);
    let squares: f64 = sizes.iter().map(|size| size * size).sum();
    // Student's distribution needs one degree of freedom.
    Ok((sizes.iter().sum::<f64>().powi(2) / squares).max(2.0))
}
