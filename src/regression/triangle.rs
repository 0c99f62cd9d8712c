//! A least-squares problem as `Uᵀ D U`, with `U` unit upper triangular and the target last.
//!
//! Pivot `j` is the residual sum of squares of variable `j` on the earlier ones, so the last pivot
//! is that of the fit. A factor from QR avoids the Gram matrix, which squares the condition number.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::tiles::TILE;
use crate::Result;
use crate::linalg::lanes::{LaneBlock, splat};
use crate::linalg::{Cholesky, Matrix, add_products};
use crate::runtime::{Context, buffer};

/// A column of length 1 depends on the earlier ones if its pivot is at most this.
pub const DEPENDENT_SQUARE: f64 = 1e-20;

#[derive(Clone)]
pub struct Triangle {
    pub features: usize,
    /// Each row in turn: its pivot, then its entries of `U`. A dependent feature's row is zero.
    pub entries: Vec<f64>,
}

/// Returns the number of entries in a triangle with this many features.
pub const fn packed_len(features: usize) -> usize {
    (features + 1) * (features + 2) / 2
}

impl Triangle {
    /// Converts a QR factor. `scales` are the multipliers that give its columns length 1.
    pub fn from_root(cx: &Context, root: &Matrix, scales: &[f64]) -> Result<Self> {
        let features = scales.len() - 1;
        let mut entries = buffer::zeroed(packed_len(features))?;
        for row in 0..=features {
            cx.poll()?;
            let mut sample: Vec<_> =
                (row..=features).map(|at| root[row][at] * scales[at]).collect();
            let start = entries.len() - packed_len(features - row);
            dispatch!(cx.level(), simd => add_sample(simd, &mut entries[start..], 1.0, &mut sample));
        }
        Ok(Self { features, entries })
    }

    pub fn from_cholesky(Cholesky { lower }: &Cholesky) -> Result<Self> {
        let features = lower.rows() - 1;
        let mut entries = buffer::with_capacity(packed_len(features))?;
        for row in 0..=features {
            let diagonal = lower[row][row];
            entries.push(diagonal * diagonal);
            entries.extend((row + 1..=features).map(|later| lower[later][row] / diagonal));
        }
        Ok(Self { features, entries })
    }

    /// Keeps only the features in `order`, in that order. Moving one forward takes quadratic time.
    pub fn of(&self, cx: &Context, order: &[usize]) -> Result<Self> {
        let (features, end) = (order.len(), order.iter().max().map_or(0, |last| last + 1));
        let mut entries = buffer::zeroed(packed_len(features))?;
        entries[packed_len(features) - 1] =
            (end..=self.features).map(|at| self.explained(at)).sum();
        let (mut sample, mut whole) = (vec![0.0; features + 1], vec![0.0; self.features + 1]);
        // A row has zeros for the earlier variables, so it first matters where a later one stands.
        let mut starts = vec![features; end + 1];
        order.iter().enumerate().rev().for_each(|(at, &variable)| starts[variable] = at);
        for row in (0..end).rev() {
            let (own, start) = (self.row(row), starts[row].min(starts[row + 1]));
            starts[row] = start;
            if own[0] > 0.0 {
                cx.poll()?;
                whole[row..].copy_from_slice(own);
                whole[row] = 1.0;
                let pairs = sample[start..].iter_mut().zip(&order[start..]);
                pairs.for_each(|(value, &variable)| *value = whole[variable]);
                sample[features] = whole[self.features];
                let rest = &mut entries[packed_len(features) - packed_len(features - start)..];
                dispatch!(cx.level(), simd => add_sample(simd, rest, own[0], &mut sample[start..]));
            }
        }
        Ok(Self { features, entries })
    }

    /// Returns the problem that remains for the later features once the first `count` are fitted.
    pub fn without_first(mut self, count: usize) -> Self {
        self.features -= count;
        self.entries.drain(..self.entries.len() - packed_len(self.features));
        self
    }

    /// The residual sum of squares with no feature, with the first, with the first two, and so on.
    pub fn leading_squares(&self) -> Vec<f64> {
        let mut squares = vec![self.residual_squares(); self.features + 1];
        (0..self.features).rev().for_each(|at| squares[at] = squares[at + 1] + self.explained(at));
        squares
    }

    /// Returns the part of the target's sum of squares that this variable's row accounts for.
    fn explained(&self, variable: usize) -> f64 {
        match *self.row(variable) {
            [pivot, .., target] => pivot * target * target,
            _ => self.residual_squares(),
        }
    }

    /// Each variable's sum of squares, and each feature's sum of products with the target, once the
    /// first `fitted` features are fitted.
    pub fn squares_and_products(&self, fitted: usize) -> (Vec<f64>, Vec<f64>) {
        let (mut squares, mut products) =
            (vec![0.0; self.features + 1], vec![0.0; self.features + 1]);
        for variable in (fitted..=self.features).filter(|&at| self.row(at)[0] > 0.0) {
            let (pivot, later) = self.row(variable).split_first().expect("a pivot");
            let weighted_target = pivot * later.last().unwrap_or(&1.0);
            squares[variable] += pivot;
            products[variable] += weighted_target;
            let sums = squares[variable + 1..].iter_mut().zip(&mut products[variable + 1..]);
            for ((square, product), entry) in sums.zip(later) {
                *square += pivot * entry * entry;
                *product += weighted_target * entry;
            }
        }
        (squares, products)
    }

