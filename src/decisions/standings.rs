//! Ranks the estimates in each group of a table, with their uncertainty and the cost of using them.

use std::sync::OnceLock;

use super::compare::{Jackknifed, jackknife_each, jackknife_on_shared_rows};
use super::{Confidence, Difference, Picker, Selection, Spread, TopK};
use crate::Result;
use crate::metrics::{Caveat, Estimate, MetricKind, Ties};
use crate::order::{Column, NanPolicy};
use crate::pareto::Falloff;
use crate::runtime::Context;
use crate::scoring::{Fidelity, Groups, Objective, Space, map_spaces};

/// The regret is that of picking this many designs with the best estimates.
const TOP: usize = 10;

#[derive(Clone, Copy)]
pub struct StandingOptions {
    pub kind: MetricKind,
    pub ties: Ties,
    pub confidence: Confidence,
    pub seed: u64,
}

pub struct Standing {
    pub fidelity: Fidelity,
    /// The best estimate has rank 1. The rank is None if the metric is undefined.
    pub rank: Option<usize>,
    pub interval: (f64, f64),
    /// The reason why there is no confidence interval, if there is none.
    pub caveat: Option<Caveat>,
    pub lag: Lag,
    pub selection: Selection,
    pub regret: f64,
}

/// The best estimate's metric minus this estimate's, on the `rows` rows that both have.
pub struct Lag {
    pub difference: Difference,
    pub rows: usize,
}

pub fn standings_by_group(
    cx: &Context,
    (objectives, estimates): (&[Column], &[Column]),
    groups: Groups,
    (falloff, policy): (Falloff, NanPolicy),
    rules: StandingOptions,
) -> Result<Vec<Vec<Standing>>> {
    let objective = Objective::new(&objectives[0], None);
    map_spaces(cx, (objectives, estimates), groups, policy, |geometry, total, estimates| {
        let space = Space::new(cx, &geometry, total, falloff)?;
        let jackknifed =
            jackknife_each(cx, &space, &objective, estimates, (&[rules.kind], rules.ties))?;
        let value = |index: usize| jackknifed[index].metrics[0].value;
        let defined = (0..estimates.len()).filter(|&index| !value(index).is_nan());
        let leader =
            defined.reduce(|best, next| if value(next) > value(best) { next } else { best });

        let (points, canonical) = (geometry.rows.of_each(cx, objectives)?, OnceLock::new());
        let picker = Picker::new(cx, &geometry, &points, &canonical)?;
        cx.map(estimates.len(), estimates.len() * total, |index| {
            let (Jackknifed { fidelity, metrics }, estimate) =
                (&jackknifed[index], estimates[index]);
            let better = (0..estimates.len()).filter(|&other| value(other) > value(index));
            let rank = (!value(index).is_nan()).then(|| better.count() + 1);
            let lag = match leader.filter(|&leader| leader != index && rank.is_some()) {
                Some(leader) => {
                    let pair = [leader, index];
                    let compared = (&space, &objective, pair.map(|index| estimates[index]));
                    lag(cx, compared, pair.map(|index| &jackknifed[index]), rules)?
                }
                None => {
                    let values = (value(index), value(index));
                    let difference = rules.confidence.difference(values, Spread::UNKNOWN);
                    Lag { difference, rows: fidelity.n }
                }
            };
            let spread = metrics[0].spread(cx, None)?;
            Ok(Standing {
                fidelity: *fidelity,
                rank,
                interval: rules.confidence.interval(rules.kind, value(index), spread),
                caveat: metrics[0].caveat,
                lag,
                selection: picker.select(cx, &[(0, estimate)], rules.seed)?,
                regret: regret(cx, &picker, &points[0], estimate)?,
            })
        })
    })
}

fn lag(
    cx: &Context,
    (space, objective, estimates): (&Space, &Objective, [Estimate; 2]),
    on_own_rows: [&Jackknifed; 2],
    rules: StandingOptions,
) -> Result<Lag> {
    let has_missing = on_own_rows.iter().any(|each| each.fidelity.n < space.rows());
    let options = (&[rules.kind][..], rules.ties);
    let again = has_missing
        .then(|| jackknife_on_shared_rows(cx, space, objective, &estimates, options))
        .transpose()?;
    let pair = again.as_ref().map_or(on_own_rows, |again| [&again[0], &again[1]]);
    let [leader, other] = pair.map(|each| &each.metrics[0]);
    let spread = leader.spread(cx, Some(other))?;
    let difference = rules.confidence.difference((leader.value, other.value), spread);
    Ok(Lag { difference, rows: pair[0].fidelity.n })
}

fn regret(cx: &Context, picker: &Picker, actual: &Column, estimate: Estimate) -> Result<f64> {
    let candidates = picker.candidates(&[(0, estimate)])?;
    if candidates.count() == 0 {
        return Ok(f64::NAN);
    }
    let pool = (&candidates.of(cx, actual)?, &picker.estimated(cx, (0, estimate), &candidates)?);
    Ok(TopK::new(cx, actual, pool, TOP.min(candidates.count()))?.regret)
}
