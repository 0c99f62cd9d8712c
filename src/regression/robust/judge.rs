//! Tries ways to fit on all folds but one, and scores them on that one.

use super::moments::Moments;
use super::noise::LEAST_SCALE;
use crate::Result;
use crate::linalg::{Matrix, solve_among, solve_nonnegative};
use crate::regression::{Plane, Standardized};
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
    [true, false]
        .into_iter()
        .flat_map(|is_nonnegative| RIDGES.map(|ridge| Candidate { ridge, is_nonnegative }))
}

/// The rows that one fit is trained on.
pub struct Training {
    pub standardized: Standardized,
    pub correlations: Matrix,
}

impl Training {
    pub fn new(cx: &Context, folds: &[Matrix], held_out: Option<usize>) -> Result<Self> {
        let (standardized, correlations) =
            Moments::new(total(folds, held_out)?).correlations(cx)?;
        Ok(Self { standardized, correlations })
    }

    /// Standardised slopes. `positive` is a guess at those over 0, if they may not be under.
    pub fn solve(
        &self,
        cx: &Context,
        candidate: Candidate,
        penalties: &[f64],
        positive: &mut [bool],
    ) -> Result<Vec<f64>> {
        let ridges: Vec<_> =
            penalties.iter().map(|penalty| 1e-8 + candidate.ridge * penalty).collect();
        if candidate.is_nonnegative {
            solve_nonnegative(cx, &self.correlations, &ridges, positive)
        } else {
            solve_among(cx, &self.correlations, &ridges, &vec![true; ridges.len()])
        }
    }
}

pub fn total(folds: &[Matrix], held_out: Option<usize>) -> Result<Matrix> {
    let mut total = Matrix::zeros(folds[0].rows(), folds[0].columns())?;
    (0..folds.len())
        .filter(|&fold| Some(fold) != held_out)
        .for_each(|fold| total.add(&folds[fold]));
    Ok(total)
}

/// The root mean square of a plane's errors on the rows with these sums, times their weight.
pub fn loss(sums: &Matrix, plane: &Plane) -> f64 {
    let terms: Vec<_> = plane.coefficients.iter().copied().chain([-1.0, plane.intercept]).collect();
    let row = |(at, term): (usize, &f64)| {
        let earlier: f64 = sums[at][..at].iter().zip(&terms).map(|(sum, other)| sum * other).sum();
        term * (2.0 * earlier + term * sums[at][at])
    };
    let (squares, weight) = (terms.iter().enumerate().map(row).sum::<f64>(), weight(sums));
    (squares * weight).max((LEAST_SCALE * weight).powi(2)).sqrt()
}

pub fn weight(sums: &Matrix) -> f64 {
    sums[sums.rows() - 1][sums.rows() - 1]
}

/// The mean of some values, and its standard error.
pub fn mean_and_error(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (mean, (squares / (count * (count - 1.0)).max(1.0)).sqrt())
}

/// What held-out folds say of the candidates.
pub struct Verdict {
    /// Each candidate's share of the wins.
    pub shares: Vec<f64>,
    /// For each fold, the mixture of the candidates that were fitted without it.
    pub planes: Vec<Plane>,
    /// How many times the ridge each feature gets.
    pub penalties: Vec<f64>,
    /// A guess at the slopes that are over 0, if none may be under.
    pub positive: Vec<bool>,
}

impl Verdict {
    pub fn new(cx: &Context, folds: &[Matrix]) -> Result<Self> {
        let (penalties, count) = (penalties(folds)?, folds.len());
        let mut guesses = vec![vec![true; penalties.len()]; RIDGES.len()];
        let mut planes = Vec::new();
        for fold in 0..count {
            cx.poll()?;
            let training = Training::new(cx, folds, Some(fold))?;
            let fit = |(at, candidate): (usize, _)| {
                let slopes =
                    training.solve(cx, candidate, &penalties, &mut guesses[at % RIDGES.len()])?;
                Ok(training.standardized.plane(&slopes))
            };
            planes.push(candidates().enumerate().map(fit).collect::<Result<Vec<_>>>()?);
        }
        let losses = |at: usize| {
            Vec::from_iter((0..count).map(|fold| loss(&folds[fold], &planes[fold][at])))
        };
        let shares = shares((0..2 * RIDGES.len()).map(losses).collect());
        let planes = planes
            .iter()
            .map(|planes| mixture(planes.iter().zip(shares.iter().copied())))
            .collect();
        Ok(Self { shares, planes, penalties, positive: guesses.swap_remove(0) })
    }

    pub fn winner(&self) -> Candidate {
        let best = candidates().zip(&self.shares).max_by(|a, b| a.1.total_cmp(b.1));
        best.expect("there are candidates").0
    }
}

pub fn mixture<'a>(planes: impl Iterator<Item = (&'a Plane, f64)>) -> Plane {
    let mut mixed = Plane { coefficients: Vec::new(), intercept: 0.0 };
    for (plane, share) in planes {
        mixed.coefficients.resize(plane.coefficients.len(), 0.0);
        mixed
            .coefficients
            .iter_mut()
            .zip(&plane.coefficients)
            .for_each(|(sum, each)| *sum += share * each);
        mixed.intercept += share * plane.intercept;
    }
    mixed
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
fn penalties(folds: &[Matrix]) -> Result<Vec<f64>> {
    let (all, ones) = (Moments::new(total(folds, None)?), folds[0].rows() - 1);
    let penalty = |at: usize| {
        let mean = all.means[at];
        let term = |sums: &Matrix| {
            let squares = sums[at][at] - 2.0 * mean * sums[ones][at] + mean * mean * weight(sums);
            (squares / all.products[at][at]).powi(2) * all.weight / weight(sums)
        };
        let terms = folds.iter().filter(|sums| weight(sums) > 0.0 && all.products[at][at] > 0.0);
        terms.map(term).sum::<f64>().max(1.0)
    };
    Ok((0..ones - 1).map(penalty).collect())
}
