//! Weighted means and sums of products: quicker than a QR factor, and enough under a ridge.

use fearless_simd::dispatch;

use crate::Result;
use crate::linalg::{Matrix, add_products};
use crate::regression::Standardized;
use crate::regression::design::Tiles;
use crate::regression::scan::reduce;
use crate::runtime::Context;

/// Centring leaves a constant this share of its sum of squares, by rounding.
const CONSTANT: f64 = 1e-13;

pub struct Moments {
    pub weight: f64,
    pub means: Vec<f64>,
    /// The lower triangle of the products of the deviations.
    pub products: Matrix,
}

impl Moments {
    /// The variables must be about centred already.
    pub fn new(cx: &Context, tiles: &dyn Tiles, weights: &[f64]) -> Result<Self> {
        let ones = tiles.variables();
        let mut products = reduce(
            cx,
            tiles,
            || Matrix::zeros(ones + 1, ones + 1),
            |products, rows, tile| {
                dispatch!(cx.level(), simd => {
                    for (root, weight) in tile[ones].iter_mut().zip(&weights[rows]) {
                        *root = weight.sqrt();
                    }
                    let (variables, roots) = tile.split_mut(ones);
                    for variable in variables.chunks_exact_mut(roots.len()) {
                        for (block, root) in variable.iter_mut().zip(&*roots) {
                            block.set(block.get(simd) * root.get(simd));
                        }
                    }
                    add_products(simd, tile, products);
                })
            },
            |mut first, second| {
                first.add(&second);
                Ok(first)
            },
        )?;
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
        Ok(Self { weight, means, products })
    }

    /// The whole symmetric matrix of correlations.
    pub fn correlations(self) -> Result<(Standardized, Matrix)> {
        let (Self { means, products, .. }, size) = (&self, self.means.len());
        let squares = (0..size).map(|at| products[at][at]).collect();
        let standardized = Standardized::new(means.clone(), squares);
        let scales = &standardized.scales;
        let correlations = Matrix::from_fn(size, size, |row, column| {
            let (later, earlier) = (row.max(column), row.min(column));
            (products[later][earlier] * scales[later] * scales[earlier]).clamp(-1.0, 1.0)
        })?;
        Ok((standardized, correlations))
    }
}
