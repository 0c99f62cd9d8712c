//! Ranks the estimates in each group of a table, with their uncertainty and the cost of using them.

use std::sync::OnceLock;

use super::compare::{Jackknifed, jackknife_each, jackknife_on_shared_rows};
use super::costs::{Budgets, Costs, Levels, SearchOptions, regret};
use super::{Confidence, Designs, Difference, Spread};
use crate::Result;
use crate::metrics::{Caveat, Estimate, MetricKind, Ties, Totals};
use crate::order::{Column, NanPolicy};
use crate::pareto::Falloff;
use crate::runtime::{Context, buffer};
use crate::scoring::{Admission, Fidelity, Groups, Objective, Space, map_spaces};

#[derive(Clone, Copy)]
pub struct StandingOptions {
    /// Each model estimates this many objectives, which come first.
    pub estimated: usize,
    pub kind: MetricKind,
    pub ties: Ties,
    pub confidence: Confidence,
    pub search: SearchOptions,
}

pub struct Standing {
    pub place: Place,
    pub costs: Costs,
    pub regret: f64,
    pub perfect: Option<Budgets>,
    pub no_model: Option<Budgets>,
    /// The chance that a search without a model reaches the recall target as soon as this one.
    pub no_model_chance: f64,
}

/// One estimate's place among the estimates of the same objective.
#[derive(Clone, Copy)]
pub struct Place {
    pub fidelity: Fidelity,
    /// The best estimate has rank 1. The rank is None if the metric is undefined.
    pub rank: Option<usize>,
    pub interval: (f64, f64),
    /// The reason why there is no confidence interval, if there is none.
    pub caveat: Option<Caveat>,
    pub lag: Lag,
    pub near_front_tau: f64,
    /// The metric that can be had with no model.
    pub no_model: f64,
}

/// The best estimate's metric minus this estimate's, on the `rows` rows that both have.
#[derive(Clone, Copy)]
pub struct Lag {
    pub difference: Difference,
    pub rows: usize,
}

/// `estimates` holds model after model, each with a column for every estimated objective. The
/// standings of a group are in the same order.
pub fn standings_by_group(
    cx: &Context,
    (objectives, estimates): (&[Column], &[Column]),
    groups: Groups,
    (falloff, admission): (Falloff, Admission),
    rules: StandingOptions,
) -> Result<Vec<Vec<Standing>>> {
    let width = rules.estimated;
    let known =
        Vec::from_iter(objectives[width..].iter().map(|each| Objective::new(each, None).column));
    // A known objective can stand in for an estimate either way round.
    let reversed = Vec::from_iter(known.iter().map(Column::reversed));
    let as_estimates = |columns| Estimate::check_each(cx, columns, NanPolicy::Omit);
    let stand_ins = [as_estimates(&known)?, as_estimates(&reversed)?];
    map_spaces(cx, (objectives, estimates), groups, admission, |geometry, estimates| {
        let space = Space::new(cx, &geometry, falloff)?;
        let places = cx.map(width, width * space.rows(), |objective| {
            let own = buffer::collect(estimates[objective..].iter().step_by(width).copied())?;
            let ranking = space.rank(cx, &objectives[objective])?;
            let objective = Objective::new(&objectives[objective], Some(&ranking));
            let no_model = best_stand_in(cx, &space, &objective, &stand_ins, rules)?;
            places(cx, &space, &objective, &own, no_model, rules)
        })?;
        drop(space);

        let (points, canonical) = (geometry.members.rows.of_each(cx, objectives)?, OnceLock::new());
        let designs = Designs::new(cx, &geometry, (objectives, &points), &canonical)?;
        let (models, work) = (estimates.len() / width, estimates.len() * designs.count());
        let of_model = |number: usize| {
            let model = Vec::from_iter((0..width).zip(estimates[number * width..].iter().copied()));
            Costs::new(cx, &designs, &model, rules.search)
        };
        let known = Vec::from_iter(width..objectives.len());
        let (levels, costs) = cx.join(
            work,
            || Levels::new(cx, &designs, &known, rules.search),
            || cx.map(models, work, of_model),
        )?;
        cx.map(estimates.len(), work, |index| {
            let (model, objective) = (index / width, index % width);
            let regret = regret(cx, &designs, objective, estimates[index])?;
            let (levels, costs) = (levels.as_ref(), costs[model]);
            let chance = |(levels, own): (&Levels, Budgets)| {
                levels.chance_without_model(own.to_recall, rules.search.recall)
            };
            Ok(Standing {
                place: places[objective][model],
                costs,
                regret,
                perfect: levels.map(|each| each.perfect),
                no_model: levels.map(|each| each.no_model),
                no_model_chance: levels.zip(costs.budgets).map_or(f64::NAN, chance),
            })
        })
    })
}

