//! Tries ways to fit on all folds but one, and scores them on that one.

use super::training::{Sums, Terms, Training, losses, weights};
use crate::Result;
use crate::linalg::abreast::{Abreast, Each, each};
use crate::linalg::lanes::LANES;
use crate::regression::Plane;
use crate::runtime::Context;

/// In standard errors: the usual bar for a difference that is not chance.
pub const SIGNIFICANT: f64 = 2.0;
/// For unit columns: from none to as strong as the data. Mixtures fill the steps between them.
const RIDGES: [f64; 4] = [0.0, 0.01, 0.1, 1.0];

#[derive(Clone, Copy)]
pub struct Candidate {
    pub ridge: f64,
    pub is_nonnegative: bool,
}

pub fn candidates() -> impl Iterator<Item = Candidate> {
    let with_ridges = |is_nonnegative| RIDGES.map(|ridge| Candidate { ridge, is_nonnegative });
    [true, false].into_iter().flat_map(with_ridges)
}

/// What held-out folds say of the candidates.
pub struct Verdict {
    /// Each candidate's share of the wins.
    pub shares: Vec<f64>,
    /// For each fold, the mixture of the candidates that were fitted without it.
    pub planes: Vec<Plane>,
    /// How many times the ridge each feature gets.
    pub penalties: Vec<f64>,
    /// Which slopes were over 0 in the last fit that allowed none under.
    pub positive: Vec<Each>,
}

impl Verdict {
    /// Of `count` folds.
    pub fn new(cx: &Context, sums: &Sums, count: usize) -> Result<Self> {
        let (training, features) = (Training::new(cx, sums, None)?, sums.size() - 2);
        let signs = training.correlations[features][..features].iter();
        let positive = signs.map(|each| each.map(|product| f64::from(product > 0.0))).collect();
        let mut verdict =
            Self { shares: Vec::new(), planes: Vec::new(), penalties: penalties(sums), positive };
        // The stiffest comes first, since its signs are the easiest to guess.
        let mut fits = Vec::<Terms>::new();
        for candidate in Vec::from_iter(candidates()).into_iter().rev() {
            fits.insert(0, training.terms(verdict.solve(cx, &training.correlations, candidate)?));
        }
        verdict.shares =
            shares(fits.iter().map(|terms| losses(cx, sums, terms)[..count].to_vec()).collect());
        let mixed = |term: usize, fold: usize| {
            fits.iter().zip(&verdict.shares).map(|(terms, share)| share * terms[term][fold]).sum()
        };
        let plane = |fold| Plane {
            coefficients: (0..features).map(|term| mixed(term, fold)).collect(),
            intercept: mixed(features + 1, fold),
        };
        verdict.planes = (0..count).map(plane).collect();
        Ok(verdict)
    }

    pub fn winner(&self) -> Candidate {
        let best = candidates().zip(&self.shares).max_by(|a, b| a.1.total_cmp(b.1));
        best.expect("there are candidates").0
    }

    /// The slopes, for unit columns.
    pub fn solve(
        &mut self,
        cx: &Context,
        correlations: &Abreast,
        candidate: Candidate,
    ) -> Result<Vec<Each>> {
        let ridges =
            Vec::from_iter(self.penalties.iter().map(|penalty| 1e-8 + candidate.ridge * penalty));
        if candidate.is_nonnegative {
            correlations.solve_nonnegative(cx, &ridges, &mut self.positive)
        } else {
            correlations.solve(cx, &ridges, &vec![[1.0; LANES]; ridges.len()])
        }
    }
}

/// The mean of some values, and its standard error.
pub fn mean_and_error(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (mean, (squares / (count * (count - 1.0)).max(1.0)).sqrt())
}

/// The share of the subsets of the folds on which each candidate has the least loss. Activity seldom
/// saves power, so free slopes win only by a lead that is significant.
fn shares(mut losses: Vec<Vec<f64>>) -> Vec<f64> {
    let (count, sum) = (losses[0].len(), |losses: &Vec<f64>| losses.iter().sum::<f64>());
    let (nonnegative, free) = losses.split_at_mut(RIDGES.len());
    let rival =
        nonnegative.iter().min_by(|a, b| sum(a).total_cmp(&sum(b))).expect("there are ridges");
    for losses in free {
        let leads: Vec<_> = losses.iter().zip(rival).map(|(own, rival)| rival - own).collect();
        let handicap = SIGNIFICANT * mean_and_error(&leads).1;
        losses.iter_mut().for_each(|loss| *loss += handicap);
    }
    let subsets = (1 << count) - 1;
    let mut totals = vec![[0.0; 2 * RIDGES.len()]; subsets + 1];
    let mut shares = vec![0.0; losses.len()];
    for subset in 1..=subsets {
        let (rest, fold) = (subset & (subset - 1), subset.trailing_zeros() as usize);
        let total: [f64; 2 * RIDGES.len()] =
            std::array::from_fn(|at| totals[rest][at] + losses[at][fold]);
        let winner = (1..losses.len()).fold(0, |best, at| {
            if total[at] < total[best] - 1e-9 * total[best].abs() { at } else { best }
        });
        totals[subset] = total;
        shares[winner] += 1.0 / subsets as f64;
    }
    shares
}

/// A feature that varies mostly in one fold is known from that alone, and gets a stiffer ridge.
fn penalties(sums: &Sums) -> Vec<f64> {
    let (ones, weights, sum) =
        (sums.size() - 1, weights(sums), |folds: Each| folds.iter().sum::<f64>());
    let penalty = |feature: usize| {
        let (values, products) = (sums[ones][feature], sums[feature][feature]);
        let mean = sum(values) / sum(weights);
        let squares = each(|at| {
            (products[at] - 2.0 * mean * values[at] + mean * mean * weights[at]).max(0.0)
        });
        let term = |at: usize| (squares[at] / sum(squares)).powi(2) * sum(weights) / weights[at];
        // An empty fold or a constant feature gives NaN, which `max` passes over.
        sum(each(|at| if weights[at] > 0.0 { term(at).max(0.0) } else { 0.0 })).max(1.0)
    };
    (0..ones - 1).map(penalty).collect()
}
