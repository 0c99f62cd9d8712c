//! Sources of samples, which the kernels read a tile at a time.
//!
//! A sample is a usable row of the caller's table. A tile is a matrix with a column for each of a
//! run of samples, and a row for each variable: first the features, then the target.

use crate::Result;
use crate::linalg::Matrix;
use crate::runtime::Context;

/// The most samples in a tile.
pub const TILE: usize = 256;

pub trait Tiles: Sync {
    fn samples(&self) -> usize;

    fn variables(&self) -> usize;

    /// Reads one variable's values from sample `start` on.
    fn read(&self, cx: &Context, variable: usize, start: usize, values: &mut [f64]);

    /// Reads one variable's values at the given samples.
    fn pick(&self, variable: usize, samples: &[u32], values: &mut [f64]);

    fn copy(&self, cx: &Context, variables: &[usize]) -> Result<Matrix> {
        let mut copy = Matrix::zeros(variables.len(), self.samples())?;
        variables.iter().enumerate().for_each(|(at, &each)| self.read(cx, each, 0, &mut copy[at]));
        Ok(copy)
    }

    /// Fills the tile with the samples from `start` on.
    fn load(&self, cx: &Context, start: usize, tile: &mut Matrix) {
        (0..self.variables()).for_each(|at| self.read(cx, at, start, &mut tile[at]));
    }
}

/// A matrix with a row for each variable.
impl Tiles for Matrix {
    fn samples(&self) -> usize {
        self.columns()
    }

    fn variables(&self) -> usize {
        self.rows()
    }

    fn read(&self, _: &Context, variable: usize, start: usize, values: &mut [f64]) {
        values.copy_from_slice(&self[variable][start..][..values.len()]);
    }

    fn pick(&self, variable: usize, samples: &[u32], values: &mut [f64]) {
        let row = &self[variable];
        values.iter_mut().zip(samples).for_each(|(value, &sample)| *value = row[sample as usize]);
    }
}

/// A view of the listed samples of another source.
pub struct Picked<'a>(pub &'a dyn Tiles, pub &'a [u32]);

impl Tiles for Picked<'_> {
    fn samples(&self) -> usize {
        self.1.len()
    }

    fn variables(&self) -> usize {
        self.0.variables()
    }

    fn read(&self, _: &Context, variable: usize, start: usize, values: &mut [f64]) {
        self.0.pick(variable, &self.1[start..][..values.len()], values);
    }

    fn pick(&self, variable: usize, samples: &[u32], values: &mut [f64]) {
        let samples: Vec<_> = samples.iter().map(|&sample| self.1[sample as usize]).collect();
        self.0.pick(variable, &samples, values);
    }
}
