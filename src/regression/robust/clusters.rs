//! k-means of squashed features. Its clusters stand in for workloads.

use fearless_simd::dispatch;

use crate::linalg::Matrix;
use crate::linalg::abreast::{Each, each};
use crate::linalg::lanes::{Block, LANES, splat};
use crate::runtime::Context;

/// The count of clusters and of folds: enough for a t-test, and one to a lane of a vector.
pub const CLUSTERS: usize = LANES;
const ROUNDS: usize = 3;
/// So many vector sums at once keep the processor busy, and fit in its registers.
const SUMS: usize = 4;

pub struct Clusters {
    /// For each feature, its value at each centre.
    centres: Vec<Each>,
    /// A constant more than each centre's square, or out of reach if it has no rows.
    offsets: Each,
}

impl Clusters {
    /// It starts from equal runs of the sample, so it needs no seed.
    pub fn new(cx: &Context, sample: &Matrix, features: usize, count: usize) -> Self {
        let len = sample.columns();
        let labels = Vec::from_iter((0..len).map(|at| at * count / len));
        (0..ROUNDS).fold(Self::around(cx, sample, features, &labels), |clusters, _| {
            let labels = Vec::from_iter(clusters.distances(cx, sample).into_iter().map(nearest));
            Self::around(cx, sample, features, &labels)
        })
    }

    fn around(cx: &Context, sample: &Matrix, features: usize, labels: &[usize]) -> Self {
        let masks = Vec::from_iter(labels.iter().map(|&label| each(|at| f64::from(at == label))));
        let sizes = masks.iter().fold([0.0; CLUSTERS], |sum, mask| each(|at| sum[at] + mask[at]));
        let mut centres = vec![[0.0; CLUSTERS]; features];
        dispatch!(cx.level(), simd => for (first, centres) in (0..).step_by(SUMS).zip(centres.chunks_mut(SUMS)) {
            let rows: [_; SUMS] = std::array::from_fn(|at| &sample[features.min(first + at)][..masks.len()]);
            let mut sums = [splat(simd, 0.0); SUMS];
            for (at, mask) in masks.iter().enumerate() {
                sums.iter_mut().zip(rows).for_each(|(sum, row)| *sum += Block(*mask).get(simd) * row[at]);
            }
            centres.iter_mut().zip(sums).for_each(|(centre, sum)| *centre = each(|at| sum[at] / sizes[at].max(1.0)));
        });
        // No distance is then near 0, where rounding would decide between equals.
        let least = sizes.map(|size| if size > 0.0 { features as f64 + 5.000_001 } else { 1e9 });
        let offsets =
            centres.iter().fold(least, |sum, centre| each(|at| sum[at] + centre[at] * centre[at]));
        Self { centres, offsets }
    }

    /// For each row of a tile, its squared distance from each centre, plus a constant of its own.
    pub fn distances(&self, cx: &Context, tile: &Matrix) -> Vec<Each> {
        let mut distances = Vec::with_capacity(tile.columns().next_multiple_of(SUMS));
        let values = bytemuck::cast_slice::<_, f64>(tile.all_blocks());
        dispatch!(cx.level(), simd => for first in (0..tile.columns()).step_by(SUMS) {
            let mut sums = [splat(simd, 0.0); SUMS];
            for (centres, values) in self.centres.iter().zip(values.chunks_exact(tile.stride() * LANES)) {
                for (sum, &value) in sums.iter_mut().zip(&values[first..first + SUMS]) {
                    *sum += Block(*centres).get(simd) * value;
                }
            }
            distances.extend(sums.map(|sum| *(Block(self.offsets).get(simd) - sum * 2.0)));
        });
        distances.truncate(tile.columns());
        distances
    }

    /// The nearest by the rest of a row, so that a fault in one cell cannot choose its judges.
    #[inline(always)]
    pub fn nearest_without(&self, feature: usize, value: f64, distances: &Each) -> usize {
        let centres = self.centres[feature];
        nearest(each(|at| distances[at] - (value - centres[at]) * (value - centres[at])))
    }
}

#[inline(always)]
pub fn nearest(distances: Each) -> usize {
    // The label rides in the lowest bits, whose rounding must not break a tie anyway.
    let key = |at: usize| distances[at].to_bits() & !0xf_ffff | at as u64;
    (0..CLUSTERS).map(key).fold(u64::MAX, u64::min) as usize % CLUSTERS
}
