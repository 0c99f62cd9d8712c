//! Adds clusters to a fit, unless they harm it.
//!
//! A cluster is not asked to fit beforehand: the other rows say too little about where it lies.

use super::huber::{Huber, weight};
use super::noise::{quantile, scale_of};
use crate::Result;
use crate::runtime::{Context, buffer};

/// Clusters do harm if they move the others' fit by this many standard deviations. Idle rows are
/// very quiet, so a standard deviation counts as at least this share of the target's spread.
const HARM: f64 = 1.25;
const QUIETEST: f64 = 0.15;
/// Many rows may move it further: by this, times the root of their share, of the target's spread.
const SAY: f64 = 1.4;
/// Rows that a cluster needs to show a scale of its own.
const ENOUGH_FOR_A_SCALE: usize = 5;

pub struct Admission {
    /// For the rows of an admitted cluster, the scale of its errors; else 0.
    pub own_scales: Vec<f64>,
    pub refused: Vec<Vec<u32>>,
}

impl Admission {
    pub fn new(samples: usize) -> Result<Self> {
        Ok(Self { own_scales: buffer::zeroed(samples)?, refused: Vec::new() })
    }

    /// Tries the clusters all at once, and if that does harm, half by half.
    pub fn consider(&mut self, cx: &Context, fit: &mut Huber, clusters: &[Vec<u32>]) -> Result<()> {
        if clusters.is_empty() {
            return Ok(());
        }
        let rows = || clusters.iter().flatten().map(|&row| row as usize);
        let before = buffer::copy(&fit.fitted)?;
        rows().for_each(|row| fit.weights[row] = 1.0);
        for _ in 0..2 {
            fit.fit(cx, false)?;
            clusters.iter().try_for_each(|cluster| self.reweigh(fit, cluster))?;
        }
        fit.fitted.copy_from_slice(&before);
        let movement = fit.fit(cx, false)?;

        // The target's variance is about 1 without the clusters.
        let (mut variance, mut any_blank) = (0.0, false);
        for cluster in clusters {
            let share = cluster.len() as f64 / fit.target.len() as f64;
            variance += share * median(&fit.target, cluster)?.powi(2);
            any_blank |= self.is_blank(fit, cluster)?;
        }
        let share = rows().count() as f64 / fit.target.len() as f64;
        let noise = fit.scale.max(QUIETEST * variance.max(1.0).sqrt());
        if !any_blank && movement < (HARM * noise).max(SAY * share.sqrt()) {
            rows().for_each(|row| fit.kept[row] = true);
            return Ok(());
        }
        fit.fitted = before;
        rows().for_each(|row| (fit.weights[row], self.own_scales[row]) = (0.0, 0.0));
        if let [cluster] = clusters {
            self.refused.push(buffer::copy(cluster)?);
            return Ok(());
        }
        let (first, second) = clusters.split_at(clusters.len() / 2);
        self.consider(cx, fit, first)?;
        self.consider(cx, fit, second)
    }

    /// By the cluster's own scale, so that it pulls in full and only its outliers are played down.
    fn reweigh(&mut self, fit: &mut Huber, cluster: &[u32]) -> Result<()> {
        let residual = |row: u32| fit.target[row as usize] - fit.fitted[row as usize];
        let scale = scale_of(cluster.iter().map(|&row| (residual(row), true)))?;
        let shown = if cluster.len() >= ENOUGH_FOR_A_SCALE { scale } else { 0.0 };
        for &row in cluster {
            fit.weights[row as usize] = weight(residual(row), scale.max(fit.scale));
            self.own_scales[row as usize] = shown;
        }
        Ok(())
    }

    /// Whether its targets vary widely while its features do not, as when all counters read 0.
    fn is_blank(&self, fit: &Huber, cluster: &[u32]) -> Result<bool> {
        let (own, middle) = (self.own_scales[cluster[0] as usize], median(&fit.fitted, cluster)?);
        let deviations = cluster.iter().map(|&row| (fit.fitted[row as usize] - middle, true));
        Ok(own > 3.0 * fit.scale && scale_of(deviations)? < 0.01 * own)
    }
}

fn median(values: &[f64], rows: &[u32]) -> Result<f64> {
    Ok(quantile(&mut buffer::collect(rows.iter().map(|&row| values[row as usize]))?, 0.5))
}
