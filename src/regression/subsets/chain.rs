//! A Gibbs sampler over subsets, on Goodnight's sweep operator.
//!
//! Only the rows of the included features are kept swept, with the diagonal and the target's row.
//! So weighing a change costs nothing, and making it costs one pass over those rows.

use fearless_simd::dispatch;

use super::weights::Posterior;
use crate::Result;
use crate::linalg::Matrix;
use crate::linalg::lanes::add_multiple;
use crate::runtime::Context;

/// A gain in log likelihood that no prior outweighs.
const CERTAIN: f64 = 60.0;
/// Under any ridge in use, no fit of a unit target leaves less, whatever rounding says.
const LEAST_SQUARES: f64 = 1e-12;
/// Taking out a near copy of the other members would cancel entries as large as its pivot.
const LARGEST_CANCELLED: f64 = 1e5;

pub struct Chain<'a> {
    /// Symmetric, with the target last, and without the ridge.
    gram: &'a Matrix,
    pub posterior: Posterior,
    /// The target's row, and then that of each included feature, in the order of `members`.
    swept: Vec<Matrix>,
    members: Vec<usize>,
    /// Positive for a feature that is out, and negative for one that is in.
    diagonal: Vec<f64>,
    /// Since the rows were last worked out afresh.
    flips: usize,
}

impl<'a> Chain<'a> {
    pub fn new(
        cx: &Context,
        gram: &'a Matrix,
        posterior: Posterior,
        members: &[usize],
    ) -> Result<Self> {
        let target = gram.rows() - 1;
        let diagonal = (0..target).map(|at| gram[at][at] + posterior.ridge).collect();
        let swept = vec![Matrix::from_fn(1, target + 1, |_, at| gram[target][at])?];
        let mut chain = Self { gram, posterior, swept, members: Vec::new(), diagonal, flips: 0 };
        members.iter().try_for_each(|&feature| chain.flip(cx, feature))?;
        chain.flips = 0;
        Ok(chain)
    }

    pub fn try_clone(&self) -> Result<Self> {
        let swept = self.swept.iter().map(Matrix::try_clone).collect::<Result<_>>()?;
        Ok(Self { swept, members: self.members.clone(), diagonal: self.diagonal.clone(), ..*self })
    }

    pub fn members(&self) -> &[usize] {
        &self.members
    }

    pub fn coefficient(&self, member: usize) -> f64 {
        self.swept[0][0][member]
    }

    /// The share of a member's coefficient that the ridge leaves to the data.
    pub fn freedom(&self, member: usize) -> f64 {
        (1.0 + self.posterior.ridge * self.diagonal[member]).max(0.0)
    }

    /// The residual sum of squares, with the ridge's penalty.
    pub fn squares(&self) -> f64 {
        self.swept[0][0][self.diagonal.len()].max(LEAST_SQUARES)
    }

    /// The log odds that a feature is in, given the others.
    pub fn log_odds(&self, feature: usize) -> f64 {
        let (pivot, entry) = (self.diagonal[feature], self.swept[0][0][feature]);
        let change = (-entry * entry / pivot / self.squares()).max(f64::EPSILON - 1.0);
        let gain = self.posterior.exponent * change.ln_1p();
        if pivot > 0.0 {
            self.posterior.log_step(pivot) - gain
        } else {
            self.posterior.log_step(-1.0 / pivot) + gain
        }
    }

    fn chance(&self, feature: usize) -> f64 {
        // Most members are beyond doubt, which takes no logarithm to see.
        let (pivot, entry) = (self.diagonal[feature], self.swept[0][0][feature]);
        let rise = -entry * entry / pivot;
        if pivot < 0.0 && self.posterior.exponent * rise > CERTAIN * (self.squares() + rise) {
            return 1.0;
        }
        1.0 / (1.0 + (-self.log_odds(feature)).exp())
    }

    /// Adds `factor` times what the coefficients gain when a feature is in rather than out.
    pub fn add_effect(&self, feature: usize, factor: f64, coefficients: &mut [f64]) {
        let (pivot, entry) = (self.diagonal[feature], self.swept[0][0][feature]);
        let step = factor * entry / pivot.abs();
        for (&member, row) in self.members.iter().zip(&self.swept[1..]) {
            coefficients[member] -= if member == feature { 0.0 } else { step * row[0][feature] };
        }
        coefficients[feature] += if pivot > 0.0 { step } else { factor * entry };
    }

    /// Draws each feature in turn. `observe` sees its chance of being in, and whether it now is.
    pub fn step(
        &mut self,
        cx: &Context,
        rng: &mut fastrand::Rng,
        mut observe: impl FnMut(&Self, usize, f64, bool),
    ) -> Result<()> {
        cx.poll()?;
        // Rounding builds up with every flip.
        if self.flips > 8 * self.members.len() + 32 {
            *self = Self::new(cx, self.gram, self.posterior, &self.members)?;
        }
        for feature in 0..self.diagonal.len() {
            let chance = self.chance(feature);
            let is_in = rng.f64() < chance;
            observe(self, feature, chance, is_in);
            if is_in != (self.diagonal[feature] < 0.0) {
                self.flip(cx, feature)?;
            }
        }
        Ok(())
    }

    fn flip(&mut self, cx: &Context, feature: usize) -> Result<()> {
        cx.poll()?;
        let (pivot, ridge) = (self.diagonal[feature], self.posterior.ridge);
        let mut row = match self.members.iter().position(|&member| member == feature) {
            Some(place) => {
                self.members.swap_remove(place);
                if pivot < -LARGEST_CANCELLED {
                    *self = Self::new(cx, self.gram, self.posterior, &self.members)?;
                    return Ok(());
                }
                self.swept.swap_remove(place + 1)
            }
            None => self.row_of_outsider(cx, feature)?,
        };
        let inverse = 1.0 / pivot;
        dispatch!(cx.level(), simd => {
            for other in &mut self.swept {
                let entry = other[0][feature];
                add_multiple(simd, other.blocks_mut(0), -entry * inverse, row.blocks(0));
                other[0][feature] = entry * inverse.abs();
            }
            // A remainder lies between the ridge and the whole column with it.
            let least_inverse = -1.0 / (1.0 + ridge);
            for (diagonal, entry) in self.diagonal.iter_mut().zip(&row[0]) {
                let changed = *diagonal - entry * entry * inverse;
                let is_out = *diagonal > 0.0;
                *diagonal = if is_out { changed.max(ridge) } else { changed.min(least_inverse) };
            }
        });
        self.diagonal[feature] = -inverse;
        if pivot > 0.0 {
            row[0].iter_mut().for_each(|entry| *entry *= inverse);
            self.members.push(feature);
            self.swept.push(row);
        }
        self.flips += 1;
        Ok(())
    }

    fn row_of_outsider(&self, cx: &Context, feature: usize) -> Result<Matrix> {
        let plain = &self.gram[feature];
        let mut row = Matrix::zeros(1, plain.len())?;
        row[0].copy_from_slice(plain);
        let members = || self.members.iter().zip(&self.swept[1..]);
        dispatch!(cx.level(), simd => for (&member, swept) in members() {
            add_multiple(simd, row.blocks_mut(0), -plain[member], swept.blocks(0));
        });
        members().for_each(|(&member, swept)| row[0][member] = swept[0][feature]);
        Ok(row)
    }
}
