//! The Bayesian mean over subsets, with a prior that is learnt from the data.

use super::chain::Chain;
use super::gibbs::{CHAINS, Plan};
use super::prior::learn_prior;
use super::{Average, Subsets, enumerate};
use crate::Result;
use crate::linalg::{Cholesky, Matrix};
use crate::regression::triangle::Triangle;
use crate::runtime::Context;

/// With more features than rows, this many times as many as a likely subset has stay in.
const SHORTLIST: f64 = 5.0;
/// The subsets of this many features take about as long as sampling does.
const MOST_IN_DOUBT: usize = 15;
/// Past this, the weight of the subsets without a feature is lost in rounding.
const SURE_LOG_ODDS: f64 = 40.0;
/// The pilot's guess at what is sure may be wrong, and this bounds the price of that.
const MOST_ENUMERATED: usize = 24;

/// `gram` is symmetric, of unit columns with the target last, and worth `samples` independent rows.
/// Its diagonal may hold a ridge, or 0 for a feature that must stay out.
pub fn posterior_average(
    cx: &Context,
    gram: &Matrix,
    samples: f64,
    subsets: Subsets,
) -> Result<Average> {
    // An order of the data's own, so that the caller's does not steer the draws.
    let target = gram.rows() - 1;
    let mut order = ranked(target, |feature| gram[target][feature].abs());
    order.retain(|&feature| gram[feature][feature] > 0.0);
    let gram = &reordered(cx, gram, &order)?;
    let pilot = learn_prior(cx, gram, samples)?;
    let average = match subsets {
        Subsets::All => exact(cx, gram, &pilot),
        Subsets::Sampled { may_stop: true, .. } if is_quick_to_enumerate(cx, &pilot) => {
            exact(cx, gram, &pilot)
        }
        Subsets::Sampled { count, seed, may_stop } => {
            let plan = Plan { steps: count.div_ceil(CHAINS), seed, may_stop };
            if order.len() as f64 > samples {
                shortlisted(cx, gram, &pilot, plan)
            } else {
                plan.average(cx, &pilot)
            }
        }
    };
    Ok(restored(average?, &order, target))
}

/// The walk ends at once where it leaves out a sure feature, so only the others double its cost.
fn is_quick_to_enumerate(cx: &Context, pilot: &Chain) -> bool {
    let in_doubt = (0..pilot.features()).filter(|&at| pilot.log_odds(cx, at) < SURE_LOG_ODDS);
    pilot.features() <= MOST_ENUMERATED && in_doubt.count() <= MOST_IN_DOUBT
}

fn exact(cx: &Context, gram: &Matrix, pilot: &Chain) -> Result<Average> {
    let (features, mut posterior) = (gram.rows() - 1, pilot.posterior);
    // The surest features come early, where leaving one out ends the walk soonest. Only the three
    // that are shared out between the lanes, which all run as long as any, come before them.
    let mut order = ranked(features, |feature| pilot.log_odds(cx, feature));
    order.rotate_right(features.min(enumerate::LANE_CHOICES.len()));
    let ridge = |at| if at < features { posterior.ridge } else { f64::MIN_POSITIVE };
    let factor = Cholesky::new(cx, &reordered(cx, gram, &order)?, features + 1, ridge)?;
    let triangle = Triangle::from_cholesky(&factor)?;

    // The best subset of leading features. None beats the full one by more than floats can hold.
    let steps = |size| (0..size).map(|at| posterior.log_step(triangle.row(at)[0])).sum::<f64>();
    let squares = |size: usize| factor.lower[features][size..].iter().map(|a| a * a).sum::<f64>();
    let log_weights =
        (0..=features).map(|size| steps(size) - posterior.exponent * squares(size).ln());
    posterior.reference = log_weights.fold(f64::MIN, f64::max);
    Ok(restored(enumerate::average(cx, &triangle, posterior)?, &order, features))
}

/// Occam's window: samples again, among only the features that a first sample favoured.
///
/// Each of hundreds of unlikely features would keep a sliver of a coefficient. On a new workload
/// one of them is thousands of standard deviations out, and that sliver decides the prediction.
fn shortlisted(cx: &Context, gram: &Matrix, pilot: &Chain, plan: Plan) -> Result<Average> {
    let features = gram.rows() - 1;
    let inclusion = plan.inclusion(cx, pilot)?;
    let mut shortlist = ranked(features, |feature| inclusion[feature]);
    shortlist.truncate((SHORTLIST * (inclusion.iter().sum::<f64>() + 1.0)) as usize);
    let gram = &reordered(cx, gram, &shortlist)?;
    let likely = shortlist.iter().take_while(|&&feature| inclusion[feature] > 0.5).count();
    let start = Chain::new(cx, gram, pilot.posterior, &Vec::from_iter(0..likely))?;
    Ok(restored(plan.average(cx, &start)?, &shortlist, features))
}

/// The features by falling `merit`, which is compared coarsely so that rounding breaks no ties.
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
