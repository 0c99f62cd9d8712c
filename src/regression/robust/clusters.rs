//! k-means of squashed features. Its clusters stand in for workloads.

use fearless_simd::dispatch;

use crate::Result;
use crate::linalg::Matrix;
use crate::regression::tiles::{TILE, Tiles};
use crate::runtime::Context;

/// The count of clusters and of folds: enough for a t-test, and each adds a fit to every trial.
pub const CLUSTERS: usize = 8;
const ROUNDS: usize = 5;

/// A cluster for each row of a tile.
pub type Labels = [u8; TILE];

pub struct Clusters {
    count: usize,
    /// For each feature, its value at each centre.
    centres: Vec<[f64; CLUSTERS]>,
}

/// The squared distance of each row of a tile from each centre.
pub struct Distances([[f64; TILE]; CLUSTERS]);

impl Clusters {
    /// It starts from equal runs of the sample, so it needs no seed.
    pub fn new(cx: &Context, sample: &Matrix, count: usize) -> Result<Self> {
        let (len, features) = (sample.samples(), sample.variables() - 1);
        let mut labels = Vec::from_iter((0..len).map(|at| (at * count / len) as u8));
        let mut clusters = Self { count, centres: vec![[0.0; CLUSTERS]; features] };
        let mut tile = Matrix::zeros(features + 1, TILE.min(len))?;
        clusters.centre(sample, &labels);
        for _ in 0..ROUNDS {
            for (first, labels) in (0..).step_by(TILE).zip(labels.chunks_mut(TILE)) {
                cx.poll()?;
                tile.set_columns(labels.len());
                sample.load(cx, first, &mut tile);
                let nearest =
                    dispatch!(cx.level(), _ => clusters.nearest(&clusters.distances(&tile)));
                labels.copy_from_slice(&nearest[..labels.len()]);
            }
            clusters.centre(sample, &labels);
        }
        Ok(clusters)
    }

    fn centre(&mut self, sample: &Matrix, labels: &[u8]) {
        let mut sizes = [0.0; CLUSTERS];
        labels.iter().for_each(|&label| sizes[label as usize] += 1.0);
        for (feature, centres) in self.centres.iter_mut().enumerate() {
            let mut sums = [0.0; CLUSTERS];
            labels.iter().zip(&sample[feature]).for_each(|(&at, value)| sums[at as usize] += value);
            // An empty cluster moves out of reach.
            let mean = |at: usize| if sizes[at] > 0.0 { sums[at] / sizes[at] } else { 9.0 };
            *centres = std::array::from_fn(mean);
        }
    }

    #[inline(always)]
    pub fn distances(&self, tile: &Matrix) -> Distances {
        let mut distances = [[0.0; TILE]; CLUSTERS];
        for (feature, centres) in self.centres.iter().enumerate() {
            for (distances, centre) in distances.iter_mut().zip(&centres[..self.count]) {
                for (distance, value) in distances.iter_mut().zip(&tile[feature]) {
                    *distance += (value - centre) * (value - centre);
                }
            }
        }
        Distances(distances)
    }

    #[inline(always)]
    pub fn nearest(&self, distances: &Distances) -> Labels {
        self.least(TILE, |label, at| distances.0[label][at])
    }

    /// The nearest by the rest of each row, so that a fault in this feature cannot choose its judges.
    #[inline(always)]
    pub fn nearest_without(&self, feature: usize, tile: &Matrix, distances: &Distances) -> Labels {
        let (values, centres) = (&tile[feature], self.centres[feature]);
        self.least(values.len().min(TILE), |label, at| {
            distances.0[label][at] - (values[at] - centres[label]) * (values[at] - centres[label])
        })
    }

    #[inline(always)]
    fn least(&self, len: usize, distance: impl Fn(usize, usize) -> f64) -> Labels {
        // The label rides in the lowest bits, whose rounding must not decide a tie anyway.
        const COARSE: i64 = !0xf_ffff;
        let mut least = [f64::MAX; TILE];
        for label in 0..self.count.min(CLUSTERS) {
            for (at, least) in least[..len].iter_mut().enumerate() {
                let bits = (distance(label, at) + 1.000_001).to_bits() as i64;
                let key = f64::from_bits((bits & COARSE | label as i64) as u64);
                *least = if key < *least { key } else { *least };
            }
        }
        least.map(|key| key.to_bits() as u8 % CLUSTERS as u8)
    }
}
