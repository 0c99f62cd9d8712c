//! Chooses the ridge strength, and whether slopes may be negative, by cross-validation.

use super::training::{FoldGrams, Terms, Training, losses, weights};
use crate::Result;
use crate::linalg::batched::{Batch, BatchedGram, batch};
use crate::linalg::lanes::LANES;
use crate::regression::Plane;
use crate::runtime::Context;

/// A difference of this many standard errors counts as significant.
pub const SIGNIFICANT: f64 = 2.0;
/// Ridge strengths for columns of length 1. Mixing the winners gives the strengths in between.
const RIDGES: [f64; 4] = [0.0, 0.01, 0.1, 1.0];

#[derive(Clone, Copy)]
pub struct Shrinkage {
    pub ridge: f64,
    pub is_nonnegative: bool,
}

pub fn shrinkages() -> impl Iterator<Item = Shrinkage> {
    let with_ridges = |is_nonnegative| RIDGES.map(|ridge| Shrinkage { ridge, is_nonnegative });
    [true, false].into_iter().flat_map(with_ridges)
}

pub struct CrossValidation {
    /// The share of the wins that goes to each of [`shrinkages`].
    pub wins: Vec<f64>,
    /// For each fold, the mean of the fits that held it out, weighted by `wins`.
    pub planes: Vec<Plane>,
    /// Each feature's multiplier for the ridge.
    pub penalties: Vec<f64>,
    /// The positive slopes of the last non-negative fit, which are the next one's first guess.
    pub positive: Vec<Batch>,
    /// The features whose slopes may not be negative under any shrinkage, or nothing.
    pub nonnegative: Vec<bool>,
}

impl CrossValidation {
    /// `count` is the number of folds.
    pub fn new(cx: &Context, sums: &FoldGrams, count: usize, nonnegative: &[bool]) -> Result<Self> {
        let (training, features) = (Training::new(cx, sums, None)?, sums.size() - 2);
        let signs = training.correlations[features][..features].iter();
        let positive = signs.map(|each| each.map(|product| f64::from(product > 0.0))).collect();
        let mut result = Self {
            wins: Vec::new(),
            planes: Vec::new(),
            penalties: penalties(sums),
            positive,
            nonnegative: nonnegative.to_vec(),
        };
        // The strongest ridge comes first, since its slopes' signs are the easiest to guess.
        let mut fits = Vec::<Terms>::new();
        for shrinkage in Vec::from_iter(shrinkages()).into_iter().rev() {
            fits.insert(0, training.terms(result.solve(cx, &training.correlations, shrinkage)?));
        }
        result.wins =
            wins(fits.iter().map(|terms| losses(cx, sums, terms)[..count].to_vec()).collect());
        let mixed = |term: usize, fold: usize| {
            fits.iter().zip(&result.wins).map(|(terms, share)| share * terms[term][fold]).sum()
        };
        let plane = |fold| Plane {
            coefficients: (0..features).map(|term| mixed(term, fold)).collect(),
            intercept: mixed(features + 1, fold),
        };
        result.planes = (0..count).map(plane).collect();
        Ok(result)
    }

    pub fn winner(&self) -> Shrinkage {
        let best = shrinkages().zip(&self.wins).max_by(|a, b| a.1.total_cmp(b.1));
        best.expect("there are ridges").0
    }

    /// Returns the slopes for columns of length 1.
    pub fn solve(
        &mut self,
        cx: &Context,
        correlations: &BatchedGram,
        shrinkage: Shrinkage,
    ) -> Result<Vec<Batch>> {
        let ridges =
            Vec::from_iter(self.penalties.iter().map(|penalty| 1e-8 + shrinkage.ridge * penalty));
        if shrinkage.is_nonnegative {
            let all = vec![true; ridges.len()];
            return correlations.solve_nonnegative(cx, &ridges, &all, &mut self.positive);
        }
        let mut members = vec![[1.0; LANES]; ridges.len()];
        match &self.nonnegative[..] {
            [] => correlations.solve(cx, &ridges, &members),
            some => correlations.solve_nonnegative(cx, &ridges, some, &mut members),
        }
    }
}

/// Returns the mean and its standard error.
pub fn mean_and_error(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (mean, (squares / (count * (count - 1.0)).max(1.0)).sqrt())
}

/// Returns, for each shrinkage, the share of the subsets of the folds on which its loss is least.
/// Activity seldom saves power, so unconstrained slopes win only by a significant lead.
fn wins(mut losses: Vec<Vec<f64>>) -> Vec<f64> {
    let (count, sum) = (losses[0].len(), |losses: &Vec<f64>| losses.iter().sum::<f64>());
    let (nonnegative, free) = losses.split_at_mut(RIDGES.len());
    let baseline =
        nonnegative.iter().min_by(|a, b| sum(a).total_cmp(&sum(b))).expect("there are ridges");
    for losses in free {
        let leads: Vec<_> = losses.iter().zip(baseline).map(|(own, base)| base - own).collect();
        let margin = SIGNIFICANT * mean_and_error(&leads).1;
        losses.iter_mut().for_each(|loss| *loss += margin);
    }
    let subsets = (1 << count) - 1;
    let mut totals = vec![[0.0; 2 * RIDGES.len()]; subsets + 1];
    let mut wins = vec![0.0; losses.len()];
    for subset in 1..=subsets {
        let (rest, fold) = (subset & (subset - 1), subset.trailing_zeros() as usize);
        let total: [f64; 2 * RIDGES.len()] =
            std::array::from_fn(|at| totals[rest][at] + losses[at][fold]);
        let winner = (1..losses.len()).fold(0, |best, at| {
            if total[at] < total[best] - 1e-9 * total[best].abs() { at } else { best }
        });
        totals[subset] = total;
        wins[winner] += 1.0 / subsets as f64;
    }
    wins
}

/// A feature that varies mostly within one fold rests on that fold alone, so it gets more ridge.
fn penalties(sums: &FoldGrams) -> Vec<f64> {
    let (ones, weights, sum) =
        (sums.size() - 1, weights(sums), |folds: Batch| folds.iter().sum::<f64>());
    let penalty = |feature: usize| {
        let (values, products) = (sums[ones][feature], sums[feature][feature]);
        let mean = sum(values) / sum(weights);
        let squares = batch(|at| {
            (products[at] - 2.0 * mean * values[at] + mean * mean * weights[at]).max(0.0)
        });
        let term = |at: usize| (squares[at] / sum(squares)).powi(2) * sum(weights) / weights[at];
        // An empty fold or a constant feature gives NaN, which `max` ignores.
        sum(batch(|at| if weights[at] > 0.0 { term(at).max(0.0) } else { 0.0 })).max(1.0)
    };
    (0..ones - 1).map(penalty).collect()
}