fn places(
    cx: &Context,
    space: &Space,
    objective: &Objective,
    estimates: &[Estimate],
    best_stand_in: Option<f64>,
    rules: StandingOptions,
) -> Result<Vec<Place>> {
    let jackknifed = jackknife_each(cx, space, objective, estimates, (&[rules.kind], rules.ties))?;
    let value = |index: usize| jackknifed[index].metrics[0].value;
    cx.map(estimates.len(), estimates.len() * space.rows(), |index| {
        let Jackknifed { fidelity, metrics, near_front_tau } = &jackknifed[index];
        let (rank, leader) = place_among(0..estimates.len(), value, index);
        let lag = match leader {
            Some(leader) => {
                let pair = [leader, index];
                let compared = (space, objective, pair.map(|index| estimates[index]));
                lag(cx, compared, pair.map(|index| &jackknifed[index]), rules)?
            }
            None => {
                let values = (value(index), value(index));
                let difference = rules.confidence.difference(values, Spread::UNKNOWN);
                Lag { difference, rows: fidelity.n }
            }
        };
        let chance = if rules.kind == MetricKind::WfmRho { fidelity.wfm_rho_chance } else { 0.0 };
        Ok(Place {
            fidelity: *fidelity,
            rank,
            interval: rules.confidence.interval(
                rules.kind,
                value(index),
                metrics[0].spread(cx, None)?,
            ),
            caveat: metrics[0].caveat,
            lag,
            near_front_tau: *near_front_tau,
            no_model: best_stand_in.unwrap_or(chance),
        })
    })
}

/// Returns the rank of `own` among `rivals`, which include it, and the first of the best rivals
/// unless that is `own`. An undefined value has neither.
pub fn place_among(
    rivals: impl Iterator<Item = usize> + Clone,
    value: impl Fn(usize) -> f64,
    own: usize,
) -> (Option<usize>, Option<usize>) {
    if value(own).is_nan() {
        return (None, None);
    }
    let better = rivals.clone().filter(|&other| value(other) > value(own)).count();
    let defined = rivals.filter(|&other| !value(other).is_nan());
    let leader = defined.reduce(|best, next| if value(next) > value(best) { next } else { best });
    (Some(better + 1), leader.filter(|&leader| leader != own))
}

/// Returns the best metric of a known objective that serves as the estimate, if there is one.
fn best_stand_in(
    cx: &Context,
    space: &Space,
    objective: &Objective,
    [known, reversed]: &[Vec<Estimate>; 2],
    rules: StandingOptions,
) -> Result<Option<f64>> {
    let values = |estimates| {
        space.rank_each(cx, objective, estimates, |ranked| {
            Ok(Totals::new(cx, &ranked)?.sums.value(rules.kind, rules.ties))
        })
    };
    let forwards = values(known)?;
    let backwards = match rules.kind {
        MetricKind::FmTau | MetricKind::WfmTau => forwards.iter().map(|tau| -tau).collect(),
        MetricKind::FmRho | MetricKind::WfmRho => values(reversed)?,
    };
    Ok(forwards.into_iter().chain(backwards).filter(|value| !value.is_nan()).reduce(f64::max))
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
