//! FM_τ over the points within each distance of the front.

use crate::Result;
use crate::metrics::{Caveat, EarlierPairs, PairSums, Ranked, Ties};
use crate::runtime::{Context, buffer};

/// Each vector has one entry for each distinct distance, in ascending order.
pub struct Profile {
    pub distances: Vec<f64>,
    pub counts: Vec<i64>,
    pub taus: Vec<f64>,
    pub caveat: Option<Caveat>,
}

/// `by_row` has the distance of each row of the table.
pub fn profile(cx: &Context, ranked: Ranked, ties: Ties, by_row: &[f64]) -> Result<Profile> {
    let Ranked { sample, actual, estimated, .. } = ranked;
    let earlier = EarlierPairs::new(cx, actual, estimated)?;
    let mut distances = cx.tabulate(actual.rows(), |at| by_row[sample.rows.row(at)])?;
    let distinct = distances.chunk_by(f64::eq).count();
    let mut counts = buffer::with_capacity(distinct)?;
    let mut taus = buffer::with_capacity(distinct)?;
    let mut sums = PairSums::default();
    for (row, distance) in distances.iter().enumerate() {
        sums = sums.zip_with(earlier.of_row(row), |sum, more| sum + more);
        if distances.get(row + 1) != Some(distance) {
            counts.push(row as i64 + 1);
            taus.push(sums.tau(ties));
        }
    }
    distances.dedup();
    distances.shrink_to_fit();
    Ok(Profile { distances, counts, taus, caveat: Caveat::of(actual, estimated, &[]) })
}
