//! Huber's regression by reweighted least squares, which gives gross errors no weight at all.

use super::crowded::is_crowded;
use super::knob;
use super::leverage::{doubts, leave_out};
use super::moments::{Moments, Tally};
use super::noise::{LEAST_SCALE, MEDIAN_ABSOLUTE, Noise};
use crate::Result;
use crate::linalg::{Cholesky, Matrix};
use crate::regression::plane::Plane;
use crate::regression::scan::map;
use crate::regression::tiles::Tiles;
use crate::runtime::{Context, buffer};

/// A fit has settled when its values move by less than this many standard deviations.
const SETTLED: f64 = 0.03;
const MOST_STEPS: usize = 25;

pub fn times(weights: &[f64], shares: &[f64]) -> Result<Vec<f64>> {
    buffer::collect(weights.iter().zip(shares).map(|(weight, share)| weight * share))
}

/// How the rows lie around a plane.
pub struct Residuals {
    pub errors: Vec<f64>,
    /// The lesser of each row's target and fitted value, since a fault may inflate either.
    pub levels: Vec<f64>,
}

impl Residuals {
    pub fn new(cx: &Context, tiles: &dyn Tiles, target: &[f64], plane: &Plane) -> Result<Self> {
        let mut errors = map(cx, tiles, |tile, out| out.copy_from_slice(plane.evaluate(cx, tile)))?;
        let levels = buffer::collect(target.iter().zip(&errors).map(|(&a, &b)| if a < b { a } else { b }))?;
        errors.iter_mut().zip(target).for_each(|(fitted, target)| *fitted = target - *fitted);
        Ok(Self { errors, levels })
    }

    pub fn noise(&self, cx: &Context, shares: &[f64]) -> Result<Noise> {
        Noise::new(cx, &self.errors, &self.levels, shares)
    }

    /// Each row's weight, which is 0 if its share is or its error is past `cut` deviations.
    pub fn weights(&self, noise: Noise, cut: f64, shares: &[f64]) -> Result<Vec<f64>> {
        let (corner, local) = (knob("corner", 1.345), knob("local", 0.0) > 0.0);
        let rows = self.errors.iter().zip(&self.levels).zip(shares);
        buffer::collect(rows.map(|((error, &level), &share)| {
            let is_kept = (share > 0.0) & (error.abs() <= cut * noise.at(level));
            let scale = if local { noise.at(level) } else { noise.scale };
            if is_kept { (corner * scale / error.abs()).min(1.0) } else { 0.0 }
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

/// The weight of each row, apart from its share.
pub fn huber_weights(cx: &Context, tiles: &dyn Tiles, shares: &[f64], settled: Option<&Settled>) -> Result<Vec<f64>> {
    let (samples, features) = (tiles.samples(), tiles.variables() - 1);
    let (target, mut tally, mut leverages) = (target_of(cx, tiles)?, Tally::new(tiles), None);
    let least_scale = settled.as_ref().map_or(LEAST_SCALE, |settled| settled.scale);
    let mut residuals = Residuals { errors: buffer::copy(&target)?, levels: buffer::zeroed(samples)? };
    let mut noise = residuals.noise(cx, shares)?;
    noise.scale = noise.scale.max(least_scale);
    let mut weights = residuals.weights(noise, f64::INFINITY, shares)?;
    let mut before = residuals.errors;
    for step in 0..MOST_STEPS {
        let shared = times(&weights, shares)?;
        let mut sums = tally.sums(cx, &shared)?;
        settled.iter().for_each(|settled| sums.add(&settled.sums));
        let moments = Moments::new(sums);
        // With as many features as rows, it is as if they shared out the target's variance.
        let crowding = (features as f64 / moments.weight).min(1.0);
        let stiffness = features as f64 * crowding * (noise.scale * MEDIAN_ABSOLUTE).min(1.0).powi(2) * knob("stiff", 1.0);
        let ridge = |at: usize| {
            let squares = moments.products[at][at];
            let variance = if features >= samples && settled.is_none() { 1.0 } else { squares / moments.weight };
            (stiffness * variance + 1e-12 * (squares + moments.weight * moments.means[at].powi(2))).max(1e-60)
        };
        let factor = Cholesky::new(cx, &moments.products, features, ridge)?;
        let mut slopes = moments.products[features][..features].to_vec();
        factor.solve(&mut slopes);
        residuals = Residuals::new(cx, tiles, &target, &Plane::through(&moments.means, slopes))?;
        let moves = residuals.errors.iter().zip(&before).zip(&shared);
        let movement: f64 = moves.map(|((new, old), weight)| weight * (new - old).powi(2)).sum();
        before.copy_from_slice(&residuals.errors);
        let _ = is_crowded(tiles);
        if settled.is_none() && samples < knob("lev", 30.0) as usize * (features + 1) {
            if (step + 1).is_power_of_two() {
                leverages = Some(doubts(cx, tiles, &shared, &moments, &factor)?);
            }
            leverages.iter().for_each(|doubts| leave_out(&mut residuals.errors, doubts, &shared));
        }
        noise = residuals.noise(cx, shares)?;
        noise.scale = noise.scale.max(least_scale);
        weights = residuals.weights(noise, knob("cut", 8.0), shares)?;
        if leverages.is_some() { weights.iter_mut().zip(&before).for_each(|(weight, error)| *weight = weight.min(1.345 * noise.scale / error.abs())); }
        if knob("debug", 0.0) > 1.0 { eprintln!("step {step} scale {} growth {} out {}", noise.scale, noise.growth, weights.iter().filter(|&&w| w == 0.0).count()); }
        if step > 0 && movement < shared.iter().sum::<f64>() * (SETTLED * noise.scale).powi(2) {
            break;
        }
    }
    Ok(weights)
}
