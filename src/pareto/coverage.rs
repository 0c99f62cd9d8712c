//! Measures how well a set of picked points approximates the Pareto front.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::Front;
use super::distance::{Scaled, in_records};
use super::nearest::{BATCH, Nearest};
use super::shapes::{Euclidean, Shape, Shortfall};
use crate::Result;
use crate::linalg::lanes::{LANES, splat};
use crate::order::{Column, argsort};
use crate::runtime::{Context, buffer};

/// With more picks than this, dominated picks are dropped first, which does not change the ADRS.
const FEW_PICKS: usize = 32;

/// A front, prepared for comparison with sets of picks. The objectives must be finite.
pub struct Coverage<'a> {
    objectives: &'a [Column<'a>],
    corners: &'a [u32],
    /// These factors make every objective minimised, and keep differences from overflowing.
    factors: Vec<f64>,
    scaled: Vec<Scaled<'a>>,
    /// The distinct front points multiplied by `factors`, in batches.
    targets: Vec<[f64; BATCH]>,
}

impl<'a> Coverage<'a> {
    pub fn new(cx: &Context, objectives: &'a [Column<'a>], front: &'a Front) -> Result<Self> {
        let (mut factors, mut scaled) = (Vec::new(), Vec::new());
        for objective in objectives {
            let range = Scaled::new(cx, objective)?;
            let shrink = range.as_ref().map_or(1.0, |range| range.shrink);
            factors.push(if objective.descending { -shrink } else { shrink });
            scaled.extend(range);
        }
        let corners = &front.corners[..];
        let mut coverage = Self { objectives, corners, factors, scaled, targets: Vec::new() };
        coverage.targets =
            in_batches(corners, objectives.len(), |row, objective| coverage.value(row, objective))?;
        Ok(coverage)
    }

    /// Returns the average distance from the reference set (ADRS): the mean over the front of the
    /// least [`Shortfall`] of any pick. `picks` must not be empty.
    pub fn adrs(&self, cx: &Context, picks: &[u32]) -> Result<f64> {
        let best;
        let mut picks = picks;
        if picks.len() > FEW_PICKS {
            let columns = self.objectives.iter().map(|objective| objective.take(cx, picks));
            let front = Front::new(cx, &columns.collect::<Result<Vec<_>>>()?)?;
            best = cx.gather(&front.corners, |corner| picks[corner])?;
            picks = &best;
        }
        let objectives = self.objectives.len();
        let sites = in_records(picks, objectives, |row, objective| self.value(row, objective))?;
        let nearest = Nearest::new(cx, Shortfall { objectives }, sites)?;
        self.mean_cost(cx, &nearest, &self.targets, |shortfall| shortfall)
    }

    /// Returns the inverted generational distance (IGD): the mean over the front of the scaled
    /// distance to the nearest pick. At least one objective must vary.
    pub fn igd(&self, cx: &Context, picks: &[u32]) -> Result<f64> {
        let objectives = self.scaled.len();
        let value = |row, objective: usize| self.scaled[objective].value(row);
        let nearest =
            Nearest::new(cx, Euclidean { objectives }, in_records(picks, objectives, value)?)?;
        self.mean_cost(cx, &nearest, &in_batches(self.corners, objectives, value)?, f64::sqrt)
    }

    /// Returns the mean of [`Self::adrs`] over all sets of `count` points. For each front point it
    /// sorts all points by shortfall, since the chance of being the best pick depends only on rank.
    pub fn expected_adrs(&self, cx: &Context, count: usize) -> Result<f64> {
        let (len, objectives) = (self.objectives[0].len(), self.objectives.len());
        let mut none_before = 1.0;
        let chances = buffer::collect((0..len + 1 - count).map(|place| {
            let chance = none_before * count as f64 / (len - place) as f64;
            none_before *= (len - place - count) as f64 / (len - place) as f64;
            // A chance that underflowed to 0 would turn an infinite shortfall into NaN.
            chance.max(f64::MIN_POSITIVE)
        }))?;
        let rows = buffer::collect(0..len as u32)?;
        let points = in_batches(&rows, objectives, |row, objective| self.value(row, objective))?;
        let expected = cx.map(self.corners.len(), self.corners.len() * len, |corner| {
            let target = &self.targets[corner / BATCH * objectives..];
            let mut shortfalls = buffer::zeroed::<f64>(len.next_multiple_of(BATCH))?;
            let vectors = shortfalls.as_chunks_mut::<LANES>().0.iter_mut().enumerate();
            dispatch!(cx.level(), simd => for (vector, slots) in vectors {
                let (batch, lane) = (vector * LANES / BATCH, vector * LANES % BATCH);
                let point = &points[batch * objectives..];
                let shortfall = Shortfall { objectives }.cost(
                    #[inline(always)]
                    |at: usize| splat(simd, target[at][corner % BATCH]),
                    #[inline(always)]
                    |at: usize| f64x8::from_slice(simd, &point[at][lane..][..LANES]),
                );
                shortfall.store_array(slots);
            });
            let order = argsort(cx, &Column::from_floats(&shortfalls[..len]))?.order;
            let terms = order.iter().zip(&chances);
            Ok(terms.map(|(&row, chance)| chance * shortfalls[row as usize]).sum::<f64>())
        })?;
        Ok(expected.iter().sum::<f64>() / expected.len() as f64)
    }

    fn value(&self, row: usize, objective: usize) -> f64 {
        self.objectives[objective].value(row) * self.factors[objective]
    }

    fn mean_cost(
        &self,
        cx: &Context,
        nearest: &Nearest<impl Shape>,
        batches: &[[f64; BATCH]],
        finish: impl Fn(f64) -> f64 + Sync,
    ) -> Result<f64> {
        let count = self.corners.len();
        let objectives = batches.len() / count.div_ceil(BATCH);
        let total = |corners: std::ops::Range<usize>| {
            let mut total = 0.0;
            dispatch!(cx.level(), simd => for start in corners.step_by(BATCH) {
                let (queries, len) = (&batches[start / BATCH * objectives..], count - start);
                let costs = nearest.least_costs(simd, queries, |query| query < len);
                total += costs.into_iter().take(len).map(&finish).sum::<f64>();
            });
            total
        };
        Ok(cx.reduce(0..count, &total, &|first, second| first + second)? / count as f64)
    }
}

/// Lays out `rows` in batches, with one array for each field of each batch.
fn in_batches(
    rows: &[u32],
    fields: usize,
    value: impl Fn(usize, usize) -> f64,
) -> Result<Vec<[f64; BATCH]>> {
    let mut batches = buffer::zeroed::<[f64; BATCH]>(rows.len().div_ceil(BATCH) * fields)?;
    for (batch, rows) in batches.chunks_mut(fields).zip(rows.chunks(BATCH)) {
        for (field, slots) in batch.iter_mut().enumerate() {
            slots.iter_mut().zip(rows).for_each(|(slot, &row)| *slot = value(row as usize, field));
        }
    }
    Ok(batches)
}
