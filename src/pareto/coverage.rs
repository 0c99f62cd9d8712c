//! Measures how well a set of picked points approximates the Pareto front.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::distance::{Scaled, in_records};
use super::nearest::{BATCH, LeastCosts, Nearest};
use super::shapes::{Euclidean, Shape, Shortfall};
use super::staircase::{Staircase, shortfall};
use super::{Front, Lottery};
use crate::Result;
use crate::linalg::lanes::{LANES, splat};
use crate::order::{Column, argsort};
use crate::runtime::batch::two_stages;
use crate::runtime::sum::mean;
use crate::runtime::{Context, buffer};

/// With more picks than this, dominated picks are dropped first, which does not change the ADRS.
const FEW_PICKS: usize = 32;
/// In two objectives, it pays to sort the picks if the front has more points than this.
const FEW_CORNERS: usize = 256;

/// A front, prepared for comparison with sets of picks. The objectives must be finite.
///
/// Picks are rows of the objectives. A pick past their end is a failed design, and finds nothing.
pub struct Coverage<'a> {
    objectives: &'a [Column<'a>],
    corners: &'a [u32],
    /// These factors make every objective minimised, and keep differences from overflowing.
    factors: Vec<f64>,
    scaled: Vec<Scaled<'a>>,
    /// The worst value of each objective, multiplied by its factor.
    worst: Vec<f64>,
    /// The distinct front points multiplied by `factors`, in batches.
    targets: Vec<[f64; BATCH]>,
}

