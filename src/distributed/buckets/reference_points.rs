//! Weights a partition's rows by their distance from the front of the whole design space.

use super::SpaceRows;
use crate::Result;
use crate::order::{Column, NanPolicy, Rows, complete_rows};
use crate::pareto::{Falloff, Front, distances};
use crate::runtime::{Context, buffer};

/// Returns a row for each distinct front point, and a row with each objective's worst value.
///
/// Appending these rows to any partition gives it the front and the ranges of the whole space. They
/// can be found by calling this on each partition, and then on the union of the results.
pub fn reference_points(cx: &Context, objectives: &[Column]) -> Result<Vec<u32>> {
    let mut rows = Front::new(cx, objectives)?.corners;
    for objective in objectives {
        let worst = objective.key_range(cx)?.1;
        if let Some(row) = (0..objective.len()).find(|&row| objective.key(row) == worst) {
            buffer::push(&mut rows, row as u32)?;
        }
    }
    Ok(rows)
}

/// The rows that have an estimate, with their weights in the whole space.
pub struct WeightedRows {
    pub actual: Column<'static>,
    pub estimate: Column<'static>,
    pub weights: Vec<f64>,
    /// The number of the partition's rows on the front, including any that lack an estimate.
    pub front_size: usize,
}

impl WeightedRows {
    pub fn new(cx: &Context, (objectives, estimate): SpaceRows, falloff: Falloff) -> Result<Self> {
        let front = Front::new(cx, objectives)?;
        let distances = distances(cx, objectives, &front)?;
        let rows = match complete_rows(cx, &[estimate.view()], NanPolicy::Omit)? {
            Rows::All(count) => buffer::collect(0..count as u32)?,
            Rows::Only(rows) => rows,
        };
        let mut weights = cx.gather(&rows, |row| distances[row])?;
        falloff.apply(cx, &mut weights)?;
        let mut actual = objectives[0].take(cx, &rows)?;
        // An estimate should rise with its objective whichever way is better.
        actual.descending = false;
        let front_size = front.mask[..estimate.len()].iter().filter(|&&is_on| is_on).count();
        Ok(Self { actual, estimate: estimate.take(cx, &rows)?, weights, front_size })
    }
}
