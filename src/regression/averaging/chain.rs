//! A Gibbs sampler over subsets of the features.
//!
//! The simple sampler refits the model to decide each feature. This one updates the Gram matrix
//! with Goodnight's sweep operator, and stores only the diagonal and the rows of the target and of
//! the members, which are the included features. A feature's odds then take constant time, and
//! adding or removing it takes one pass over those rows.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::weights::{Posterior, Weigh};
use crate::Result;
use crate::linalg::lanes::{LANES, LaneBlock, add_multiple, exp, ln, splat};
use crate::linalg::{BAND, Cholesky, Matrix, combine};
use crate::runtime::Context;

/// Beyond these log odds, a probability rounds to 1 or is too small ever to be drawn.
const CERTAIN: f64 = 60.0;
/// With any ridge in use, only rounding can take the residual sum of squares below this.
const LEAST_SQUARES: f64 = 1e-12;
/// Removing a member with a larger pivot would cancel too many digits, so the rows are rebuilt.
const LARGEST_CANCELLED: f64 = 1e5;

pub struct Chain<'a> {
    /// The symmetric Gram matrix, with the target last and without the ridge.
    gram: &'a Matrix,
    pub posterior: Posterior,
    /// The swept row of each member, in the order of `members`.
    swept: Matrix,
    target: Matrix,
    pub members: Vec<usize>,
    /// The swept diagonal, which is negative for a member and positive for any other feature.
    diagonal: Matrix,
    /// The greatest entry on the diagonal of `gram`.
    longest: f64,
    /// The number of features added or removed since the rows were last rebuilt.
    flips: usize,
}