impl<'a> Coverage<'a> {
    pub fn new(cx: &Context, objectives: &'a [Column<'a>], front: &'a Front) -> Result<Self> {
        let (mut factors, mut scaled, mut worst) = (Vec::new(), Vec::new(), Vec::new());
        for objective in objectives {
            let range = Scaled::new(cx, objective)?;
            let shrink = range.as_ref().map_or(1.0, |range| range.shrink);
            let factor = if objective.descending { -shrink } else { shrink };
            factors.push(factor);
            worst.push(factor * objective.value_of_key(objective.key_range(cx)?.1));
            scaled.extend(range);
        }
        let corners = &front.corners[..];
        let mut coverage =
            Self { objectives, corners, factors, scaled, worst, targets: Vec::new() };
        coverage.targets =
            in_batches(corners, objectives.len(), |row, objective| coverage.value(row, objective))?;
        Ok(coverage)
    }

    /// Returns the average distance from the reference set (ADRS): the mean over the front of the
    /// least [`Shortfall`] of any pick.
    pub fn adrs(&self, cx: &Context, picks: &[u32]) -> Result<f64> {
        let mut least = self.worst_shortfalls()?;
        self.lower(cx, picks, &mut least)?;
        Ok(mean(&least))
    }

    /// Returns each front point's shortfall from the worst value of every objective. No pick is
    /// worse, so this stands in for having found nothing, and keeps a mean over draws finite.
    pub fn worst_shortfalls(&self) -> Result<Vec<f64>> {
        buffer::collect((0..self.corners.len()).map(|corner| {
            let of = |(objective, &worst)| shortfall(worst, self.target(corner, objective));
            self.worst.iter().enumerate().map(of).fold(0.0, f64::max)
        }))
    }

    /// Lowers each front point's entry in `least` to the shortfall of any pick that comes closer.
    pub fn lower(&self, cx: &Context, picks: &[u32], least: &mut [f64]) -> Result<()> {
        let mut picks = self.working(picks)?;
        if picks.is_empty() {
            return Ok(());
        }
        let objectives = self.objectives.len();
        let is_staircase = objectives == 2 && least.len() > FEW_CORNERS;
        if picks.len() > FEW_PICKS.max(self.objectives[0].len() / 64) {
            in_row_order(&mut picks, self.objectives[0].len())?;
        }
        if is_staircase || picks.len() > FEW_PICKS {
            let columns = self.objectives.iter().map(|objective| objective.take(cx, &picks));
            let front = Front::new(cx, &columns.collect::<Result<Vec<_>>>()?)?;
            picks = cx.gather(&front.corners, |corner| picks[corner])?;
        }
        let sites = in_records(&picks, objectives, |row, objective| self.value(row, objective))?;
        if is_staircase {
            return cx.update(least, |corners, least| {
                let mut staircase = Staircase::new(sites.as_chunks().0);
                for (corner, least) in corners.zip(least) {
                    let target = [0, 1].map(|objective| self.target(corner, objective));
                    *least = least.min(staircase.least_shortfall(target));
                }
            });
        }
        lower_costs(cx, &Nearest::new(cx, Shortfall { objectives }, sites)?, &self.targets, least)
    }

    /// Returns the inverted generational distance (IGD): the mean over the front of the scaled
    /// distance to the nearest pick.
    pub fn igd(&self, cx: &Context, picks: &[u32]) -> Result<f64> {
        let (picks, objectives) = (self.working(picks)?, self.scaled.len());
        if picks.is_empty() || objectives == 0 {
            return Ok(if picks.is_empty() { f64::INFINITY } else { 0.0 });
        }
        let value = |row, objective: usize| self.scaled[objective].value(row);
        let nearest =
            Nearest::new(cx, Euclidean { objectives }, in_records(&picks, objectives, value)?)?;
        let mut least = buffer::collect(self.corners.iter().map(|_| f64::INFINITY))?;
        lower_costs(cx, &nearest, &in_batches(self.corners, objectives, value)?, &mut least)?;
        least.iter_mut().for_each(|square| *square = square.sqrt());
        Ok(mean(&least))
    }

    /// Prepares random draws from `pool`, after earlier picks whose shortfalls are `least`.
    pub fn lottery(&self, cx: &Context, pool: &[u32], least: &[f64]) -> Result<Lottery> {
        let (rows, objectives) = (self.working(pool)?, self.objectives.len());
        let points = in_batches(&rows, objectives, |row, objective| self.value(row, objective))?;
        let closer = cx.map(least.len(), least.len() * rows.len(), |corner| {
            let len = if least[corner] > 0.0 { rows.len() } else { 0 };
            let mut shortfalls = buffer::zeroed::<f64>(len.next_multiple_of(LANES))?;
            let vectors = shortfalls.as_chunks_mut::<LANES>().0.iter_mut().enumerate();
            dispatch!(cx.level(), simd => for (vector, slots) in vectors {
                let (batch, lane) = (vector * LANES / BATCH, vector * LANES % BATCH);
                let point = &points[batch * objectives..];
                let shortfall = Shortfall { objectives }.cost(
                    #[inline(always)]
                    |at: usize| splat(simd, self.target(corner, at)),
                    #[inline(always)]
                    |at: usize| f64x8::from_slice(simd, &point[at][lane..][..LANES]),
                );
                shortfall.store_array(slots);
            });
            shortfalls.truncate(len);
            shortfalls.retain(|&shortfall| shortfall < least[corner]);
            let order = argsort(cx, &Column::from_floats(&shortfalls))?.order;
            cx.gather(&order, |index| shortfalls[index])
        })?;
        Lottery::new(&closer, least, pool.len())
    }

    fn working(&self, picks: &[u32]) -> Result<Vec<u32>> {
        let mut working = buffer::copy(picks)?;
        working.retain(|&pick| (pick as usize) < self.objectives[0].len());
        Ok(working)
    }

    fn value(&self, row: usize, objective: usize) -> f64 {
        self.objectives[objective].value(row) * self.factors[objective]
    }

    #[inline(always)]
    fn target(&self, corner: usize, objective: usize) -> f64 {
        self.targets[corner / BATCH * self.objectives.len() + objective][corner % BATCH]
    }
}

/// Sorts many rows through a bitset, so that reading their values does not jump around in memory.
fn in_row_order(rows: &mut Vec<u32>, limit: usize) -> Result<()> {
    let mut words = buffer::zeroed::<u64>(limit.div_ceil(64))?;
    two_stages(rows, |_, &row| row, |row| words[row as usize / 64] |= 1 << (row % 64));
    rows.clear();
    for (first, mut word) in (0..).step_by(64).zip(words) {
        while word != 0 {
            rows.push(first + word.trailing_zeros());
            word &= word - 1;
        }
    }
    Ok(())
}

/// Lowers each entry of `least` to its query's least cost. `batches` holds the queries.
fn lower_costs(
    cx: &Context,
    nearest: &Nearest<impl Shape>,
    batches: &[[f64; BATCH]],
    least: &mut [f64],
) -> Result<()> {
    let objectives = batches.len() / least.len().div_ceil(BATCH);
    cx.update(least, |corners, least| {
        dispatch!(cx.level(), simd => for (number, least) in least.chunks_mut(BATCH).enumerate() {
            let queries = &batches[(corners.start / BATCH + number) * objectives..];
            let is_open = |query: usize| least.get(query).is_some_and(|&cost| cost > 0.0);
            let costs = nearest.least_costs(simd, queries, is_open);
            least.iter_mut().zip(costs).for_each(|(least, cost)| *least = least.min(cost));
        });
    })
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
