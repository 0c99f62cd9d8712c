//! Learns how many features matter, and how large their coefficients are.

use fearless_simd::dispatch;

use super::chain::Chain;
use super::stream;
use super::weights::Posterior;
use crate::Result;
use crate::linalg::{Cholesky, Matrix};
use crate::runtime::Context;

/// Under this, the rounding of a swept Gram matrix would outweigh the ridge.
const LEAST_RIDGE: f64 = 1e-7;
const STEPS: usize = 24;
/// Features counted as in, and as many as out, so that a few real ones leave the odds near even.
const MADE_UP_FEATURES: f64 = 10.0;
/// At full [`crowding`], the odds fall and the ridge grows by these multiples.
const SPARSER: f64 = 12.0;
const STIFFER: f64 = 5.0;

/// Stochastic EM: a short chain sets the ridge by MacKay's rule, and the odds by its own size.
/// Returns that chain, under what it learnt.
pub fn learn_prior<'a>(cx: &Context, gram: &'a Matrix, samples: f64) -> Result<Chain<'a>> {
    let features = (gram.rows() - 1) as f64;
    let odds_of = |size: f64| {
        let odds = (size + MADE_UP_FEATURES) / (features - size + MADE_UP_FEATURES);
        odds.min(1.0).min(0.5 * samples / features)
    };
    // Features that help only together are found from the full model, where the rows allow one.
    let precise = precise_ridge(cx, gram, samples)?;
    let is_allowed = samples > 2.0 * features || precise.is_some();
    let start: Vec<_> = (0..gram.rows() - 1).filter(|_| is_allowed).collect();
    let (exponent, odds) = ((samples - 1.0) / 2.0, odds_of(start.len() as f64));
    let first =
        Posterior { ridge: precise.unwrap_or(1.0 / samples), odds, exponent, reference: 0.0 };
    let (mut chain, mut rng) = (Chain::new(cx, gram, first, &start)?, stream(0, u64::MAX));
    let (mut noise, mut signal, mut size) = (0.0, 0.0, 0.0);
    for step in 0..STEPS {
        let (members, old) = (chain.members(), chain.posterior);
        let length: f64 = members.iter().map(|&member| chain.coefficient(member).powi(2)).sum();
        let freedom: f64 = members.iter().map(|&member| chain.freedom(member)).sum();
        let residual = (chain.squares() - old.ridge * length).max(0.0);
        let variance = residual / (samples - 1.0 - freedom).max(1.0);
        // The first half of the steps finds the level, and the second averages it.
        let share = 1.0 / (step.saturating_sub(STEPS / 2) + 1) as f64;
        // One more coefficient, of middling size, keeps the ridge defined with no features in.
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
    let (mut learnt, crowding) = (chain.posterior, crowding(cx, gram, samples));
    if crowding < 0.01 {
        return Ok(chain);
    }
    learnt.odds /= 1.0 + SPARSER * crowding;
    learnt.ridge *= 1.0 + STIFFER * crowding;
    Chain::new(cx, gram, learnt, chain.members())
}

/// The ridge for the full model, if rows are few but that model leaves them little noise. The usual
/// first ridge would bury so weak a noise, and the chain would never find it.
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

/// From 0 to 1: how far the features both crowd the rows and nearly repeat each other.
///
/// Such tables come from a few designs and workloads, so some feature fits any quirk of theirs and
/// then runs wild on the next. Leaving a near copy out, on the other hand, costs little.
fn crowding(cx: &Context, gram: &Matrix, samples: f64) -> f64 {
    let features = gram.rows() - 1;
    let likeness = |feature: usize| {
        // The bits of floats order as they do, and their maximum turns into vector code.
        let most =
            |others: &[f64]| others.iter().map(|each| each.abs().to_bits()).fold(0, u64::max);
        let (earlier, later) = gram[feature][..features].split_at(feature);
        f64::from_bits(dispatch!(cx.level(), _ => most(earlier).max(most(&later[1..])))).powi(4)
    };
    (0..features).map(likeness).sum::<f64>() / (samples / 2.0).max(features as f64)
}