impl<'a> Chain<'a> {
    pub fn new(
        cx: &Context,
        gram: &'a Matrix,
        posterior: Posterior,
        members: &[usize],
    ) -> Result<Self> {
        let (target, count, ridge) = (gram.rows() - 1, members.len(), posterior.ridge);
        let mut is_in = vec![false; target + 1];
        members.iter().for_each(|&member| is_in[member] = true);
        let own = Matrix::from_fn(count, count, |a, b| gram[members[a]][members[b]])?;
        let side = |row: usize, at: usize| {
            if is_in[at] { -f64::from(members[row] == at) } else { gram[members[row]][at] }
        };
        let factor = Cholesky::new(cx, &own, count, |_| ridge)?;
        drop(own);
        let (swept, forms) = factor.solve_all(cx, target + 1, side)?;
        let pivot = |at: usize| {
            if is_in[at] { -forms[at] } else { (gram[at][at] - forms[at]).max(0.0) + ridge }
        };
        let mut row = excluded_row(cx, gram, members, &swept, target)?;
        row[0][target] = gram[target][target] - forms[target];
        let (members, diagonal) =
            (members.to_vec(), Matrix::from_fn(1, target, |_, at| pivot(at))?);
        let longest = (0..target).map(|at| gram[at][at]).fold(1.0, f64::max);
        Ok(Self { gram, posterior, swept, target: row, members, diagonal, longest, flips: 0 })
    }

    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self {
            swept: self.swept.try_clone()?,
            target: self.target.try_clone()?,
            members: self.members.clone(),
            diagonal: self.diagonal.try_clone()?,
            ..*self
        })
    }

    pub fn features(&self) -> usize {
        self.diagonal.columns()
    }

    /// Returns the total variance of the members' coefficients, and at least that of one.
    pub fn variance(&self) -> f64 {
        let inverses: f64 = self.members.iter().map(|&member| -self.diagonal[0][member]).sum();
        inverses.max(1.0) * self.squares() / (2.0 * self.posterior.exponent)
    }

    pub fn coefficient(&self, member: usize) -> f64 {
        self.target[0][member]
    }

    /// Returns the effective degrees of freedom of a member's coefficient under the ridge.
    pub fn freedom(&self, member: usize) -> f64 {
        (1.0 + self.posterior.ridge * self.diagonal[0][member]).max(0.0)
    }

    /// The residual sum of squares, with the ridge's penalty.
    pub fn squares(&self) -> f64 {
        self.target[0][self.features()].max(LEAST_SQUARES)
    }

    /// Returns the log odds that a feature is included, given the other features' states.
    pub fn log_odds(&self, cx: &Context, feature: usize) -> f64 {
        dispatch!(cx.level(), simd => self.block_odds(simd, feature / LANES)[feature % LANES])
    }

    #[inline(always)]
    fn block_odds<S: Simd>(&self, simd: S, block: usize) -> f64x8<S> {
        let [pivot, entry] = [&self.diagonal, &self.target].map(|row| row.blocks(0)[block]);
        let (pivot, entry) = (pivot.get(simd), entry.get(simd));
        let (is_out, inverse) = (pivot.simd_gt(0.0), splat(simd, 1.0) / pivot);
        let left = entry * entry * inverse * (-1.0 / self.squares()) + 1.0;
        let gain = ln(simd, left.max(f64::EPSILON)) * self.posterior.exponent;
        self.posterior.step(simd, is_out.select(pivot, -inverse)) + is_out.select(-gain, gain)
    }

    fn chances(&self, cx: &Context, block: usize) -> [f64; LANES] {
        dispatch!(cx.level(), simd => {
            let odds = exp(simd, self.block_odds(simd, block).max(-CERTAIN).min(CERTAIN));
            *(odds / (odds + 1.0))
        })
    }

    /// Adds `factor` times the change in the coefficients from including `feature`.
    pub fn add_effect(&self, feature: usize, factor: f64, coefficients: &mut [f64]) {
        let (pivot, entry) = (self.diagonal[0][feature], self.target[0][feature]);
        let step = factor * entry / pivot.abs();
        let rows = bytemuck::cast_slice::<_, f64>(self.swept.all_blocks());
        for (&member, row) in
            self.members.iter().zip(rows.chunks_exact(self.swept.stride() * LANES))
        {
            coefficients[member] -= if member == feature { 0.0 } else { step * row[feature] };
        }
        coefficients[feature] += if pivot > 0.0 { step } else { factor * entry };
    }

    /// Redraws every feature once. `observe` gets each one's inclusion probability and new state.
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
        let mut chances = [0.0; LANES];
        for feature in 0..self.features() {
            let (block, lane) = (feature / LANES, feature % LANES);
            if lane == 0 {
                chances = self.chances(cx, block);
            }
            let chance = chances[lane];
            let is_in = rng.f64() < chance;
            observe(self, feature, chance, is_in);
            if is_in != (self.diagonal[0][feature] < 0.0) {
                self.flip(cx, feature)?;
                chances = self.chances(cx, block);
            }
        }
        Ok(())
    }

    fn flip(&mut self, cx: &Context, feature: usize) -> Result<()> {
        let (pivot, ridge) = (self.diagonal[0][feature], self.posterior.ridge);
        let mut row = match self.members.iter().position(|&member| member == feature) {
            Some(place) => {
                self.members.swap_remove(place);
                if pivot < -LARGEST_CANCELLED {
                    *self = Self::new(cx, self.gram, self.posterior, &self.members)?;
                    return Ok(());
                }
                let mut row = Matrix::zeros(1, self.swept.columns())?;
                row.blocks_mut(0).copy_from_slice(self.swept.blocks(place));
                self.swept.remove_row(place);
                row
            }
            None => excluded_row(cx, self.gram, &self.members, &self.swept, feature)?,
        };
        let (inverse, stride) = (1.0 / pivot, row.stride());
        let update = |_, rows: &mut [LaneBlock]| {
            dispatch!(cx.level(), simd => for other in rows.chunks_exact_mut(stride) {
                let entry = other[feature / LANES].0[feature % LANES];
                add_multiple(simd, other, -entry * inverse, row.blocks(0));
                other[feature / LANES].0[feature % LANES] = entry * inverse.abs();
            })
        };
        update(0, self.target.blocks_mut(0));
        let rows = self.swept.split_mut(0).1;
        cx.for_chunks(rows, BAND * stride, rows.len() / 8, update)?;
        dispatch!(cx.level(), _ => {
            // Clamp rounding errors: a pivot lies between `ridge` and `longest + ridge`.
            let least_inverse = -1.0 / (self.longest + ridge);
            for (diagonal, entry) in self.diagonal[0].iter_mut().zip(&row[0]) {
                let changed = *diagonal - entry * entry * inverse;
                let is_out = *diagonal > 0.0;
                *diagonal = if is_out { changed.max(ridge) } else { changed.min(least_inverse) };
            }
        });
        self.diagonal[0][feature] = -inverse;
        if pivot > 0.0 {
            row[0].iter_mut().for_each(|entry| *entry *= inverse);
            self.members.push(feature);
            self.swept.push_row(row.blocks(0))?;
        }
        self.flips += 1;
        Ok(())
    }
}

/// Returns the swept row of a variable that is not one of `members`.
fn excluded_row(
    cx: &Context,
    gram: &Matrix,
    members: &[usize],
    swept: &Matrix,
    variable: usize,
) -> Result<Matrix> {
    let mut row = Matrix::zeros(1, gram.columns())?;
    row.blocks_mut(0).copy_from_slice(gram.blocks(variable));
    let factors: Vec<_> = members.iter().map(|&member| -gram[variable][member]).collect();
    // Take a few rows at a time, since the CPU can prefetch only a few streams.
    let bands = swept.all_blocks().chunks(LANES * row.stride()).zip(factors.chunks(LANES));
    dispatch!(cx.level(), simd => for (rows, factors) in bands {
        combine(simd, rows, [factors], row.blocks_mut(0));
    });
    for (place, &member) in members.iter().enumerate() {
        row[0][member] = swept[place][variable];
    }
    Ok(row)
}
