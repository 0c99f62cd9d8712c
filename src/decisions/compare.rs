//! Scores several estimates on the same rows, with the standard errors of their differences.

use std::iter::repeat_n;

use super::Spread;
use crate::Result;
use crate::metrics::{Caveat, Estimate, Jackknife, MetricKind, PairSums, Ties, Totals};
use crate::runtime::sum::sums;
use crate::runtime::{Context, buffer};
use crate::scoring::{Fidelity, Objective, Space};

/// This many estimates are compared with each rival in turn, while the rival is in the cache.
const TILE: usize = 8;

/// One metric of one estimate.
pub struct MetricJackknife {
    pub value: f64,
    /// The reason why there is no confidence interval, if there is none.
    pub caveat: Option<Caveat>,
    /// For each row, the metric minus its value without that row, centred on 0.
    influences: Vec<f64>,
    size: f64,
}

impl MetricJackknife {
    /// Returns the spread of this metric, or of its difference from `rival` on the same rows.
    pub fn spread(&self, cx: &Context, rival: Option<&Self>) -> Result<Spread> {
        if self.caveat.is_some() || rival.is_some_and(|rival| rival.caveat.is_some()) {
            return Ok(Spread::UNKNOWN);
        }
        Spread::new(cx, &self.influences, rival.map(|rival| &rival.influences[..]), self.size)
    }
}

/// An estimate's scores, and the jackknife of each requested metric.
pub struct Jackknifed {
    pub fidelity: Fidelity,
    pub metrics: Vec<MetricJackknife>,
    /// FM_τ among the designs near the front.
    pub near_front_tau: f64,
}

/// Scores and jackknifes each estimate on the rows where it has a value.
pub fn jackknife_each(
    cx: &Context,
    space: &Space,
    objective: &Objective,
    estimates: &[Estimate],
    (kinds, ties): (&[MetricKind], Ties),
) -> Result<Vec<Jackknifed>> {
    space.rank_each(cx, objective, estimates, |ranked| {
        let totals = Totals::new(cx, &ranked)?;
        let fidelity = space.fidelity(cx, objective, (&ranked, &totals), ties)?;
        let (jackknife, rows) = (Jackknife::new(&ranked, &totals), fidelity.n);
        let metrics = cx.map(kinds.len(), rows, |index| {
            let (kind, value) = (kinds[index], totals.sums.value(kinds[index], ties));
            let size = if kind.is_weighted() { fidelity.effective_n } else { rows as f64 };
            let caveat = match rows {
                ..2 => Some(Caveat::TooFewRows),
                _ => Caveat::of(ranked.actual, ranked.estimated, &[value]),
            };
            let caveat = caveat.or((size < Spread::MIN_SIZE).then_some(Caveat::FewPoints));
            if caveat.is_some() {
                return Ok(MetricJackknife { value, caveat, influences: Vec::new(), size });
            }
            let mut influences = jackknife.influences(cx, kind, ties)?;
            let [total] = sums(cx, rows, |rows, [terms]| terms.copy_from_slice(&influences[rows]))?;
            let mean = total / rows as f64;
            cx.update(&mut influences, |_, block| block.iter_mut().for_each(|each| *each -= mean))?;
            let caveat = (!mean.is_finite()).then_some(Caveat::UndefinedWithoutOneRow);
            Ok(MetricJackknife { value, caveat, influences, size })
        })?;
        let near = (0..space.near_front(&[ranked.estimate])).map(|row| totals.earlier.of_row(row));
        let near = near.fold(PairSums::default(), |sums, row| sums.zip_with(row, |a, b| a + b));
        Ok(Jackknifed { fidelity, metrics, near_front_tau: near.tau(ties) })
    })
}

pub struct Comparison {
    pub scores: Vec<Fidelity>,
    /// For each estimate and metric, the reason why there is no confidence interval.
    pub caveats: Vec<Vec<Option<Caveat>>>,
    /// The lower triangle of a matrix over the estimates, by row, with four metrics in each cell.
    /// The diagonal holds each estimate's own spread, and the other cells those of the differences.
    pub spreads: Vec<Spread>,
}

/// Compares the estimates by all four metrics, on the rows that all of them have.
pub fn compare(
    cx: &Context,
    space: &Space,
    objective: &Objective,
    estimates: &[Estimate],
    ties: Ties,
) -> Result<Comparison> {
    let jackknifed =
        jackknife_on_shared_rows(cx, space, objective, estimates, (&MetricKind::ALL, ties))?;
    let (count, rows) = (jackknifed.len(), jackknifed.first().map_or(0, |first| first.fidelity.n));
    let start_of = |own: usize| own * (own + 1) / 2;
    let by_tile = cx.map(count.div_ceil(TILE), count * rows, |tile| {
        let tile = tile * TILE..count.min((tile + 1) * TILE);
        let len = start_of(tile.end) - start_of(tile.start);
        let mut spreads = buffer::collect(repeat_n([Spread::UNKNOWN; 4], len))?;
        for (kind, other) in (0..4).flat_map(|kind| (0..tile.end).map(move |other| (kind, other))) {
            cx.poll()?;
            for own in tile.start.max(other)..tile.end {
                let rival = (other != own).then_some(&jackknifed[other].metrics[kind]);
                spreads[start_of(own) - start_of(tile.start) + other][kind] =
                    jackknifed[own].metrics[kind].spread(cx, rival)?;
            }
        }
        Ok(spreads)
    })?;
    let caveats = |each: &Jackknifed| each.metrics.iter().map(|metric| metric.caveat).collect();
    Ok(Comparison {
        scores: jackknifed.iter().map(|each| each.fidelity).collect(),
        caveats: jackknifed.iter().map(caveats).collect(),
        spreads: buffer::flatten(by_tile, |spreads| spreads)?.into_flattened(),
    })
}

pub fn jackknife_on_shared_rows(
    cx: &Context,
    space: &Space,
    objective: &Objective,
    estimates: &[Estimate],
    options: (&[MetricKind], Ties),
) -> Result<Vec<Jackknifed>> {
    // An estimate without any value would leave no rows for the others.
    let present: Vec<_> = estimates.iter().copied().filter(Estimate::has_values).collect();
    let Some(shared) = space.drop_missing(cx, &present)? else {
        return jackknife_each(cx, space, objective, estimates, options);
    };
    let estimates: Vec<_> = estimates
        .iter()
        .map(|each| if each.has_values() { each.assumed_complete() } else { *each })
        .collect();
    jackknife_each(cx, &shared, &Objective::new(&objective.column, None), &estimates, options)
}
