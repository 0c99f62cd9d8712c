//! Huber regression by iteratively reweighted least squares. Gross outliers get weight 0.

use super::high_dimensional::is_high_dimensional;
use super::leverage::{leave_out, prediction_variances};
use super::moments::{IncrementalGram, Moments};
use super::noise::{GROSS, MEDIAN_ABSOLUTE, Noise};
use crate::Result;
use crate::linalg::{Cholesky, Matrix};
use crate::regression::plane::Plane;
use crate::regression::scan::map;
use crate::regression::tiles::Tiles;
use crate::runtime::{Context, buffer};

/// Huber's constant, in standard deviations. It gives 95% efficiency on normal errors.
const HUBER_K: f64 = 1.345;
/// With this many rows per variable, leverage is taken to be too small to mask an outlier.
const AMPLE_ROWS: usize = 30;
/// The ridge grows by this factor if features outnumber rows, so that they do not fit the outliers.
const WIDE_RIDGE: f64 = 10.0;
/// The iteration stops once the fitted values move by less than this many standard deviations.
const CONVERGED: f64 = 0.03;
const MOST_STEPS: usize = 25;

pub struct Residuals {
    pub errors: Vec<f64>,
    /// The lesser of each row's target and fitted value, since a fault may inflate either.
    pub levels: Vec<f64>,
}

impl Residuals {
    pub fn new(cx: &Context, tiles: &dyn Tiles, target: &[f64], plane: &Plane) -> Result<Self> {
        let mut errors = map(cx, tiles, |tile, out| out.copy_from_slice(plane.evaluate(cx, tile)))?;
        let levels = cx.build(target.len(), |rows, levels| {
            for ((level, &a), &b) in levels.iter_mut().zip(&target[rows.clone()]).zip(&errors[rows])
            {
                *level = if a < b { a } else { b };
            }
        })?;
        cx.update(&mut errors, |rows, fitted| {
            fitted.iter_mut().zip(&target[rows]).for_each(|(each, target)| *each = target - *each);
        })?;
        Ok(Self { errors, levels })
    }

    /// Returns Huber's weights, with 0 for a case weight of 0 or an error over `cut` deviations.
    pub fn weights(
        &self,
        cx: &Context,
        noise: Noise,
        cut: f64,
        case_weights: &[f64],
    ) -> Result<Vec<f64>> {
        cx.build(case_weights.len(), |rows, weights| {
            let residuals = self.errors[rows.clone()].iter().zip(&self.levels[rows.clone()]);
            for ((weight, &case), (error, &level)) in
                weights.iter_mut().zip(&case_weights[rows]).zip(residuals)
            {
                let is_kept =
                    (case > 0.0) & (error.abs() <= cut * noise.scale.max(noise.growth * level));
                *weight =
                    if is_kept { (HUBER_K * noise.scale / error.abs()).min(1.0) } else { 0.0 };
            }
        })
    }
}

pub fn target_of(cx: &Context, tiles: &dyn Tiles) -> Result<Vec<f64>> {
    cx.build(tiles.samples(), |rows, out| tiles.read(cx, tiles.variables() - 1, rows.start, out))
}

/// The Gram matrix and error scale of rows that join a fit with fixed weights.
pub struct FixedRows {
    pub sums: Matrix,
    pub scale: f64,
}

/// Returns each row's Huber weight, which excludes its case weight. The iteration starts from the
/// median target, because outliers would skew a least-squares start.
pub fn huber_weights(
    cx: &Context,
    tiles: &dyn Tiles,
    case_weights: &[f64],
    fixed: Option<&FixedRows>,
) -> Result<Vec<f64>> {
    let (target, mut gram) = (target_of(cx, tiles)?, IncrementalGram::new(tiles));
    let is_high_dimensional = fixed.is_none() && is_high_dimensional(tiles);
    let is_wide = is_high_dimensional && tiles.variables() > tiles.samples();
    let counts_leverage = fixed.is_none() && tiles.samples() < AMPLE_ROWS * tiles.variables();
    let noise_of = |residuals: &Residuals| {
        let noise = Noise::new(cx, &residuals.errors, &residuals.levels, case_weights)?;
        Result::Ok(Noise { scale: noise.scale.max(fixed.map_or(0.0, |each| each.scale)), ..noise })
    };
    let start = Residuals { errors: buffer::copy(&target)?, levels: buffer::zeroed(target.len())? };
    let mut noise = noise_of(&start)?;
    // With so many features, the fit would follow an outlier of any weight above 0.
    let cut = if is_high_dimensional { GROSS } else { f64::INFINITY };
    let mut weights = start.weights(cx, noise, cut, case_weights)?;
    let (mut errors, mut variances) = (start.errors, Vec::new());
    drop(start.levels);
    for step in 0..MOST_STEPS {
        let mut combined = weights;
        cx.update(&mut combined, |rows, own| {
            own.iter_mut().zip(&case_weights[rows]).for_each(|(weight, case)| *weight *= case);
        })?;
        let mut sums = gram.sums(cx, &combined)?;
        fixed.iter().for_each(|fixed| sums.add(&fixed.sums));
        let moments = Moments::new(sums);
        let factor = ridged_factor(cx, &moments, noise, is_wide)?;
        let features = tiles.variables() - 1;
        let mut slopes = moments.products[features][..features].to_vec();
        factor.solve(&mut slopes);
        let mut residuals =
            Residuals::new(cx, tiles, &target, &Plane::through(&moments.means, slopes))?;
        let moves = residuals.errors.iter().zip(&mut errors).zip(&combined);
        let (movement, total) =
            moves.fold((0.0, 0.0), |(movement, total), ((&new, old), weight)| {
                (movement + weight * (new - std::mem::replace(old, new)).powi(2), total + weight)
            });
        if counts_leverage && (step + 1).is_power_of_two() {
            variances = prediction_variances(cx, tiles, &combined, &moments, &factor)?;
        }
        leave_out(&mut residuals.errors, &variances, &combined);
        drop(combined);
        noise = noise_of(&residuals)?;
        weights = residuals.weights(cx, noise, GROSS, case_weights)?;
        // The leverage correction can shrink a residual, but must not raise the row's weight.
        for (weight, error) in weights.iter_mut().zip(&errors).take(variances.len()) {
            *weight = weight.min(HUBER_K * noise.scale / error.abs());
        }
        if step > 0 && movement < total * (CONVERGED * noise.scale).powi(2) {
            break;
        }
    }
    Ok(weights)
}

/// Factors the Gram matrix with a ridge whose prior is that the features share the target's
/// variance equally. The ridge fades as rows outnumber features.
fn ridged_factor(cx: &Context, moments: &Moments, noise: Noise, is_wide: bool) -> Result<Cholesky> {
    let features = moments.means.len() - 1;
    let ridge = features as f64
        * (features as f64 / moments.weight).min(1.0)
        * (noise.scale * MEDIAN_ABSOLUTE).min(1.0).powi(2)
        * if is_wide { WIDE_RIDGE } else { 1.0 };
    Cholesky::new(cx, &moments.products, features, |at| {
        let squares = moments.products[at][at];
        // `narrowed` has already scaled the features of a wide table.
        let variance = if is_wide { 1.0 } else { squares / moments.weight };
        let rounding = 1e-12 * (squares + moments.weight * moments.means[at].powi(2));
        (ridge * variance + rounding).max(1e-60)
    })
}
