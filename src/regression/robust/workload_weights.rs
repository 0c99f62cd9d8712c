//! Downweights a workload that the others predict badly, such as one whose meter read high.

use super::folds::Folds;
use super::noise::{MEDIAN_ABSOLUTE, weighted_median};
use crate::Result;
use crate::runtime::buffer;

/// A workload keeps its full weight up to this multiple of the median workload's error.
const TOLERATED: f64 = 1.5;
/// No workload is dropped entirely, since it may be the only one that exercises some counter.
const LEAST_WEIGHT: f64 = 0.05;

/// Returns a factor for each workload's weights, given each sample's held-out error.
pub fn workload_weights(held_out: &[f64], weights: &[f64], folds: &Folds) -> Result<Vec<f64>> {
    let mut sums = buffer::zeroed::<[f64; 2]>(folds.fold_of.len())?;
    let mut errors = buffer::with_capacity(weights.len())?;
    for (row, error) in held_out.iter().enumerate().filter(|&(row, _)| weights[row] > 0.0) {
        let [weight, squares] = &mut sums[folds.groups[row] as usize];
        (*weight, *squares) = (*weight + weights[row], *squares + weights[row] * error * error);
        errors.push((error.abs(), weights[row]));
    }
    let mean_square = |&[weight, squares]: &[f64; 2]| squares / weight.max(f64::MIN_POSITIVE);
    let mut workloads =
        buffer::collect(sums.iter().map(|each| (mean_square(each), f64::from(each[0] > 0.0))))?;
    let typical = weighted_median(&mut workloads);
    // The error of a workload with few rows varies more, so it gets more tolerance.
    let mean_weight = sums.iter().map(|each| each[0]).sum::<f64>() / errors.len() as f64;
    let chance = (weighted_median(&mut errors) / MEDIAN_ABSOLUTE).powi(2) * mean_weight;
    buffer::collect(sums.iter().map(|each| {
        let tolerated = TOLERATED.powi(2) * (typical + chance / each[0]);
        if each[1] > 0.0 { (tolerated / mean_square(each)).clamp(LEAST_WEIGHT, 1.0) } else { 1.0 }
    }))
}