    /// Returns the lower triangle of `Uᵀ D U`. Solving with it loses twice as many digits.
    pub fn gram(&self, cx: &Context) -> Result<Matrix> {
        let variables = self.features + 1;
        let rows: Vec<_> = (0..variables).filter(|&row| self.row(row)[0] > 0.0).collect();
        let mut gram = Matrix::zeros(variables, variables)?;
        for rows in rows.chunks(TILE) {
            let mut tile = Matrix::zeros(variables, rows.len())?;
            for (sample, &row) in rows.iter().enumerate() {
                let own = self.row(row);
                tile[row][sample] = 1.0;
                (1..own.len()).for_each(|later| tile[row + later][sample] = own[later]);
            }
            let pivots: Vec<_> = rows.iter().map(|&row| self.row(row)[0]).collect();
            add_products(cx, &tile, &pivots, &mut gram)?;
        }
        Ok(gram)
    }

    pub fn row(&self, feature: usize) -> &[f64] {
        let later = self.features - feature;
        &self.entries[self.entries.len() - packed_len(later)..][..=later]
    }

    pub fn residual_squares(&self) -> f64 {
        self.row(self.features)[0]
    }

    /// The rank counts the intercept.
    pub fn rank(&self) -> usize {
        1 + (0..self.features).filter(|&feature| self.row(feature)[0] > 0.0).count()
    }

    /// Returns the coefficients of the fit on all features.
    pub fn solve(&self) -> Vec<f64> {
        self.solve_first(self.features)
    }

    /// Returns the coefficients of the fit on only the first `count` features.
    pub fn solve_first(&self, count: usize) -> Vec<f64> {
        let mut coefficients = vec![0.0; count];
        for feature in (0..count).rev() {
            let (target, row) = self.row(feature)[1..].split_last().expect("the target's entry");
            let later = row.iter().zip(&coefficients[feature + 1..]);
            coefficients[feature] = later.fold(*target, |rest, (entry, each)| rest - entry * each);
        }
        coefficients
    }
}

/// Gentleman's square-root-free Givens rotation, which adds a weighted sample to one row.
#[derive(Clone, Copy)]
pub struct Rotation<S: Simd> {
    /// The row's new pivot.
    pub pivot: f64x8<S>,
    /// The sample's weight after the rotation.
    pub weight: f64x8<S>,
    lead: f64x8<S>,
    kept: f64x8<S>,
    taken: f64x8<S>,
}

impl<S: Simd> Rotation<S> {
    /// `lead` is the sample's value for the row's own feature.
    #[inline(always)]
    pub fn new(simd: S, pivot: f64x8<S>, weight: f64x8<S>, lead: f64x8<S>) -> Self {
        let (zero, one) = (splat(simd, 0.0), splat(simd, 1.0));
        let weighted = weight * lead;
        let grown = pivot + weighted * lead;
        // Rounding alone must not make a dependent feature independent.
        let counts = grown.simd_gt(DEPENDENT_SQUARE);
        let inverse = counts.select(one / grown, zero);
        let kept = counts.select(pivot * inverse, one);
        let pivot = counts.select(grown, zero);
        Self { pivot, weight: weight * kept, lead, kept, taken: weighted * inverse }
    }

    /// Returns the row's and the sample's new entries for a later variable.
    #[inline(always)]
    pub fn apply(self, entry: f64x8<S>, value: f64x8<S>) -> (f64x8<S>, f64x8<S>) {
        (self.kept * entry + self.taken * value, value - self.lead * entry)
    }
}

/// Adds a weighted sample to a triangle. Most are absorbed within two rows.
#[inline(always)]
fn add_sample<S: Simd>(simd: S, mut entries: &mut [f64], mut weight: f64, mut sample: &mut [f64]) {
    while let [lead, later @ ..] = sample
        && weight > 0.0
    {
        let (row, rest) = entries.split_at_mut(later.len() + 1);
        if later.is_empty() {
            row[0] += weight * *lead * *lead;
        } else if row[0] + weight * *lead * *lead > DEPENDENT_SQUARE {
            let [pivot, old_weight, lead] = [row[0], weight, *lead].map(|each| splat(simd, each));
            let rotation = Rotation::new(simd, pivot, old_weight, lead);
            (row[0], weight) = (rotation.pivot[0], rotation.weight[0]);
            let (entries, last_entries) = row[1..].as_chunks_mut();
            let (values, last_values) = later.as_chunks_mut();
            for (entry, value) in entries.iter_mut().zip(values) {
                let rotated =
                    rotation.apply(LaneBlock(*entry).get(simd), LaneBlock(*value).get(simd));
                (*entry, *value) = (*rotated.0, *rotated.1);
            }
            for (entry, value) in last_entries.iter_mut().zip(last_values) {
                let rotated = rotation.apply(splat(simd, *entry), splat(simd, *value));
                (*entry, *value) = (rotated.0[0], rotated.1[0]);
            }
        }
        (entries, sample) = (rest, later);
    }
}
