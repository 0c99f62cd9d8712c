//! Clusters of like rows, which show what each cell should be and stand in for unknown workloads.

use fearless_simd::dispatch;

use super::knob;
use crate::Result;
use crate::linalg::Matrix;
use crate::order::{Column, argsort};
use crate::regression::scan::map;
use crate::regression::tiles::{Picked, TILE, Tiles};
use crate::runtime::{Context, buffer};

pub const CLUSTERS: usize = 8;
const ROUNDS: usize = 5;

/// Brings a value between -1 and 1, so that no fault outweighs the rest of its row.
#[inline(always)]
pub fn squash(value: f64) -> f64 {
    value / (1.0 + value.abs())
}

fn unsquash(value: f64) -> f64 {
    value / (1.0 - value.abs()).max(1e-9)
}

pub struct Survey {
    /// Each row's cluster.
    pub stand_ins: Vec<u32>,
    /// For each feature, the rows in which it is the most surprising cell; then the remote rows.
    pub suspects: Vec<Vec<u32>>,
    /// The mean and variance of each variable, squashed.
    pub typical: Vec<[f64; 2]>,
}

pub fn survey(cx: &Context, tiles: &dyn Tiles, least: &[f64]) -> Result<Survey> {
    let features = tiles.variables() - 1;
    let far = knob("remote", 5.0);
    // The sum of a row's features, with terms that break ties, and then 0 unless it is remote.
    let keys = map(cx, tiles, |tile, keys: &mut [f64]| {
        let mut remote = [0.0; TILE];
        dispatch!(cx.level(), _ => {
            for feature in 0..features {
                for ((key, remote), &value) in keys.iter_mut().zip(&mut remote).zip(&tile[feature]) {
                    let squashed = squash(value);
                    *key += squashed * (1.0 + 1e-3 * squashed);
                    *remote += f64::from(value.abs() > far);
                }
            }
            for ((key, remote), &target) in keys.iter_mut().zip(remote).zip(&tile[features]) {
                *key += 1e-5 * squash(target) + if 2.0 * remote > features as f64 { 4.0 * features as f64 } else { 0.0 };
            }
        })
    })?;
    let order = argsort(cx, &Column::from_floats(&keys))?.order;
    let (near, remote) = order.split_at(order.partition_point(|&row| keys[row as usize] < 2.0 * features as f64));
    let (near, remote) = if near.len() < remote.len() { (&order[..], &[][..]) } else { (near, remote) };
    let count = near.len().min(knob("sample", 1024.0) as usize);
    let picked: Vec<_> = (0..count).map(|at| near[(2 * at + 1) * near.len() / (2 * count)]).collect();
    let mut sample = Picked(tiles, &picked).copy(cx, &Vec::from_iter(0..=features))?;
    (0..=features).for_each(|at| sample[at].iter_mut().for_each(|value| *value = squash(*value)));
    let typical = Vec::from_iter((0..=features).map(|at| {
        let mean = sample[at].iter().sum::<f64>() / count as f64;
        [mean, sample[at].iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count as f64]
    }));

    let fine = Clusters::new(cx, &sample, CLUSTERS.min(count));
    let wanted = (count / knob("rows", 50.0) as usize).max(1);
    let coarse = (wanted < CLUSTERS).then(|| Clusters::new(cx, &sample, wanted));
    let limits = coarse.as_ref().unwrap_or(&fine).limits(&sample, least);
    let found = map(cx, tiles, |tile, found: &mut [[u32; 2]]| {
        dispatch!(cx.level(), _ => {
            (0..features).for_each(|at| tile[at].iter_mut().for_each(|value| *value = squash(*value)));
            let distances = fine.distances(tile);
            let labels = fine.nearest(&distances);
            let worst = match &coarse {
                None => fine.most_surprising(tile, &distances, &limits),
                Some(coarse) => coarse.most_surprising(tile, &coarse.distances(tile), &limits),
            };
            found.iter_mut().enumerate().for_each(|(at, each)| *each = [labels[at] as u32, worst[at] as u32]);
        })
    })?;
    let mut found = found;
    for (turn, &row) in remote.iter().enumerate() {
        let mut sizes = Vec::from_iter((0..features).map(|at| { let mut v = [0.0]; tiles.read(cx, at, row as usize, &mut v); (v[0].abs(), at) }));
        sizes.sort_by(|a, b| b.0.total_cmp(&a.0));
        let set = if features > 1 && sizes[0].0 > knob("lone", 8.0) * sizes[1].0 { sizes[0].1 } else { features };
        found[row as usize] = [(turn % CLUSTERS) as u32, set as u32 + 1];
    }
    let mut suspects = vec![Vec::new(); features + 1];
    for (row, &[_, set]) in (0..).zip(&found).filter(|(_, found)| found[1] > 0) {
        buffer::push(&mut suspects[set as usize - 1], row)?;
    }
    Ok(Survey { stand_ins: buffer::collect(found.iter().map(|found| found[0]))?, suspects, typical })
}

type Distances = [[f64; TILE]; CLUSTERS];

/// Where a cluster's sound values of a feature lie.
#[derive(Clone, Copy, Default)]
struct Limits {
    middle: f64,
    low: f64,
    high: f64,
}

/// k-means of squashed features.
struct Clusters {
    count: usize,
    /// For each feature, its value at each centre.
    centres: Vec<[f64; CLUSTERS]>,
    labels: Vec<usize>,
}

