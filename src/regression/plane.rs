//! A linear function of the features, and its values.

use fearless_simd::dispatch;

use super::design::{Design, Unit};
use super::scan::map;
use super::tiles::Tiles;
use crate::linalg::lanes::{LANES, LaneBlock};
use crate::linalg::{Matrix, combine};
use crate::runtime::Context;
use crate::{Error, Result};

#[derive(Clone)]
pub struct Plane {
    pub coefficients: Vec<f64>,
    pub intercept: f64,
}

impl Plane {
    /// Returns the plane with these coefficients through `means`, whose last is the target's.
    pub fn through(means: &[f64], coefficients: Vec<f64>) -> Self {
        let terms = coefficients.iter().zip(means);
        let intercept = terms.fold(means[coefficients.len()], |rest, (a, b)| rest - a * b);
        Self { coefficients, intercept }
    }

    /// Writes the fitted values to the tile's spare last row, and returns that row.
    pub fn evaluate<'a>(&self, cx: &Context, tile: &'a mut Matrix) -> &'a mut [f64] {
        let (spare, len) = (tile.rows() - 1, tile.columns());
        let (variables, out) = tile.split_mut(spare);
        dispatch!(cx.level(), simd => {
            out.fill(LaneBlock([self.intercept; LANES]));
            combine(simd, variables, [&self.coefficients], out);
        });
        let (values, padding) = bytemuck::cast_slice_mut(out).split_at_mut(len);
        padding.fill(0.0);
        values
    }

    /// Eq. 10 of Li and Zhou, for the tile's samples.
    pub fn residuals<'a>(
        &self,
        cx: &Context,
        tile: &'a mut Matrix,
    ) -> impl Iterator<Item = f64> + 'a {
        self.evaluate(cx, tile);
        let spare = tile.rows() - 1;
        tile[spare - 1].iter().zip(&tile[spare]).map(|(target, fitted)| target - fitted)
    }

    pub fn all_residuals(&self, cx: &Context, tiles: &dyn Tiles) -> Result<Vec<f64>> {
        map(cx, tiles, |tile, out| {
            out.iter_mut().zip(self.residuals(cx, tile)).for_each(|(out, each)| *out = each);
        })
    }

    /// Converts the plane from the design's units to the caller's.
    pub fn unscaled(&self, design: &Design) -> Result<Self> {
        let target = design.units[design.features()];
        let mut intercept = self.intercept / target.scale + target.origin;
        for (coefficient, unit) in self.coefficients.iter().zip(&design.units) {
            intercept -= coefficient * (unit.scale / target.scale) * unit.origin;
        }
        let coefficients = unscaled_slopes(&self.coefficients, design);
        let plane = Self { coefficients, intercept: intercept / target.power };
        let is_lost = |(scaled, plain): (&f64, &f64)| {
            !plain.is_finite() || scaled.abs() > 1e-9 && plain.abs() < f64::MIN_POSITIVE
        };
        let lost = self.coefficients.iter().zip(&plane.coefficients).position(is_lost);
        match lost.or((!plane.intercept.is_finite()).then_some(design.features())) {
            Some(variable) => Err(Error::OutOfRange { column: design.columns[variable].id }),
            None => Ok(plane),
        }
    }
}

/// Converts slopes, or their standard errors, from the design's units to the caller's.
pub fn unscaled_slopes(slopes: &[f64], design: &Design) -> Vec<f64> {
    let target = design.units[design.features()];
    let convert = |(&slope, unit): (&f64, &Unit)| match slope * (unit.scale / target.scale) {
        0.0 => 0.0,
        slope => slope * (unit.power / target.power),
    };
    slopes.iter().zip(&design.units).map(convert).collect()
}
