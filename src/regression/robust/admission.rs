//! Adds clusters to a fit, unless they harm it.
//!
//! A cluster is not asked to fit beforehand: the other rows say too little about where it lies.

use super::dependence::design_effect;
use super::huber::{Huber, weight};
use super::noise::{quantile, scale_of};
use super::suspects::Strays;
use crate::Result;
use crate::runtime::{Context, buffer};

/// Clusters do harm if they move the others' fit by this many standard deviations. Idle rows are
/// very quiet, so a standard deviation counts as at least this share of the target's spread.
const HARM: f64 = 1.25;
const QUIETEST: f64 = 0.15;
/// If the others' fit is rough anyway, or the clusters follow the joint one, they may move it
/// further: by this, times the root of their share of the rows, of the target's spread.
const SAY: f64 = 1.4;
/// A cluster follows a fit that leaves it less than this share of its own spread.
const FOLLOWS: f64 = 0.7;
/// Rows that a cluster needs to show a scale of its own.
const ENOUGH_FOR_A_SCALE: usize = 5;

#[derive(Default)]
pub struct Admission<'a> {
    admitted: Vec<&'a Vec<u32>>,
    pub refused: Vec<Strays>,
}

impl<'a> Admission<'a> {
    /// Tries the clusters all at once, and if that does harm, half by half.
    pub fn consider(
        &mut self,
        cx: &Context,
        fit: &mut Huber,
        clusters: &'a [Vec<u32>],
    ) -> Result<()> {
        if clusters.is_empty() {
            return Ok(());
        }
        let rows = || clusters.iter().flatten().map(|&row| row as usize);
        let before = buffer::copy(&fit.fitted)?;
        rows().for_each(|row| fit.weights[row] = 1.0);
        for _ in 0..2 {
            fit.fit(cx, false)?;
            clusters.iter().try_for_each(|cluster| reweigh(fit, cluster))?;
        }
        fit.fitted.copy_from_slice(&before);
        let movement = fit.fit(cx, false)?;

        // The target's variance is about 1 without the clusters.
        let samples = fit.target.len() as f64;
        let (mut variance, mut any_noise, mut all_follow) = (0.0, false, true);
        for cluster in clusters {
            let (middle, spread) = middle_and_spread(cluster, |row| fit.target[row])?;
            variance += cluster.len() as f64 / samples * middle * middle;
            let follows = middle_and_spread(cluster, |row| fit.residual(row))?.1 < FOLLOWS * spread;
            all_follow &= follows;
            // Ordinary targets that the features do not explain, as when every counter reads 0.
            any_noise |= cluster.len() >= ENOUGH_FOR_A_SCALE
                && spread > (2.5 * fit.scale).max(0.5 * middle.abs())
                && !follows;
        }
        let mut allowed = HARM * fit.scale.max(QUIETEST * variance.max(1.0).sqrt());
        if any_noise {
            allowed = fit.scale;
        } else if movement >= allowed && (all_follow || is_rough(cx, fit, &before)?) {
            allowed = SAY * (rows().count() as f64 / samples).sqrt();
        }
        if movement < allowed {
            rows().for_each(|row| fit.kept[row] = true);
            self.admitted.extend(clusters);
            return Ok(());
        }
        fit.fitted = before;
        rows().for_each(|row| fit.weights[row] = 0.0);
        if let [cluster] = clusters {
            let near = buffer::copy(cluster)?;
            self.refused.push(Strays { near, far: Vec::new(), are_pooled: false });
            return Ok(());
        }
        let (first, second) = clusters.split_at(clusters.len() / 2);
        self.consider(cx, fit, first)?;
        self.consider(cx, fit, second)
    }

    /// For each row of an admitted cluster, the scale of that cluster's residuals; for the rest, 0.
    pub fn own_scales(&self, fit: &Huber) -> Result<Vec<f64>> {
        let mut scales = buffer::zeroed(fit.target.len())?;
        for cluster in self.admitted.iter().filter(|rows| rows.len() >= ENOUGH_FOR_A_SCALE) {
            let scale = own_scale(fit, cluster)?;
            cluster.iter().for_each(|&row| scales[row as usize] = scale);
        }
        Ok(scales)
    }
}

/// Whether the kept rows, around these fitted values, show that a plane suits them only roughly.
fn is_rough(cx: &Context, fit: &mut Huber, fitted: &[f64]) -> Result<bool> {
    for ((error, target), fitted) in fit.errors.iter_mut().zip(&fit.target).zip(fitted) {
        *error = target - fitted;
    }
    Ok(design_effect(cx, fit.tiles, fit)? > 1.5)
}

fn own_scale(fit: &Huber, cluster: &[u32]) -> Result<f64> {
    scale_of(cluster.iter().map(|&row| (fit.residual(row as usize), true)))
}

/// By the cluster's own scale, so that it pulls in full and only its outliers are played down.
fn reweigh(fit: &mut Huber, cluster: &[u32]) -> Result<()> {
    let scale = own_scale(fit, cluster)?.max(fit.scale);
    for &row in cluster {
        fit.weights[row as usize] = weight(fit.residual(row as usize), scale);
    }
    Ok(())
}

fn middle_and_spread(rows: &[u32], value: impl Fn(usize) -> f64) -> Result<(f64, f64)> {
    let mut values = buffer::collect(rows.iter().map(|&row| value(row as usize)))?;
    let middle = quantile(&mut values, 0.5);
    Ok((middle, scale_of(values.iter().map(|value| (value - middle, true)))?))
}
