//! The fidelity of a whole space, estimated from the results of a planned sample.

use super::allocation::Planned;
use super::frame::State;
use super::sample::{Measured, Sample};
use super::survey::Survey;
use super::{Frame, LEFT_OUT};
use crate::Result;
use crate::decisions::{Spread, place_among};
use crate::metrics::{Caveat, MetricKind, Ties, fidelity_error};
use crate::order::{Column, Rows};
use crate::pareto::{Falloff, Front};
use crate::runtime::Context;
use crate::scoring::{Counts, Fidelity, Groups};

#[derive(Clone, Copy)]
pub struct Scoring {
    pub falloff: Falloff,
    pub ties: Ties,
    /// The metric by which to compare the estimates with each other and with no model, if any.
    pub compared_by: Option<MetricKind>,
    pub seed: u64,
}

/// What the sample of one space shows.
pub struct Findings {
    /// The number of designs that the plan covers.
    pub designs: usize,
    /// The rows on the front of the simulated designs.
    pub front: Vec<u32>,
    /// The last round of the plan that the sample includes.
    pub round: u8,
    /// The first design, if any, that is neither simulated nor in the plan. It voids the figures.
    pub unplanned: Option<u32>,
    pub estimates: Vec<Estimated>,
}

pub struct Estimated {
    pub fidelity: Fidelity,
    /// The spread of each of the four metrics, and the reason why it has no interval, if any.
    pub spreads: Vec<(Spread, Option<Caveat>)>,
    /// The place among the estimates of the same objective, as [`place_among`] gives it.
    pub rank: Option<usize>,
    pub leader: Option<usize>,
    /// The spread of the gap to the leader.
    pub lag: Spread,
    /// The best metric of a known objective that serves as the estimate, or else that of chance.
    pub no_model: f64,
}

pub fn estimate(
    cx: &Context,
    frame: &Frame,
    groups: Groups,
    plan: &Planned,
    scoring: Scoring,
) -> Result<Vec<Findings>> {
    frame.map_groups(cx, groups, |rows| {
        let (survey, front) = (Survey::new(cx, frame, &rows, plan)?, front(cx, frame, &rows)?);
        let failed = rows.iter().filter(|&row| frame.state(row) == State::Failed).count();
        let counts = Counts { total: rows.count(), failed, front: front.len() };
        let left_out = rows.iter().filter(|&row| plan.strata[row as usize] == LEFT_OUT);
        let designs = rows.count() - left_out.clone().count();
        let sample = Sample::new(cx, frame, &survey, designs, scoring)?;
        Ok(Findings {
            designs,
            front,
            round: survey.round,
            unplanned: left_out.clone().find(|&row| frame.state(row) == State::Unsimulated),
            estimates: compare(cx, frame, &sample, counts, scoring.compared_by)?,
        })
    })
}

fn front(cx: &Context, frame: &Frame, rows: &Rows) -> Result<Vec<u32>> {
    let mut front = frame.having(rows, |state| state == State::Working)?;
    if !front.is_empty() {
        let objectives = frame.actual.iter().chain(frame.known);
        let points = objectives.map(|each| each.take(cx, &front)).collect::<Result<Vec<_>>>()?;
        let mut on_front = Front::new(cx, &points)?.mask.into_iter();
        front.retain(|_| on_front.next() == Some(true));
    }
    Ok(front)
}

fn compare(
    cx: &Context,
    frame: &Frame,
    sample: &Sample,
    counts: Counts,
    compared_by: Option<MetricKind>,
) -> Result<Vec<Estimated>> {
    let (width, kind) = (frame.actual.len(), compared_by.unwrap_or(MetricKind::WfmTau));
    let measured = cx.map(frame.estimates.len(), sample.work(), |at| {
        sample.measure(cx, &frame.actual[at % width], &frame.estimates[at])
    })?;
    let best_stand_in = |actual: &Column| {
        let known = frame.known.iter().filter(|_| compared_by.is_some());
        let stand_ins = Vec::from_iter(known.flat_map(|each| [each.view(), each.reversed()]));
        let value = |at: usize| Ok(sample.measure(cx, actual, &stand_ins[at])?.value(kind));
        let values = cx.map(stand_ins.len(), sample.work(), value)?;
        Ok(values.into_iter().filter(|value| !value.is_nan()).reduce(f64::max))
    };
    let no_model = frame.actual.iter().map(best_stand_in).collect::<Result<Vec<_>>>()?;
    cx.map(measured.len(), measured.len(), |at| {
        let (own, rivals) = (&measured[at], (at % width..measured.len()).step_by(width));
        let (rank, leader) = place_among(rivals, |at| measured[at].value(kind), at);
        let lag = leader.map(|leader| own.spread(cx, kind, Some(&measured[leader])));
        let spread = |kind| Ok((own.spread(cx, kind, None)?, own.why_no_interval(kind)));
        let chance = if kind == MetricKind::WfmRho { own.rho_chance } else { 0.0 };
        Ok(Estimated {
            fidelity: fidelity(own, counts),
            spreads: MetricKind::ALL.into_iter().map(spread).collect::<Result<_>>()?,
            rank,
            leader,
            lag: lag.transpose()?.unwrap_or(Spread::UNKNOWN),
            no_model: no_model[at % width].unwrap_or(chance),
        })
    })
}

fn fidelity(measured: &Measured, Counts { total, failed, front }: Counts) -> Fidelity {
    let [fm_rho, wfm_rho, fm_tau, wfm_tau] = MetricKind::ALL.map(|kind| measured.value(kind));
    Fidelity {
        n: measured.rows,
        omitted: total - failed - measured.rows,
        failed,
        front_size: front,
        effective_n: measured.effective_size(),
        fm_rho,
        wfm_rho,
        fm_tau,
        wfm_tau,
        wfm_rho_chance: measured.rho_chance,
        fidelity_error: fidelity_error(fm_rho),
        errors: measured.errors,
        caveat: measured.caveat,
    }
}
