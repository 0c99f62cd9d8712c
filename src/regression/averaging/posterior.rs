//! Bayesian model averaging, with a prior that is estimated from the data.

use super::chain::Chain;
use super::gibbs::{CHAINS, Sampler};
use super::prior::learn_prior;
use super::{Average, Subsets, enumerate};
use crate::Result;
use crate::linalg::{Cholesky, Matrix};
use crate::regression::triangle::Triangle;
use crate::runtime::Context;

/// With more features than rows, the shortlist is this many times the expected size of a subset.
const SHORTLIST: f64 = 5.0;
/// Enumerating the subsets of this many features takes about as long as sampling.
const MOST_UNCERTAIN: usize = 15;
/// Above these log odds, the weight of the subsets without a feature is lost in rounding.
const SURE_LOG_ODDS: f64 = 40.0;
/// The pilot chain may be wrong about which features are certain, so this caps the enumeration.
const MOST_ENUMERATED: usize = 24;

/// `gram` is a full correlation matrix with the target last, and `samples` is the effective sample
/// size. The diagonal may include a ridge, or be 0 for a feature that must be excluded.
pub fn posterior_average(
    cx: &Context,
    gram: &Matrix,
    samples: f64,
    subsets: Subsets,
) -> Result<Average> {
    // Sort the features by correlation, so that the caller's order does not affect the draws.
    let target = gram.rows() - 1;
    let mut order = ranked(target, |feature| gram[target][feature].abs());
    order.retain(|&feature| gram[feature][feature] > 0.0);
    let gram = &reordered(cx, gram, &order)?;
    let pilot = learn_prior(cx, gram, samples)?;
    let average = match subsets {
        Subsets::Sampled { count, seed, may_stop }
            if !(may_stop && is_quick_to_enumerate(cx, &pilot)) =>
        {
            let sampler = Sampler { steps: count.div_ceil(CHAINS), seed, may_stop };
            if order.len() as f64 > samples {
                shortlisted(cx, gram, &pilot, sampler)
            } else {
                sampler.average(cx, &pilot)
            }
        }
        _ => exact(cx, gram, &pilot),
    };
    Ok(restored(average?, &order, target))
}

/// The walk prunes a branch that excludes a certain feature, so only the others double its cost.
fn is_quick_to_enumerate(cx: &Context, pilot: &Chain) -> bool {
    let uncertain = (0..pilot.features()).filter(|&at| pilot.log_odds(cx, at) < SURE_LOG_ODDS);
    pilot.features() <= MOST_ENUMERATED && uncertain.count() <= MOST_UNCERTAIN
}

fn exact(cx: &Context, gram: &Matrix, pilot: &Chain) -> Result<Average> {
    let (features, mut posterior) = (gram.rows() - 1, pilot.posterior);
    // The likeliest features go early, where excluding one prunes the most. Only the three that are
    // split across the lanes go before them, since a branch is pruned only in all lanes at once.
    let mut order = ranked(features, |feature| pilot.log_odds(cx, feature));
    order.rotate_right(features.min(enumerate::LANE_CHOICES.len()));
    let ridge = |at| if at < features { posterior.ridge } else { f64::MIN_POSITIVE };
    let factor = Cholesky::new(cx, &reordered(cx, gram, &order)?, features + 1, ridge)?;
    let triangle = Triangle::from_cholesky(&factor)?;

    // The reference is the best subset of leading features. No subset beats it enough to overflow.
    let steps = |size| (0..size).map(|at| posterior.log_step(triangle.row(at)[0])).sum::<f64>();
    let squares = |size: usize| factor.lower[features][size..].iter().map(|a| a * a).sum::<f64>();
    let log_weights =
        (0..=features).map(|size| steps(size) - posterior.exponent * squares(size).ln());
    posterior.reference = log_weights.fold(f64::MIN, f64::max);
    Ok(restored(enumerate::average(cx, &triangle, posterior)?, &order, features))
}

/// Occam's window: samples again among only the features that a first sample favoured.
///
/// Otherwise hundreds of unlikely features would each keep a tiny coefficient. On a new workload
/// one of them can be thousands of standard deviations out, and would dominate the prediction.
fn shortlisted(cx: &Context, gram: &Matrix, pilot: &Chain, sampler: Sampler) -> Result<Average> {
    let features = gram.rows() - 1;
    let inclusion = sampler.inclusion(cx, pilot)?;
    let mut shortlist = ranked(features, |feature| inclusion[feature]);
    shortlist.truncate((SHORTLIST * (inclusion.iter().sum::<f64>() + 1.0)) as usize);
    let gram = &reordered(cx, gram, &shortlist)?;
    let likely = shortlist.iter().take_while(|&&feature| inclusion[feature] > 0.5).count();
    let start = Chain::new(cx, gram, pilot.posterior, &Vec::from_iter(0..likely))?;
    Ok(restored(sampler.average(cx, &start)?, &shortlist, features))
}

/// Sorts the features by descending `merit`, coarsely so that rounding errors break no ties.
fn ranked(features: usize, merit: impl Fn(usize) -> f64) -> Vec<usize> {
    let mut order: Vec<_> = (0..features).collect();
    order.sort_by_cached_key(|&feature| (-1e6 * merit(feature)).round() as i64);
    order
}

fn reordered(cx: &Context, gram: &Matrix, order: &[usize]) -> Result<Matrix> {
    let sources: Vec<_> = order.iter().copied().chain([gram.rows() - 1]).collect();
    Matrix::from_rows(cx, sources.len(), sources.len(), |row, entries| {
        let row = &gram[sources[row]];
        entries.iter_mut().zip(&sources).for_each(|(entry, &source)| *entry = row[source]);
    })
}

fn restored(average: Average, order: &[usize], features: usize) -> Average {
    let restore = |values: Vec<f64>| {
        let mut restored = vec![0.0; features];
        order.iter().zip(values).for_each(|(&feature, value)| restored[feature] = value);
        restored
    };
    Average {
        coefficients: restore(average.coefficients),
        inclusion: restore(average.inclusion),
        standard_errors: average.standard_errors.map(restore),
    }
}
