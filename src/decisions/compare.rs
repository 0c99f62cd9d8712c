//! Estimates side by side on the same rows, with what it takes to tell them apart.

use std::iter::repeat_n;

use super::Spread;
use crate::Result;
use crate::metrics::{Caveat, Estimate, Jackknife, MetricKind, Ranked, Ties, Totals};
use crate::runtime::sum::sums;
use crate::runtime::{Context, buffer};
use crate::scoring::{Fidelity, Objective, Space};

/// Under this many effective rows, intervals fall short of their confidence.
const MIN_SIZE: f64 = 10.0;
/// Estimates that meet each rival together, while it is in the cache.
const TILE: usize = 8;

/// One metric of one estimate.
pub struct Figure {
    pub value: f64,
    /// Why there can be no interval, if so.
    pub caveat: Option<Caveat>,
    /// For each row, how much the metric falls without it, less the mean of that.
    influences: Vec<f64>,
    size: f64,
}

impl Figure {
    /// Of the figure itself, or of its difference from that of a rival on the same rows.
    pub fn spread(&self, cx: &Context, rival: Option<&Self>) -> Result<Spread> {
        if self.caveat.is_some() || rival.is_some_and(|rival| rival.caveat.is_some()) {
            return Ok(Spread::UNKNOWN);
        }
        Spread::new(cx, &self.influences, rival.map(|rival| &rival.influences[..]), self.size)
    }
}

/// An estimate's scores, and a figure for each metric that was asked for.
pub struct Examined {
    pub fidelity: Fidelity,
    pub figures: Vec<Figure>,
}

/// Each estimate on its own rows.
pub fn examine(
    cx: &Context,
    space: &Space,
    objective: &Objective,
    estimates: &[Estimate],
    (kinds, ties): (&[MetricKind], Ties),
) -> Result<Vec<Examined>> {
    space.rank_each(cx, objective, estimates, |ranked| {
        let totals = Totals::new(cx, &ranked)?;
        let fidelity = space.fidelity(cx, objective, (&ranked, &totals), ties)?;
        let figures = figures(cx, (&ranked, &totals), &fidelity, (kinds, ties))?;
        Ok(Examined { fidelity, figures })
    })
}

fn figures(
    cx: &Context,
    (ranked, totals): (&Ranked, &Totals),
    fidelity: &Fidelity,
    (kinds, ties): (&[MetricKind], Ties),
) -> Result<Vec<Figure>> {
    let (jackknife, rows) = (Jackknife::new(cx, ranked, totals)?, fidelity.n);
    cx.map(kinds.len(), rows, |index| {
        let (kind, value) = (kinds[index], totals.sums.value(kinds[index], ties));
        let size = if kind.is_weighted() { fidelity.effective_n } else { rows as f64 };
        let caveat = match rows {
            ..2 => Some(Caveat::TooFewRows),
            _ => Caveat::of(ranked.actual, ranked.estimated, &[value]),
        };
        let caveat = caveat.or((size < MIN_SIZE).then_some(Caveat::FewPoints));
        if caveat.is_some() {
            return Ok(Figure { value, caveat, influences: Vec::new(), size });
        }
        let mut influences = jackknife.influences(cx, kind, ties)?;
        let [total] = sums(cx, rows, |rows, [terms]| terms.copy_from_slice(&influences[rows]))?;
        let mean = total / rows as f64;
        cx.update(&mut influences, |_, block| block.iter_mut().for_each(|each| *each -= mean))?;
        let caveat = (!mean.is_finite()).then_some(Caveat::HingesOnOneRow);
        Ok(Figure { value, caveat, influences, size })
    })
}

pub struct Comparison {
    pub scores: Vec<Fidelity>,
    /// For each estimate and each metric, why there is no interval.
    pub caveats: Vec<Vec<Option<Caveat>>>,
    /// For each estimate, each one up to itself, and each metric: the spread of their difference,
    /// or its own.
    pub spreads: Vec<Spread>,
}

/// All four metrics, on the rows that all estimates have.
pub fn compare(
    cx: &Context,
    space: &Space,
    objective: &Objective,
    estimates: &[Estimate],
    ties: Ties,
) -> Result<Comparison> {
    let examined =
        examine_on_shared_rows(cx, space, objective, estimates, (&MetricKind::ALL, ties))?;
    let (count, rows) = (examined.len(), examined.first().map_or(0, |first| first.fidelity.n));
    let start_of = |own: usize| own * (own + 1) / 2;
    let by_tile = cx.map(count.div_ceil(TILE), count * rows, |tile| {
        let tile = tile * TILE..count.min((tile + 1) * TILE);
        let len = start_of(tile.end) - start_of(tile.start);
        let mut spreads = buffer::collect(repeat_n([Spread::UNKNOWN; 4], len))?;
        for (kind, other) in (0..4).flat_map(|kind| (0..tile.end).map(move |other| (kind, other))) {
            cx.poll()?;
            for own in tile.start.max(other)..tile.end {
                let rival = (other != own).then_some(&examined[other].figures[kind]);
                spreads[start_of(own) - start_of(tile.start) + other][kind] =
                    examined[own].figures[kind].spread(cx, rival)?;
            }
        }
        Ok(spreads)
    })?;
    let caveats = |each: &Examined| each.figures.iter().map(|figure| figure.caveat).collect();
    Ok(Comparison {
        scores: examined.iter().map(|each| each.fidelity).collect(),
        caveats: examined.iter().map(caveats).collect(),
        spreads: buffer::flatten(by_tile, |spreads| spreads)?.into_flattened(),
    })
}

pub fn examine_on_shared_rows(
    cx: &Context,
    space: &Space,
    objective: &Objective,
    estimates: &[Estimate],
    options: (&[MetricKind], Ties),
) -> Result<Vec<Examined>> {
    let Some(shared) = space.without_gaps_of(cx, estimates)? else {
        return examine(cx, space, objective, estimates, options);
    };
    let estimates: Vec<_> = estimates.iter().map(Estimate::assumed_whole).collect();
    examine(cx, &shared, &Objective::new(&objective.column, None), &estimates, options)
}
