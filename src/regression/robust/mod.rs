//! fidcore's own method: set faults aside, then average over subsets of the features.

mod admission;
mod huber;
mod moments;
mod noise;
mod profile;
mod screen;
mod suspects;

use fearless_simd::dispatch;

use self::huber::Huber;
use self::moments::Moments;
use self::profile::Profile;
use self::screen::screen;
use self::suspects::Suspects;
use super::design::{Design, Tiles};
use super::least_squares::{EXACT, LeastSquares};
use super::subsets::posterior_average;
use super::{Fit, Subsets};
use crate::linalg::{Cholesky, Matrix, add_products};
use crate::order::{Column, Kind, argsort};
use crate::runtime::{Context, buffer};
use crate::{Error, Result};

/// Up to this many values, the many passes read a copy that stays in cache.
const COPIED_VALUES: usize = 1 << 21;

pub fn fit_robust(cx: &Context, mut design: Design, subsets: Subsets) -> Result<Fit> {
    let (samples, variables) = (design.samples(), design.variables());
    if samples < 2 {
        let column = design
            .columns
            .iter()
            .find(|column| (0..column.len()).any(|row| column.is_missing(row)));
        return Err(Error::TooFewRows {
            column: column.map_or(0, |column| column.id),
            rows: samples,
        });
    }
    let suspects = find_suspects(cx, &mut design)?;
    let is_wide = variables > samples;
    let copy =
        (is_wide || samples * variables <= COPIED_VALUES).then(|| copy(cx, &design)).transpose()?;
    let tiles: &dyn Tiles = copy.as_ref().map_or(&design, |copy| copy);
    let narrow = copy.as_ref().filter(|_| is_wide).map(|copy| narrowed(cx, copy)).transpose()?;
    let fit = screen(cx, narrow.as_ref().map_or(tiles, |narrow| narrow), suspects)?;

    let (standardized, correlations) = Moments::new(cx, tiles, &fit.weights)?.correlations()?;
    if !is_wide
        && is_nearly_exact(cx, &correlations)?
        && let Some(exact) = exact_fit(cx, &design, &fit)?
    {
        return Ok(exact);
    }
    let worth = independent_samples(cx, tiles, &fit)?;
    let average = posterior_average(cx, &correlations, worth, subsets)?;
    Fit::new(&design, &standardized, average, fit.kept)
}

/// Also centres the design on its medians, and scales it by spreads that no fault inflates much.
fn find_suspects(cx: &Context, design: &mut Design) -> Result<Suspects> {
    let (samples, variables) = (design.samples(), design.variables());
    // A long column's sort has tasks of its own, and too many buffers to hold for several.
    let shared = if samples > 1 << 16 { 0 } else { samples * variables };
    let profiles = cx.map(variables, shared, |variable| Profile::new(cx, design, variable))?;
    let suspects = Suspects::new(cx, design, &profiles)?;
    for (variable, (unit, profile)) in design.units.iter_mut().zip(profiles).enumerate() {
        let most = profile.inner_spread * if variable + 1 < variables { 20.0 } else { 1.0 };
        let spread = if most > 0.0 { profile.spread.min(most) } else { profile.spread };
        (unit.origin, unit.scale) =
            (profile.median, if spread > 1e-280 { 1.0 / spread } else { 1.0 });
    }
    Ok(suspects)
}

fn copy(cx: &Context, design: &Design) -> Result<Matrix> {
    let mut copy = Matrix::zeros(design.variables(), design.samples())?;
    (0..design.variables()).for_each(|variable| design.read(cx, variable, 0, &mut copy[variable]));
    Ok(copy)
}

/// As many features as samples, with the same inner products. A ridge cannot tell them apart.
fn narrowed(cx: &Context, wide: &Matrix) -> Result<Matrix> {
    let (samples, features) = (wide.columns(), wide.rows() - 1);
    let scale = |values: &[f64]| {
        let squares: f64 = values.iter().map(|value| value * value).sum();
        (samples as f64 / squares.max(1e-200)).sqrt()
    };
    // Fewer features get a weaker ridge, which this makes up for.
    let share = (samples as f64 / features as f64).sqrt();
    let scales: Vec<_> = (0..features).map(|feature| share * scale(&wide[feature])).collect();
    let mut products = Matrix::zeros(samples, samples)?;
    for (first, scales) in (0..).step_by(256).zip(scales.chunks(256)) {
        cx.poll()?;
        let tile = Matrix::from_fn(samples, scales.len(), |sample, at| {
            wide[first + at][sample] * scales[at]
        })?;
        dispatch!(cx.level(), simd => add_products(simd, &tile, &mut products));
    }
    let Cholesky { lower } = Cholesky::new(cx, &products, samples, |_| 1e-12 * samples as f64)?;
    Matrix::from_fn(samples + 1, samples, |variable, sample| {
        if variable < samples { lower[sample][variable] } else { wide[features][sample] }
    })
}

fn is_nearly_exact(cx: &Context, correlations: &Matrix) -> Result<bool> {
    let target = correlations.rows() - 1;
    let factor = Cholesky::new(cx, correlations, target + 1, |_| 1e-13)?;
    Ok(factor.lower[target][target] < 1e-3)
}

/// The plain least-squares fit, if it leaves the kept rows no residual and they determine it.
fn exact_fit(cx: &Context, design: &Design, fit: &Huber) -> Result<Option<Fit>> {
    let unit = design.units[design.features()];
    let targets = fit.target.iter().zip(&fit.kept).filter(|(_, kept)| **kept);
    let largest = targets
        .fold(0.0, |most: f64, (target, _)| most.max((target + unit.origin * unit.scale).abs()));
    let mut plain = LeastSquares::on_chosen(cx, design, buffer::copy(&fit.kept)?, |_, _| ())?;
    let tolerance = EXACT * largest;
    if !plain.is_exact(cx, design, tolerance)? || !plain.is_determined() {
        return Ok(None);
    }
    // Against so small a scale, rounding alone may have set a row aside.
    LeastSquares::near(cx, design, &plain.plane, tolerance)?.into_fit(design).map(Some)
}

/// How many independent rows the kept ones are worth.
///
/// Rows of one workload share their error, and counting each would trust every quirk of the
/// workloads at hand. Rows with the same features above their medians stand in for a workload.
fn independent_samples(cx: &Context, tiles: &dyn Tiles, fit: &Huber) -> Result<f64> {
    let features = tiles.variables() - 1;
    let patterns = super::scan::map(cx, tiles, |tile, patterns: &mut [u64]| {
        dispatch!(cx.level(), _ => for feature in 0..features {
            for (pattern, &value) in patterns.iter_mut().zip(&tile[feature]) {
                *pattern = pattern.rotate_left(1) ^ u64::from(value > 0.0);
            }
        })
    })?;
    let sorted = argsort(cx, &Column::strided(Kind::Unsigned, patterns.into(), 1))?;
    let pull = |&row: &u32| fit.weights[row as usize] * fit.errors[row as usize];
    let apart: f64 = sorted.order.iter().map(|row| pull(row).powi(2)).sum();
    let together: f64 = sorted.runs().map(|rows| rows.iter().map(pull).sum::<f64>().powi(2)).sum();
    // Halving keeps chance from shrinking a sound model, and did best on real counters.
    let design_effect = (0.5 * together / apart).max(1.0);
    let kept = fit.kept.iter().filter(|&&kept| kept).count() as f64;
    Ok((kept / design_effect).max(kept.min(4.0 * features as f64)))
}