impl Clusters {
    /// It starts from equal runs of the sample, which is in order of activity.
    fn new(cx: &Context, sample: &Matrix, count: usize) -> Self {
        let (len, features) = (sample.columns(), sample.rows() - 1);
        let labels = (0..len).map(|at| at * count / len).collect();
        let mut clusters = Self { count, centres: vec![[0.0; CLUSTERS]; features], labels };
        let mut tile = Matrix::zeros(features, TILE.min(len)).unwrap();
        for round in 0..=ROUNDS {
            let mut sizes = [0.0; CLUSTERS];
            clusters.labels.iter().for_each(|&label| sizes[label] += 1.0);
            for (feature, centres) in clusters.centres.iter_mut().enumerate() {
                let mut sums = [0.0; CLUSTERS];
                clusters.labels.iter().zip(&sample[feature]).for_each(|(&label, value)| sums[label] += value);
                // An empty cluster moves out of reach.
                *centres = std::array::from_fn(|at| if sizes[at] > 0.0 { sums[at] / sizes[at] } else { 9.0 });
            }
            for first in (0..if round < ROUNDS { len } else { 0 }).step_by(TILE) {
                let size = TILE.min(len - first);
                tile.set_columns(size);
                (0..features).for_each(|at| sample.read(cx, at, first, &mut tile[at]));
                let labels = dispatch!(cx.level(), _ => clusters.nearest(&clusters.distances(&tile)));
                (0..size).for_each(|at| clusters.labels[first + at] = labels[at] as usize);
            }
        }
        clusters
    }

    #[inline(always)]
    fn distances(&self, tile: &Matrix) -> Distances {
        let mut distances = [[0.0; TILE]; CLUSTERS];
        for (feature, centres) in self.centres.iter().enumerate() {
            for (distances, centre) in distances.iter_mut().zip(&centres[..self.count]) {
                for (distance, value) in distances.iter_mut().zip(&tile[feature]) {
                    *distance += (value - centre) * (value - centre);
                }
            }
        }
        distances
    }

    #[inline(always)]
    fn nearest(&self, distances: &Distances) -> [f64; TILE] {
        let (mut least, mut labels) = ([f64::MAX; TILE], [0.0; TILE]);
        for (label, distances) in distances[..self.count].iter().enumerate() {
            for at in 0..TILE {
                let is_nearer = distances[at] < least[at] - 1e-9;
                least[at] = if is_nearer { distances[at] } else { least[at] };
                labels[at] = if is_nearer { label as f64 } else { labels[at] };
            }
        }
        labels
    }

    fn limits(&self, sample: &Matrix, least: &[f64]) -> Vec<[Limits; CLUSTERS]> {
        let (reach, floor, lost) = (knob("reach", 8.0), knob("lf", 1.0), knob("lost", 1.0));
        let of_feature = |feature: usize| std::array::from_fn(|label| {
            let mut values: Vec<_> = self.labels.iter().zip(&sample[feature]).filter(|(each, _)| **each == label).map(|(_, &value)| unsquash(value)).collect();
            if values.is_empty() { return Limits::default(); }
            let half = values.len() / 2;
            let (middle, below, above) = if knob("free", 0.0) > 0.0 {
                let centre = self.centres[feature][label];
                let deviation = values.iter().map(|&value| (squash(value) - centre).abs()).sum::<f64>() / values.len() as f64;
                let middle = unsquash(centre);
                (middle, middle - unsquash(centre - deviation), unsquash(centre + deviation) - middle)
            } else {
                let middle = *values.select_nth_unstable_by(half, f64::total_cmp).1;
                values.iter_mut().for_each(|value| *value = (*value - middle).abs());
                let mad = *values.select_nth_unstable_by(half, f64::total_cmp).1;
                (middle, mad, mad)
            };
            let (below, above) = (below.max(floor), above.max(floor));
            let mut low = middle - reach * below;
            if least[feature] < middle - lost * below {
                low = low.max(least[feature] + 1e-9 * least[feature].abs());
            }
            Limits { middle, low, high: middle + reach * above }
        });
        (0..self.centres.len()).map(of_feature).collect()
    }

    /// For each row, one more than the feature that is furthest past its limits, or 0 if none is.
    /// A cell's cluster is the nearest by the rest of its row.
    #[inline(always)]
    fn most_surprising(&self, tile: &Matrix, distances: &Distances, limits: &[[Limits; CLUSTERS]]) -> [f64; TILE] {
        let (mut most, mut worst) = ([1.0; TILE], [0.0; TILE]);
        for (feature, (centres, limits)) in self.centres.iter().zip(limits).enumerate() {
            let (mut least, mut surprise) = ([f64::MAX; TILE], [0.0; TILE]);
            let values = &tile[feature];
            let mut plain = [0.0; TILE];
            plain.iter_mut().zip(values).for_each(|(plain, &value)| *plain = value / (1.0 - value.abs()).max(1e-15));
            for label in 0..self.count {
                let Limits { middle, low, high } = limits[label];
                let (down, up) = (1.0 / (low - middle), 1.0 / (high - middle));
                for (at, value) in values.iter().enumerate().take(TILE) {
                    let distance = distances[label][at] - (value - centres[label]) * (value - centres[label]);
                    let offset = plain[at] - middle;
                    let own = if offset < 0.0 { offset * down } else { offset * up };
                    let is_nearer = distance < least[at] - 1e-9;
                    least[at] = if is_nearer { distance } else { least[at] };
                    surprise[at] = if is_nearer { own } else { surprise[at] };
                }
            }
            for at in 0..TILE {
                let is_worse = surprise[at] > most[at];
                most[at] = if is_worse { surprise[at] } else { most[at] };
                worst[at] = if is_worse { (feature + 1) as f64 } else { worst[at] };
            }
        }
        worst
    }
}
