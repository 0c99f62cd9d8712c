//! Lowers the weight of a workload that the others predict badly, as when its meter read high.

use super::folds::Folds;
use super::noise::{MEDIAN_ABSOLUTE, weighted_median};
use crate::Result;
use crate::regression::Plane;
use crate::regression::scan::map;
use crate::regression::tiles::{Picked, Tiles};
use crate::runtime::{Context, buffer};

/// A workload keeps its whole weight up to this many times the typical one's error.
const TOLERATED: f64 = 1.5;
/// It may be the only one to stress some counter, and must still keep that slope in check.
const LEAST_TRUST: f64 = 0.05;

/// A factor for the weights of each workload. Each of the `planes` was fitted without its fold.
pub fn trust(
    cx: &Context,
    tiles: &dyn Tiles,
    weights: &[f64],
    folds: &Folds,
    planes: &[Plane],
) -> Result<Vec<f64>> {
    let mut sums = buffer::zeroed::<[f64; 2]>(folds.fold_of.len())?;
    let mut errors = buffer::with_capacity(weights.len())?;
    let kept = folds.split((0..weights.len() as u32).filter(|&row| weights[row as usize] > 0.0))?;
    for (rows, plane) in kept.iter().zip(planes).filter(|(rows, _)| !rows.is_empty()) {
        let residuals = map(cx, &Picked(tiles, rows), |tile, out: &mut [f64]| {
            out.iter_mut().zip(plane.residuals(cx, tile)).for_each(|(out, each)| *out = each)
        })?;
        for (row, error) in rows.iter().map(|&row| row as usize).zip(residuals) {
            let [weight, squares] = &mut sums[folds.groups[row] as usize];
            (*weight, *squares) = (*weight + weights[row], *squares + weights[row] * error * error);
            errors.push((error.abs(), weights[row]));
        }
    }
    let mean_square = |&[weight, squares]: &[f64; 2]| squares / weight.max(f64::MIN_POSITIVE);
    let mut workloads =
        buffer::collect(sums.iter().map(|each| (mean_square(each), f64::from(each[0] > 0.0))))?;
    let typical = weighted_median(&mut workloads);
    // A workload of a few rows has a large error by chance more often.
    let mean_weight = sums.iter().map(|each| each[0]).sum::<f64>() / errors.len() as f64;
    let chance = (weighted_median(&mut errors) / MEDIAN_ABSOLUTE).powi(2) * mean_weight;
    buffer::collect(sums.iter().map(|each| {
        let tolerated = TOLERATED.powi(2) * (typical + chance / each[0]);
        if each[1] > 0.0 { (tolerated / mean_square(each)).clamp(LEAST_TRUST, 1.0) } else { 1.0 }
    }))
}
