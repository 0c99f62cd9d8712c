//! Weighted Gram matrices and means. They are faster than QR, and accurate enough under a ridge.

use crate::Result;
use crate::linalg::{Matrix, add_products};
use crate::regression::Standardized;
use crate::regression::scan::{Cost, reduce};
use crate::regression::tiles::{Picked, Tiles};
use crate::runtime::{Context, buffer};

/// A variable is constant if centring leaves at most this share of its sum of squares.
pub const CONSTANT: f64 = 1e-13;
/// An update saves no time with fewer variables than this, or with more variables than samples.
const FEWEST_TO_UPDATE: usize = 12;
/// A sum that falls below this share of its peak has lost too many digits, and is recomputed.
const CANCELLED: f64 = 0.04;

/// Computes the Gram matrix of the same samples under one set of weights after another. Most
/// weights stay the same between iterations, so it reads only the samples whose weights changed.
pub struct IncrementalGram<'a> {
    tiles: &'a dyn Tiles,
    /// The previous weights and their Gram matrix.
    last: Option<(Vec<f64>, Matrix)>,
    /// The greatest value that each diagonal entry has had.
    peaks: Vec<f64>,
}

impl<'a> IncrementalGram<'a> {
    /// The variables must be roughly centred.
    pub fn new(tiles: &'a dyn Tiles) -> Self {
        Self { tiles, last: None, peaks: vec![0.0; tiles.variables() + 1] }
    }

    pub fn sums(&mut self, cx: &Context, weights: &[f64]) -> Result<Matrix> {
        if !(FEWEST_TO_UPDATE..=self.tiles.samples()).contains(&self.tiles.variables()) {
            return products(cx, self.tiles, weights);
        }
        let sums = match self.updated(cx, weights)? {
            Some(sums) => sums,
            None => {
                self.peaks.fill(0.0);
                products(cx, self.tiles, weights)?
            }
        };
        self.peaks.iter_mut().enumerate().for_each(|(at, peak)| *peak = peak.max(sums[at][at]));
        self.last = Some((buffer::copy(weights)?, sums.try_clone()?));
        Ok(sums)
    }

    /// Returns the updated Gram matrix, or `None` if recomputing is better.
    fn updated(&mut self, cx: &Context, weights: &[f64]) -> Result<Option<Matrix>> {
        let Some((mut changes, mut sums)) = self.last.take() else { return Ok(None) };
        let (mut samples, mut count) = (buffer::zeroed(weights.len())?, 0);
        // The changes overwrite the previous weights, behind the one that is being read.
        for (sample, weight) in weights.iter().enumerate() {
            let change = weight - changes[sample];
            (samples[count], changes[count]) = (sample as u32, change);
            count += usize::from(change != 0.0);
        }
        if 2 * count > weights.len() {
            return Ok(None);
        }
        sums.add(&products(cx, &Picked(self.tiles, &samples[..count]), &changes)?);
        let is_accurate = |(at, peak): (usize, &f64)| sums[at][at] >= CANCELLED * peak;
        Ok(self.peaks.iter().enumerate().all(is_accurate).then_some(sums))
    }
}

/// Returns the lower triangle of the weighted Gram matrix of the variables and a column of ones.
pub fn products(cx: &Context, tiles: &dyn Tiles, weights: &[f64]) -> Result<Matrix> {
    let ones = tiles.variables();
    let visit = |products: &mut Matrix, rows, tile: &mut Matrix| {
        tile[ones].fill(1.0);
        add_products(cx, tile, &weights[rows], products)
    };
    let merge = |mut first: Matrix, second| {
        first.add(&second);
        Ok(first)
    };
    reduce(cx, tiles, Cost::Square, || Matrix::zeros(ones + 1, ones + 1), visit, merge)
}

pub struct Moments {
    pub weight: f64,
    pub means: Vec<f64>,
    /// The lower triangle of the centred Gram matrix.
    pub products: Matrix,
}

impl Moments {
    pub fn new(mut products: Matrix) -> Self {
        let ones = products.rows() - 1;
        let weight = products[ones][ones].max(f64::MIN_POSITIVE);
        let means: Vec<_> = products[ones][..ones].iter().map(|sum| sum / weight).collect();
        for (variable, mean) in means.iter().enumerate() {
            let row = &mut products[variable][..=variable];
            let square = row[variable];
            row.iter_mut().zip(&means).for_each(|(sum, other)| *sum -= weight * mean * other);
            if row[variable] <= CONSTANT * square {
                row[variable] = 0.0;
            }
        }
        Self { weight, means, products }
    }

    /// Returns the correlation matrix with both triangles filled in.
    pub fn correlations(self, cx: &Context) -> Result<(Standardized, Matrix)> {
        let (Self { means, products, .. }, size) = (&self, self.means.len());
        let squares = (0..size).map(|at| products[at][at]).collect();
        let standardized = Standardized::new(means.clone(), squares);
        let scales = &standardized.scales;
        let correlations = Matrix::from_rows(cx, size, size, |row, entries| {
            for (column, entry) in entries.iter_mut().enumerate() {
                let product = products[row.max(column)][row.min(column)];
                *entry = (product * (scales[row] * scales[column])).clamp(-1.0, 1.0);
            }
        })?;
        Ok((standardized, correlations))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::contexts;

    #[test]
    fn updated_moments_match_direct_sums_even_after_a_huge_row_is_dropped() {
        let (variables, samples, mut rng) = (37, 700, fastrand::Rng::with_seed(0));
        let mut values = Matrix::zeros(variables, samples).unwrap();
        (0..variables).for_each(|at| values[at].fill_with(|| rng.f64() - 0.5));
        values[3][0] = 1e9;
        for cx in contexts() {
            let (mut gram, mut weights) = (IncrementalGram::new(&values), vec![1.0; samples]);
            for step in 0..6 {
                weights[1..].iter_mut().step_by(3 + step).for_each(|weight| *weight = rng.f64());
                weights[0] = f64::from(step < 3);
                let Moments { means, products, .. } =
                    Moments::new(gram.sums(&cx, &weights).unwrap());
                let deviation = |at: usize, sample: usize| values[at][sample] - means[at];
                for (a, b) in (0..variables).flat_map(|a| (0..=a).map(move |b| (a, b))) {
                    let term = |at: usize| weights[at] * deviation(a, at) * deviation(b, at);
                    let error = products[a][b] - (0..samples).map(term).sum::<f64>();
                    assert!(error.abs() < 1e-12 * (products[a][a] * products[b][b]).sqrt());
                }
            }
        }
    }
}
