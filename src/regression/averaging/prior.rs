//! Estimates the prior: how many features matter, and how large their coefficients are.

use fearless_simd::dispatch;

use super::chain::Chain;
use super::stream;
use super::weights::Posterior;
use crate::Result;
use crate::linalg::{Cholesky, Matrix};
use crate::runtime::Context;

/// A smaller ridge would be lost in the rounding errors of a swept Gram matrix.
const LEAST_RIDGE: f64 = 1e-7;
const STEPS: usize = 24;
/// A pseudo-count of included and of excluded features, which keeps the odds near even if few.
const PSEUDO_COUNT: f64 = 10.0;
/// At a [`redundancy`] of 1, the odds are divided and the ridge is multiplied by 1 plus these.
const ODDS_DECLINE: f64 = 12.0;
const RIDGE_GROWTH: f64 = 5.0;

/// Runs stochastic EM: a short chain sets the ridge by MacKay's rule, and the odds from the size of
/// its subsets. Returns that chain under the estimated prior.
pub fn learn_prior<'a>(cx: &Context, gram: &'a Matrix, samples: f64) -> Result<Chain<'a>> {
    let features = (gram.rows() - 1) as f64;
    let odds_of = |size: f64| {
        let odds = (size + PSEUDO_COUNT) / (features - size + PSEUDO_COUNT);
        odds.min(1.0).min(0.5 * samples / features)
    };
    // Start from the full model if the rows allow it, to find features that help only together.
    let precise = precise_ridge(cx, gram, samples)?;
    let is_allowed = samples > 2.0 * features || precise.is_some();
    let start: Vec<_> = (0..gram.rows() - 1).filter(|_| is_allowed).collect();
    let (exponent, odds) = ((samples - 1.0) / 2.0, odds_of(start.len() as f64));
    let first =
        Posterior { ridge: precise.unwrap_or(1.0 / samples), odds, exponent, reference: 0.0 };
    let (mut chain, mut rng) = (Chain::new(cx, gram, first, &start)?, stream(0, u64::MAX));
    let (mut noise, mut signal, mut size) = (0.0, 0.0, 0.0);
    for step in 0..STEPS {
        let (members, old) = (&chain.members, chain.posterior);
        let length: f64 = members.iter().map(|&member| chain.coefficient(member).powi(2)).sum();
        let freedom: f64 = members.iter().map(|&member| chain.freedom(member)).sum();
        let residual = (chain.squares() - old.ridge * length).max(0.0);
        let variance = residual / (samples - 1.0 - freedom).max(1.0);
        // The first half of the steps is burn-in, and the second half is averaged.
        let share = 1.0 / (step.saturating_sub(STEPS / 2) + 1) as f64;
        // One pseudo-coefficient of typical size keeps the ridge defined for an empty subset.
        noise += share * (variance * (freedom + 1.0) - noise);
        signal += share * (length + 1.0 / (members.len() + 1) as f64 - signal);
        size += share * (members.len() as f64 - size);
        let ridge = (noise / signal).max(LEAST_RIDGE);
        if (ridge / old.ridge).ln().abs() > 0.2 {
            chain = Chain::new(cx, gram, Posterior { ridge, ..old }, members)?;
        }
        chain.posterior.odds = odds_of(size);
        chain.step(cx, &mut rng, |_, _, _, _| ())?;
    }
    let (mut learnt, redundancy) = (chain.posterior, redundancy(cx, gram, samples));
    if redundancy < 0.01 {
        return Ok(chain);
    }
    learnt.odds /= 1.0 + ODDS_DECLINE * redundancy;
    learnt.ridge *= 1.0 + RIDGE_GROWTH * redundancy;
    Chain::new(cx, gram, learnt, &chain.members)
}

/// Returns a weaker first ridge if rows are few but the full model fits them closely. The usual
/// ridge would hide so small a noise, and the chain would never find it.
fn precise_ridge(cx: &Context, gram: &Matrix, samples: f64) -> Result<Option<f64>> {
    let features = gram.rows() - 1;
    let freedom = samples - 1.0 - features as f64;
    if !(2.0..features as f64).contains(&freedom) {
        return Ok(None);
    }
    let left = Cholesky::new(cx, gram, features + 1, |_| 1e-12)?.lower[features][features].powi(2);
    let ridge = features as f64 * left / freedom;
    Ok((10.0 * ridge < 1.0 / samples).then_some(ridge.max(LEAST_RIDGE)))
}

/// Measures, from 0 to 1, how far the features are both many for the rows and nearly collinear.
///
/// Such tables come from a few designs and workloads, so some feature fits each of their quirks and
/// then extrapolates badly. Excluding a near duplicate, in contrast, costs little.
fn redundancy(cx: &Context, gram: &Matrix, samples: f64) -> f64 {
    let features = gram.rows() - 1;
    let likeness = |feature: usize| {
        // Non-negative floats sort as their bits do, and an integer maximum vectorises.
        let most =
            |others: &[f64]| others.iter().map(|each| each.abs().to_bits()).fold(0, u64::max);
        let (earlier, later) = gram[feature][..features].split_at(feature);
        f64::from_bits(dispatch!(cx.level(), _ => most(earlier).max(most(&later[1..])))).powi(4)
    };
    (0..features).map(likeness).sum::<f64>() / (samples / 2.0).max(features as f64)
}
