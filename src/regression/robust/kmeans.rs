//! k-means on the squashed features. The rows nearest to one centre form a pseudo-workload.

use fearless_simd::dispatch;

use crate::linalg::Matrix;
use crate::linalg::batched::{Batch, batch};
use crate::linalg::lanes::{LANES, LaneBlock, splat};
use crate::runtime::Context;

/// The most centres. Each takes one lane of a vector.
pub const CENTRES: usize = LANES;
const ROUNDS: usize = 3;
/// This many independent vector sums keep the processor busy and still fit in its registers.
const SUMS: usize = 4;

pub struct KMeans {
    centres: Vec<Batch>,
    /// Each centre's squared length plus a constant, which is huge for a centre without rows.
    offsets: Batch,
}

impl KMeans {
    /// Starts from equal runs of the sorted sample, so it needs no random seed.
    pub fn new(cx: &Context, sample: &Matrix, features: usize, count: usize) -> Self {
        let len = sample.columns();
        let labels = Vec::from_iter((0..len).map(|at| at * count / len));
        (0..ROUNDS).fold(Self::around(cx, sample, features, &labels), |kmeans, _| {
            let labels = Vec::from_iter(kmeans.distances(cx, sample).into_iter().map(nearest));
            Self::around(cx, sample, features, &labels)
        })
    }

    fn around(cx: &Context, sample: &Matrix, features: usize, labels: &[usize]) -> Self {
        let masks = Vec::from_iter(labels.iter().map(|&label| batch(|at| f64::from(at == label))));
        let sizes = masks.iter().fold([0.0; CENTRES], |sum, mask| batch(|at| sum[at] + mask[at]));
        let mut centres = vec![[0.0; CENTRES]; features];
        dispatch!(cx.level(), simd => for (first, centres) in (0..).step_by(SUMS).zip(centres.chunks_mut(SUMS)) {
            let rows: [_; SUMS] = std::array::from_fn(|at| &sample[features.min(first + at)][..masks.len()]);
            let mut sums = [splat(simd, 0.0); SUMS];
            for (at, mask) in masks.iter().enumerate() {
                sums.iter_mut().zip(rows).for_each(|(sum, row)| *sum += LaneBlock(*mask).get(simd) * row[at]);
            }
            centres.iter_mut().zip(sums).for_each(|(centre, sum)| *centre = batch(|at| sum[at] / sizes[at].max(1.0)));
        });
        // The constant keeps distances away from 0, where rounding errors would break ties.
        let least = sizes.map(|size| if size > 0.0 { features as f64 + 5.000_001 } else { 1e9 });
        let offsets =
            centres.iter().fold(least, |sum, centre| batch(|at| sum[at] + centre[at] * centre[at]));
        Self { centres, offsets }
    }

    /// Returns each sample's squared distance from each centre, up to a constant for that sample.
    pub fn distances(&self, cx: &Context, tile: &Matrix) -> Vec<Batch> {
        let mut distances = Vec::with_capacity(tile.columns().next_multiple_of(SUMS));
        let values = bytemuck::cast_slice::<_, f64>(tile.all_blocks());
        dispatch!(cx.level(), simd => for first in (0..tile.columns()).step_by(SUMS) {
            let mut sums = [splat(simd, 0.0); SUMS];
            for (centres, values) in self.centres.iter().zip(values.chunks_exact(tile.stride() * LANES)) {
                for (sum, &value) in sums.iter_mut().zip(&values[first..first + SUMS]) {
                    *sum += LaneBlock(*centres).get(simd) * value;
                }
            }
            for sum in sums {
                distances.push(*(LaneBlock(self.offsets).get(simd) - sum * 2.0));
            }
        });
        distances.truncate(tile.columns());
        distances
    }

    /// Ignores one feature, so that a faulty value cannot choose the rows that it is compared with.
    #[inline(always)]
    pub fn nearest_without(&self, feature: usize, value: f64, distances: &Batch) -> usize {
        let centres = self.centres[feature];
        nearest(batch(|at| distances[at] - (value - centres[at]) * (value - centres[at])))
    }
}

#[inline(always)]
pub fn nearest(distances: Batch) -> usize {
    // The centre's index replaces the lowest bits, which also keeps rounding from breaking ties.
    let key = |at: usize| distances[at].to_bits() & !0xf_ffff | at as u64;
    (0..CENTRES).map(key).fold(u64::MAX, u64::min) as usize % CENTRES
}
