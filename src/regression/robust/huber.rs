//! Huber's regression by reweighted least squares, which gives gross errors no weight at all.

use super::crowded::is_crowded;
use super::leverage::{doubts, leave_out};
use super::moments::{Moments, Tally};
use super::noise::{GROSS, MEDIAN_ABSOLUTE, Noise};
use crate::Result;
use crate::linalg::{Cholesky, Matrix};
use crate::regression::plane::Plane;
use crate::regression::scan::map;
use crate::regression::tiles::Tiles;
use crate::runtime::{Context, buffer};

/// Huber's own, in standard deviations: on normal errors it is 95% as efficient as least squares.
const CORNER: f64 = 1.345;
/// With this many rows for each variable, none draws the fit far enough to hide its own error.
const AMPLE_ROWS: usize = 30;
/// Features that outnumber the rows get this many times the ridge, lest they fit the outliers.
const STIFFER: f64 = 10.0;
/// A fit has settled when its values move by less than this many standard deviations.
const SETTLED: f64 = 0.03;
const MOST_STEPS: usize = 25;

/// How the rows lie around a plane.
pub struct Residuals {
    pub errors: Vec<f64>,
    /// The lesser of each row's target and fitted value, since a fault may inflate either.
    pub levels: Vec<f64>,
}

impl Residuals {
    pub fn new(cx: &Context, tiles: &dyn Tiles, target: &[f64], plane: &Plane) -> Result<Self> {
        let mut errors = map(cx, tiles, |tile, out| out.copy_from_slice(plane.evaluate(cx, tile)))?;
        let levels =
            buffer::collect(target.iter().zip(&errors).map(|(&a, &b)| if a < b { a } else { b }))?;
        errors.iter_mut().zip(target).for_each(|(fitted, target)| *fitted = target - *fitted);
        Ok(Self { errors, levels })
    }

    pub fn noise(&self, cx: &Context, shares: &[f64]) -> Result<Noise> {
        Noise::new(cx, &self.errors, &self.levels, shares)
    }

    /// Each row's weight, which is 0 if its share is or its error is past `cut` deviations.
    pub fn weights(&self, noise: Noise, cut: f64, shares: &[f64]) -> Result<Vec<f64>> {
        let rows = self.errors.iter().zip(&self.levels).zip(shares);
        buffer::collect(rows.map(|((error, &level), &share)| {
            let is_kept = (share > 0.0) & (error.abs() <= cut * noise.at(level));
            if is_kept { (CORNER * noise.scale / error.abs()).min(1.0) } else { 0.0 }
        }))
    }
}

pub fn target_of(cx: &Context, tiles: &dyn Tiles) -> Result<Vec<f64>> {
    cx.build(tiles.samples(), |rows, out| tiles.read(cx, tiles.variables() - 1, rows.start, out))
}

/// Rows that are in a fit already, and whose weights stay as they are.
pub struct Settled {
    pub sums: Matrix,
    pub scale: f64,
}

/// The weight of each row, apart from its share. It starts from the median target, so that no
/// first fit has been drawn to the outliers.
pub fn huber_weights(
    cx: &Context,
    tiles: &dyn Tiles,
    shares: &[f64],
    settled: Option<&Settled>,
) -> Result<Vec<f64>> {
    let (target, mut tally) = (target_of(cx, tiles)?, Tally::new(tiles));
    let is_crowded = settled.is_none() && is_crowded(tiles);
    let is_wide = is_crowded && tiles.variables() > tiles.samples();
    let counts_leverage = settled.is_none() && tiles.samples() < AMPLE_ROWS * tiles.variables();
    let noise_of = |residuals: &Residuals| {
        let noise = residuals.noise(cx, shares)?;
        Result::Ok(Noise {
            scale: noise.scale.max(settled.map_or(0.0, |each| each.scale)),
            ..noise
        })
    };
    let start = Residuals { errors: buffer::copy(&target)?, levels: buffer::zeroed(target.len())? };
    let mut noise = noise_of(&start)?;
    // Crowded features would follow an outlier of any weight.
    let mut weights =
        start.weights(noise, if is_crowded { GROSS } else { f64::INFINITY }, shares)?;
    let (mut errors, mut leverages) = (start.errors, Vec::new());
    drop(start.levels);
    for step in 0..MOST_STEPS {
        let mut shared = weights;
        shared.iter_mut().zip(shares).for_each(|(weight, share)| *weight *= share);
        let mut sums = tally.sums(cx, &shared)?;
        settled.iter().for_each(|settled| sums.add(&settled.sums));
        let moments = Moments::new(sums);
        let factor = ridged_factor(cx, &moments, noise, is_wide)?;
        let features = tiles.variables() - 1;
        let mut slopes = moments.products[features][..features].to_vec();
        factor.solve(&mut slopes);
        let mut residuals =
            Residuals::new(cx, tiles, &target, &Plane::through(&moments.means, slopes))?;
        let moves = residuals.errors.iter().zip(&errors).zip(&shared);
        let movement: f64 = moves.map(|((new, old), weight)| weight * (new - old).powi(2)).sum();
        errors.copy_from_slice(&residuals.errors);
        if counts_leverage && (step + 1).is_power_of_two() {
            leverages = doubts(cx, tiles, &shared, &moments, &factor)?;
        }
        leave_out(&mut residuals.errors, &leverages, &shared);
        let total: f64 = shared.iter().sum();
        drop(shared);
        noise = noise_of(&residuals)?;
        weights = residuals.weights(noise, GROSS, shares)?;
        // Doubt may excuse a row's error, but must not give it more pull than Huber allows.
        for (weight, error) in weights.iter_mut().zip(&errors).take(leverages.len()) {
            *weight = weight.min(CORNER * noise.scale / error.abs());
        }
        if step > 0 && movement < total * (SETTLED * noise.scale).powi(2) {
            break;
        }
    }
    Ok(weights)
}

/// The ridge is as if the features shared out the target's variance, and fades as rows outnumber
/// them. `is_wide` says that the features are at least as many as the rows.
fn ridged_factor(cx: &Context, moments: &Moments, noise: Noise, is_wide: bool) -> Result<Cholesky> {
    let features = moments.means.len() - 1;
    let stiffness = features as f64
        * (features as f64 / moments.weight).min(1.0)
        * (noise.scale * MEDIAN_ABSOLUTE).min(1.0).powi(2)
        * if is_wide { STIFFER } else { 1.0 };
    Cholesky::new(cx, &moments.products, features, |at| {
        let squares = moments.products[at][at];
        // Features that outnumber the rows come already scaled.
        let variance = if is_wide { 1.0 } else { squares / moments.weight };
        let rounding = 1e-12 * (squares + moments.weight * moments.means[at].powi(2));
        (stiffness * variance + rounding).max(1e-60)
    })
}
