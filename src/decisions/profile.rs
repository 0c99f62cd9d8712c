//! FM_τ over the points within each distance of the front.

use crate::Result;
use crate::metrics::{Caveat, EarlierPairs, Estimate, PairSums, Ties};
use crate::runtime::{Context, buffer};
use crate::scoring::{Objective, Space};

/// Each vector has one entry for each distinct distance, in ascending order.
pub struct Profile {
    pub distances: Vec<f64>,
    pub counts: Vec<i64>,
    pub taus: Vec<f64>,
    pub caveat: Option<Caveat>,
}

/// `by_row` has the distance of each row of the table.
pub fn profile(
    cx: &Context,
    space: &Space,
    objective: &Objective,
    (estimate, ties): (Estimate, Ties),
    by_row: &[f64],
) -> Result<Profile> {
    space.rank_one(cx, objective, estimate, |ranked| {
        let (rows, len) = (&ranked.sample.rows, ranked.actual.rows());
        let earlier = EarlierPairs::new(cx, ranked.actual, ranked.estimated)?;
        let mut distances = cx.build(len, |places, distances| {
            distances.iter_mut().zip(places).for_each(|(slot, at)| *slot = by_row[rows.row(at)]);
        })?;
        let is_last =
            |distances: &[f64], row: usize| distances.get(row + 1) != Some(&distances[row]);
        let distinct = (0..len).filter(|&row| is_last(&distances, row)).count();
        let (mut counts, mut taus) =
            (buffer::with_capacity(distinct)?, buffer::with_capacity(distinct)?);
        let mut sums = PairSums::default();
        for row in 0..len {
            sums = sums.zip_with(earlier.of_row(row), |sum, more| sum + more);
            if is_last(&distances, row) {
                distances[counts.len()] = distances[row];
                counts.push(row as i64 + 1);
                taus.push(sums.tau(ties));
            }
        }
        distances.truncate(distinct);
        distances.shrink_to_fit();
        let caveat = Caveat::of(ranked.actual, ranked.estimated, &[]);
        Ok(Profile { distances, counts, taus, caveat })
    })
}
