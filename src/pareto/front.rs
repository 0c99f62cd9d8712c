//! Finds fronts and layers, with the algorithm that suits the number of objectives.

use std::cmp::Ordering;
use std::mem::take;

use super::distinct::Distinct;
use super::{divide, filter, sweep};
use crate::Result;
use crate::order::Column;
use crate::runtime::{Context, buffer};

pub struct Front {
    /// Whether each row is on the front.
    pub mask: Vec<bool>,
    /// The number of rows on the front.
    pub size: usize,
    /// One row for each distinct point on the front, in lexicographic order.
    pub corners: Vec<u32>,
}

impl Front {
    pub fn new(cx: &Context, objectives: &[Column]) -> Result<Self> {
        Self::choosing(cx, objectives, |_, _| Ordering::Equal)
    }

    /// Among rows with equal objectives, the greatest by `compare` represents them in `corners`.
    pub fn choosing(
        cx: &Context,
        objectives: &[Column],
        compare: impl Fn(usize, usize) -> Ordering,
    ) -> Result<Self> {
        let candidates = filter::candidates(cx, objectives)?;
        let mut points = Distinct::new(cx, &candidates.of_each(cx, objectives)?)?;
        let count = points.count();
        let dominated = match &mut points.ranks[..] {
            [] => buffer::collect(0..count as u32)?,
            [second] => sweep::dominated_in_two(take(second)),
            [second, third] => sweep::dominated_in_three(second, take(third), candidates.count())?,
            ranks => divide::dominated(cx, ranks)?,
        };

        let mask = buffer::zeroed(objectives[0].len())?;
        let mut front = Self { mask, size: 0, corners: buffer::with_capacity(count)? };
        for point in (0..count).filter(|&point| dominated[point] == 0) {
            let copies = points.rows_of(point).iter().map(|&copy| candidates.row(copy as usize));
            copies.clone().for_each(|row| front.mask[row] = true);
            front.size += copies.len();
            front.corners.extend(copies.rev().max_by(|&a, &b| compare(a, b)).map(|row| row as u32));
        }
        Ok(front)
    }
}

/// Returns each row's layer: 0 for the front, 1 for the front of the remaining rows, and so on.
pub fn layers(cx: &Context, objectives: &[Column]) -> Result<Vec<u32>> {
    let mut points = Distinct::new(cx, objectives)?;
    let count = points.count();
    let by_point = match &mut points.ranks[..] {
        [] => buffer::collect(0..count as u32)?,
        [second] => sweep::layers_in_two(take(second), objectives[0].len())?,
        ranks => divide::layers(cx, ranks)?,
    };
    points.by_row(cx, &by_point)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{clouds, contexts};

    fn naive_layers(points: &[Vec<f64>]) -> Vec<u32> {
        let point = |row: usize| points.iter().map(move |values| values[row]);
        let mut order: Vec<usize> = (0..points[0].len()).collect();
        order.sort_by(|&a, &b| point(a).partial_cmp(point(b)).unwrap());
        let mut layers = vec![0; order.len()];
        for (done, &row) in order.iter().enumerate() {
            let dominates = |&&other: &&usize| {
                point(other).zip(point(row)).all(|(a, b)| a <= b) && point(other).ne(point(row))
            };
            layers[row] = order[..done]
                .iter()
                .filter(dominates)
                .map(|&other| layers[other] + 1)
                .max()
                .unwrap_or(0);
        }
        layers
    }

    #[test]
    fn match_a_comparison_of_all_pairs() {
        for len in [0, 1, 2, 70, 300, 2500, 4100] {
            for points in [1, 2, 3, 4, 7].into_iter().flat_map(|objectives| clouds(len, objectives))
            {
                let expected = naive_layers(&points);
                let mask: Vec<bool> = expected.iter().map(|&layer| layer == 0).collect();
                let columns: Vec<_> =
                    points.iter().map(|values| Column::from_floats(values)).collect();
                let size = format!("{len} by {}", points.len());
                for cx in contexts() {
                    assert!(layers(&cx, &columns).unwrap() == expected, "{size}");
                    assert!(Front::new(&cx, &columns).unwrap().mask == mask, "{size}");
                }
            }
        }
    }
}
