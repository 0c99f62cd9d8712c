//! Fits on all folds but one, for every fold at once, from their sums of products.

use fearless_simd::dispatch;

use super::moments::CONSTANT;
use super::noise::LEAST_SCALE;
use crate::Result;
use crate::linalg::Matrix;
use crate::linalg::abreast::{Abreast, Each, each, less_products};
use crate::linalg::lanes::LANES;
use crate::runtime::Context;

/// The slopes of a plane for each fold, then -1 for the target, then the intercepts.
pub type Terms = Vec<Each>;

/// The weighted products of each fold's variables, and of a last one that is 1.
pub type Sums = Abreast;

pub fn total(sums: &Sums) -> Result<Matrix> {
    let mut total = Matrix::zeros(sums.size(), sums.size())?;
    for row in 0..sums.size() {
        total[row].iter_mut().zip(&sums[row]).for_each(|(sum, folds)| *sum = folds.iter().sum());
    }
    Ok(total)
}

pub fn weights(sums: &Sums) -> Each {
    sums[sums.size() - 1][sums.size() - 1]
}

/// The root mean square of each plane's errors on its own fold, times that fold's weight.
pub fn losses(cx: &Context, sums: &Sums, terms: &Terms) -> Each {
    let (mut squares, weights) = ([0.0; LANES], weights(sums));
    dispatch!(cx.level(), _ => for (row, term) in terms.iter().enumerate() {
        let earlier = less_products([0.0; LANES], &sums[row][..row], terms);
        squares = each(|at| squares[at] + term[at] * (term[at] * sums[row][row][at] - 2.0 * earlier[at]));
    });
    each(|at| (squares[at] * weights[at]).max((LEAST_SCALE * weights[at]).powi(2)).sqrt())
}

pub struct Training {
    means: Vec<Each>,
    /// The reciprocal of each variable's length, or 0 if it is constant.
    scales: Vec<Each>,
    pub correlations: Abreast,
}

impl Training {
    /// `more` rows join those of `sums`.
    pub fn new(cx: &Context, sums: &Sums, more: Option<&Sums>) -> Result<Self> {
        let variables = sums.size() - 1;
        // Taking a fold away from the total would leave the rounding of its huge values behind.
        let others = |row: usize, column: usize| {
            let mut own = sums[row][column];
            more.iter().for_each(|more| own = each(|at| own[at] + more[row][column][at]));
            let mut others = [0.0; LANES];
            for step in [1, 2, 4] {
                others = each(|at| others[at] + own[at ^ step]);
                own = each(|at| own[at] + own[at ^ step]);
            }
            others
        };
        let weight = others(variables, variables).map(|weight| weight.max(f64::MIN_POSITIVE));
        let (mut means, mut scales) = (Vec::new(), Vec::new());
        let mut correlations = Abreast::zeros(variables)?;
        dispatch!(cx.level(), _ => for row in 0..variables {
            let (sum, square) = (others(variables, row), others(row, row));
            let mean = each(|at| sum[at] / weight[at]);
            let scale = each(|at| {
                let squares = square[at] - sum[at] * mean[at];
                if squares > CONSTANT * square[at] { squares.sqrt().recip() } else { 0.0 }
            });
            means.push(mean);
            scales.push(scale);
            for (column, entry) in correlations[row].iter_mut().enumerate() {
                let (product, mean, other) = (others(row, column), means[column], scales[column]);
                *entry = each(|at| ((product[at] - sum[at] * mean[at]) * scale[at] * other[at]).clamp(-1.0, 1.0));
            }
        });
        Ok(Self { means, scales, correlations })
    }

    /// From slopes for unit columns.
    pub fn terms(&self, mut slopes: Vec<Each>) -> Terms {
        let target = slopes.len();
        let length = self.scales[target].map(|scale| if scale > 0.0 { scale.recip() } else { 0.0 });
        for (slope, scale) in slopes.iter_mut().zip(&self.scales) {
            *slope = each(|at| slope[at] * scale[at] * length[at]);
        }
        let intercept = less_products(self.means[target], &slopes, &self.means);
        slopes.extend([[-1.0; LANES], intercept]);
        slopes
    }
}
