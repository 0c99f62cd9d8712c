//! What is lost by building only the designs that are on the front of the estimates.

use std::sync::OnceLock;

use crate::Result;
use crate::metrics::Estimate;
use crate::order::{Column, Rows, lexicographic_order};
use crate::pareto::{Coverage, Front};
use crate::runtime::{Context, buffer, cached};
use crate::scoring::Geometry;

/// The ADRS of random picks is exact if points times front points is at most this.
const EXACT_PAIRS: usize = 1 << 17;
/// Otherwise it is averaged over random draws that total about this many picks and front points.
/// Large draws vary less, so fewer of them are needed.
const DRAWN_POINTS: usize = 1 << 16;
const MIN_DRAWS: usize = 4;
const MAX_DRAWS: usize = 1000;

/// If there are no picks, precision and recall are 0, and both ADRS values are NaN.
pub struct Selection {
    /// The picked designs, as indices into the geometry's rows.
    pub picks: Vec<u32>,
    pub precision: f64,
    pub recall: f64,
    pub adrs: f64,
    pub random_adrs: f64,
}

/// The state that all selections on one design space share.
pub struct Picker<'a> {
    geometry: &'a Geometry,
    /// The objectives, restricted to the geometry's rows.
    objectives: &'a [Column<'a>],
    coverage: Coverage<'a>,
    /// The points in lexicographic order, so that random draws do not depend on the order of rows.
    canonical: &'a OnceLock<Vec<u32>>,
}

impl<'a> Picker<'a> {
    pub fn new(
        cx: &Context,
        geometry: &'a Geometry,
        objectives: &'a [Column<'a>],
        canonical: &'a OnceLock<Vec<u32>>,
    ) -> Result<Self> {
        let coverage = Coverage::new(cx, objectives, &geometry.front)?;
        Ok(Self { geometry, objectives, coverage, canonical })
    }

    /// Returns the indices of the geometry's rows that have a value in all `estimates`.
    pub fn candidates(&self, estimates: &[(usize, Estimate)]) -> Result<Rows> {
        let estimates: Vec<_> = estimates.iter().map(|&(_, estimate)| estimate).collect();
        let rows = &self.geometry.rows;
        Ok(Estimate::complete_indices(&estimates, rows)?
            .map_or(Rows::All(rows.count()), Rows::Only))
    }

    /// Restricts an estimate to the candidates, and orients it so that smaller keys are better.
    pub fn estimated<'b>(
        &self,
        cx: &Context,
        (objective, estimate): (usize, Estimate<'b>),
        candidates: &Rows,
    ) -> Result<Column<'b>> {
        let mut column = match candidates {
            Rows::All(_) => self.geometry.rows.of(cx, estimate.column)?,
            Rows::Only(places) => {
                self.geometry.rows.pick(cx, buffer::copy(places)?)?.of(cx, estimate.column)?
            }
        };
        column.descending ^= self.objectives[objective].descending;
        Ok(column)
    }

    /// Each estimate comes with its objective's index. Other objectives keep their actual values.
    pub fn select(
        &self,
        cx: &Context,
        estimates: &[(usize, Estimate)],
        seed: u64,
    ) -> Result<Selection> {
        let picks = self.picks(cx, estimates)?;
        if picks.is_empty() {
            let (adrs, random_adrs) = (f64::NAN, f64::NAN);
            return Ok(Selection { picks, precision: 0.0, recall: 0.0, adrs, random_adrs });
        }
        let front = &self.geometry.front;
        let mut hits = buffer::copy(&picks)?;
        hits.retain(|&pick| front.mask[pick as usize]);
        let precision = hits.len() as f64 / picks.len() as f64;
        let found = if front.size == front.corners.len() {
            hits.len()
        } else {
            Front::new(cx, &Rows::Only(hits).of_each(cx, self.objectives)?)?.corners.len()
        };
        let recall = found as f64 / front.corners.len() as f64;
        let (adrs, random_adrs) = cx.join(
            front.mask.len(),
            || if recall == 1.0 { Ok(0.0) } else { self.coverage.adrs(cx, &picks) },
            || self.random_adrs(cx, picks.len(), seed),
        )?;
        Ok(Selection { picks, precision, recall, adrs, random_adrs })
    }

    pub fn igd(&self, cx: &Context, selection: &Selection) -> Result<f64> {
        match selection {
            Selection { picks, .. } if picks.is_empty() => Ok(f64::NAN),
            Selection { recall: 1.0, .. } => Ok(0.0),
            Selection { picks, .. } => self.coverage.igd(cx, picks),
        }
    }

    fn picks(&self, cx: &Context, estimates: &[(usize, Estimate)]) -> Result<Vec<u32>> {
        let candidates = self.candidates(estimates)?;
        let estimated_space = self.objectives.iter().enumerate().map(|(objective, actual)| {
            match estimates.iter().find(|(estimated, _)| *estimated == objective) {
                Some(&estimate) => self.estimated(cx, estimate, &candidates),
                None => candidates.of(cx, actual),
            }
        });
        // Among designs with equal estimates only the worst is picked. Otherwise a constant
        // estimate could pick them all.
        let keys = |place: usize| self.objectives.iter().map(move |actual| actual.key(place));
        let worst_last = |first, second| {
            let [first, second] = [first, second].map(|index| candidates.row(index));
            let distances = &self.geometry.distances;
            distances[first]
                .total_cmp(&distances[second])
                .then_with(|| keys(first).cmp(keys(second)))
        };
        let front = Front::choosing(cx, &estimated_space.collect::<Result<Vec<_>>>()?, worst_last)?;
        cx.gather(&front.corners, |index| candidates.row(index) as u32)
    }

    fn random_adrs(&self, cx: &Context, count: usize, seed: u64) -> Result<f64> {
        let (len, corners) = (self.geometry.rows.count(), self.geometry.front.corners.len());
        if count == len {
            return Ok(0.0);
        }
        if len * corners <= EXACT_PAIRS {
            return self.coverage.expected_adrs(cx, count);
        }
        let draws = (DRAWN_POINTS / (count + corners)).clamp(MIN_DRAWS, MAX_DRAWS);
        let canonical = cached(self.canonical, || lexicographic_order(cx, self.objectives))?;
        let (mut pool, mut rng) = (buffer::copy(canonical)?, fastrand::Rng::with_seed(seed));
        let picks = buffer::collect((0..draws * count).map(|index| {
            let place = index % count;
            pool.swap(place, rng.u32(place as u32..len as u32) as usize);
            pool[place]
        }))?;
        let each = cx.map(draws, draws * (count + corners), |draw| {
            self.coverage.adrs(cx, &picks[draw * count..][..count])
        })?;
        Ok(each.iter().sum::<f64>() / draws as f64)
    }
}
