//! Fits on all folds but one and scores on that one, for every fold at once, from Gram matrices.

use fearless_simd::dispatch;

use super::moments::CONSTANT;
use super::noise::LEAST_SCALE;
use crate::Result;
use crate::linalg::Matrix;
use crate::linalg::batched::{Batch, BatchedGram, batch, less_products};
use crate::linalg::lanes::LANES;
use crate::runtime::Context;

/// Each fold's slopes, then -1 for the target, then its intercept.
pub type Terms = Vec<Batch>;

/// Each fold's weighted Gram matrix of the variables and a column of ones.
pub type FoldGrams = BatchedGram;

pub fn total(sums: &FoldGrams) -> Result<Matrix> {
    let mut total = Matrix::zeros(sums.size(), sums.size())?;
    for row in 0..sums.size() {
        total[row].iter_mut().zip(&sums[row]).for_each(|(sum, folds)| *sum = folds.iter().sum());
    }
    Ok(total)
}

pub fn weights(sums: &FoldGrams) -> Batch {
    sums[sums.size() - 1][sums.size() - 1]
}

/// Returns each fold's root mean square error under its own `terms`, times the fold's weight.
pub fn losses(cx: &Context, sums: &FoldGrams, terms: &Terms) -> Batch {
    let (mut squares, weights) = ([0.0; LANES], weights(sums));
    dispatch!(cx.level(), _ => for (row, term) in terms.iter().enumerate() {
        let earlier = less_products([0.0; LANES], &sums[row][..row], terms);
        squares = batch(|at| squares[at] + term[at] * (term[at] * sums[row][row][at] - 2.0 * earlier[at]));
    });
    batch(|at| (squares[at] * weights[at]).max((LEAST_SCALE * weights[at]).powi(2)).sqrt())
}

pub struct Training {
    means: Vec<Batch>,
    /// The reciprocal of each variable's length, or 0 if it is constant.
    scales: Vec<Batch>,
    pub correlations: BatchedGram,
}

impl Training {
    /// Builds each fold's training set from the other folds of `sums` and of `more`.
    pub fn new(cx: &Context, sums: &FoldGrams, more: Option<&FoldGrams>) -> Result<Self> {
        let variables = sums.size() - 1;
        // Add up the other folds, since subtracting a huge fold from the total would lose digits.
        let others = |row: usize, column: usize| {
            let mut own = sums[row][column];
            more.iter().for_each(|more| own = batch(|at| own[at] + more[row][column][at]));
            let mut others = [0.0; LANES];
            for step in [1, 2, 4] {
                others = batch(|at| others[at] + own[at ^ step]);
                own = batch(|at| own[at] + own[at ^ step]);
            }
            others
        };
        let weight = others(variables, variables).map(|weight| weight.max(f64::MIN_POSITIVE));
        let (mut means, mut scales) = (Vec::new(), Vec::new());
        let mut correlations = BatchedGram::zeros(variables)?;
        dispatch!(cx.level(), _ => for row in 0..variables {
            let (sum, square) = (others(variables, row), others(row, row));
            let mean = batch(|at| sum[at] / weight[at]);
            let scale = batch(|at| {
                let squares = square[at] - sum[at] * mean[at];
                if squares > CONSTANT * square[at] { squares.sqrt().recip() } else { 0.0 }
            });
            means.push(mean);
            scales.push(scale);
            for (column, entry) in correlations[row].iter_mut().enumerate() {
                let (product, mean, other) = (others(row, column), means[column], scales[column]);
                *entry = batch(|at| ((product[at] - sum[at] * mean[at]) * scale[at] * other[at]).clamp(-1.0, 1.0));
            }
        });
        Ok(Self { means, scales, correlations })
    }

    /// Converts slopes for columns of length 1 back to the variables' units.
    pub fn terms(&self, mut slopes: Vec<Batch>) -> Terms {
        let target = slopes.len();
        let length = self.scales[target].map(|scale| if scale > 0.0 { scale.recip() } else { 0.0 });
        for (slope, scale) in slopes.iter_mut().zip(&self.scales) {
            *slope = batch(|at| slope[at] * scale[at] * length[at]);
        }
        let intercept = less_products(self.means[target], &slopes, &self.means);
        slopes.extend([[-1.0; LANES], intercept]);
        slopes
    }
}
