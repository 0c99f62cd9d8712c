//! How far each row draws a fit towards itself.
//!
//! It costs as much to find as a whole fit, and moves little while the fit settles. So it is kept
//! in a form that a row's own weight has no part in, and found again when the others' have moved.

use fearless_simd::dispatch;

use super::moments::Moments;
use crate::Result;
use crate::linalg::lanes::{Block, LANES};
use crate::linalg::{Cholesky, add_inverse_forms};
use crate::regression::scan::map;
use crate::regression::tiles::{TILE, Tiles};
use crate::runtime::{Context, buffer};

/// How far the rows may move a fit's variance: any one row in its own direction, and all of them
/// in that of any feature.
const ROW_MOVES: f64 = 0.3;
const FEATURE_MOVES: f64 = 0.1;

#[derive(Default)]
pub struct Leverages {
    /// For each row, the variance of its value in a fit without it, over that of the noise.
    doubts: Vec<f64>,
    /// Of the fit that those were found in.
    weights: Vec<f64>,
    diagonal: Vec<f64>,
}

impl Leverages {
    pub fn new(
        cx: &Context,
        tiles: &dyn Tiles,
        weights: &[f64],
        moments: &Moments,
        factor: &Cholesky,
    ) -> Result<Self> {
        let mut doubts = map(cx, tiles, |tile, out: &mut [f64]| {
            let mut sums = [Block([1.0 / moments.weight; LANES]); TILE / LANES];
            dispatch!(cx.level(), simd => {
                for (variable, mean) in moments.means.iter().enumerate() {
                    tile[variable].iter_mut().for_each(|value| *value -= mean);
                }
                add_inverse_forms(simd, factor, tile, &mut sums);
            });
            out.copy_from_slice(&bytemuck::cast_slice(&sums)[..out.len()]);
        })?;
        for (doubt, weight) in doubts.iter_mut().zip(weights) {
            *doubt /= (1.0 - weight * *doubt).max(1e-9);
        }
        let diagonal = (0..factor.lower.rows()).map(|at| factor.lower[at][at]).collect();
        Ok(Self { doubts, weights: buffer::copy(weights)?, diagonal })
    }

    /// For a fit with these weights and this factor.
    pub fn are_stale(&self, weights: &[f64], factor: &Cholesky) -> bool {
        let row_moved = |((doubt, old), new): ((&f64, &f64), &f64)| {
            (new - old).abs() * doubt > ROW_MOVES * (1.0 + old.min(*new) * doubt)
        };
        let feature_moved = |(at, old): (usize, &f64)| {
            ((factor.lower[at][at] / old).powi(2) - 1.0).abs() > FEATURE_MOVES
        };
        self.doubts.is_empty()
            || self.diagonal.iter().enumerate().any(feature_moved)
            || self.doubts.iter().zip(&self.weights).zip(weights).any(row_moved)
    }

    /// Makes each residual that of a fit without its row, scaled down by the doubt in that fit.
    pub fn standardize(&self, residuals: &mut [f64], weights: &[f64]) {
        for ((residual, weight), doubt) in residuals.iter_mut().zip(weights).zip(&self.doubts) {
            *residual *= (1.0 + weight * doubt) / (1.0 + doubt).sqrt();
        }
    }
}
