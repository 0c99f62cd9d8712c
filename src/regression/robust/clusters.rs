//! k-means of squashed features. Its clusters stand in for workloads.

use fearless_simd::dispatch;

use crate::linalg::Matrix;
use crate::linalg::abreast::{Each, each};
use crate::linalg::lanes::{Block, LANES, splat};
use crate::runtime::Context;

/// The count of clusters and of folds: enough for a t-test, and one to a lane of a vector.
pub const CLUSTERS: usize = LANES;
const ROUNDS: usize = 3;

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
        (0..ROUNDS).fold(Self::around(sample, features, &labels), |clusters, _| {
            let labels = Vec::from_iter(clusters.distances(cx, sample).into_iter().map(nearest));
            Self::around(sample, features, &labels)
        })
    }

    fn around(sample: &Matrix, features: usize, labels: &[usize]) -> Self {
        let (mut sizes, mut centres) = ([0.0_f64; CLUSTERS], vec![[0.0; CLUSTERS]; features]);
        let values = bytemuck::cast_slice::<_, f64>(sample.all_blocks());
        for (row, label) in labels.iter().map(|label| label % CLUSTERS).enumerate() {
            sizes[label] += 1.0;
            let cells = values[row..].iter().step_by(sample.stride() * LANES);
            centres.iter_mut().zip(cells).for_each(|(sums, value)| sums[label] += value);
        }
        centres.iter_mut().for_each(|sums| *sums = each(|at| sums[at] / sizes[at].max(1.0)));
        // No distance is then near 0, where rounding would decide between equals.
        let least = sizes.map(|size| if size > 0.0 { features as f64 + 5.000_001 } else { 1e9 });
        let offsets =
            centres.iter().fold(least, |sum, centre| each(|at| sum[at] + centre[at] * centre[at]));
        Self { centres, offsets }
    }

    /// For each row of a tile, its squared distance from each centre, plus a constant of its own.
    pub fn distances(&self, cx: &Context, tile: &Matrix) -> Vec<Each> {
        const ROWS: usize = LANES / 2;
        let mut distances = Vec::with_capacity(tile.columns().next_multiple_of(ROWS));
        let values = bytemuck::cast_slice::<_, f64>(tile.all_blocks());
        dispatch!(cx.level(), simd => for first in (0..tile.columns()).step_by(ROWS) {
            let mut sums = [splat(simd, 0.0); ROWS];
            for (centres, values) in self.centres.iter().zip(values.chunks_exact(tile.stride() * LANES)) {
                for (sum, &value) in sums.iter_mut().zip(&values[first..first + ROWS]) {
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
