//! Finds the cells that are surprising, given the rest of their row. It convicts none.

use std::ops::Range;

use fearless_simd::dispatch;

use super::clusters::{CLUSTERS, Clusters, nearest};
use super::noise::squash;
use crate::Result;
use crate::linalg::Matrix;
use crate::order::{Column, argsort};
use crate::regression::scan::{Cost, map, scan};
use crate::regression::tiles::{Picked, TILE, Tiles};
use crate::runtime::{Context, buffer};

/// Clusters and their limits are learnt from this many rows at most.
const SAMPLE: usize = 512;
/// In median deviations. Normal values pass it once in 1,300, and a suspect still gets a trial.
pub const FAR: f64 = 5.0;
/// In a smaller cluster, faults could be the majority.
const CLUSTER_ROWS: usize = 50;

pub struct Survey {
    /// Each row's cluster.
    pub stand_ins: Vec<u32>,
    /// For each feature, the rows in which it is far from its value in like rows.
    pub odd: Vec<Vec<u32>>,
    /// Rows that have no like rows: those far out in most features, and those that lost most.
    pub remote: [Vec<u32>; 2],
    /// The mean and variance of each variable, squashed.
    pub typical: Vec<[f64; 2]>,
}

impl Survey {
    /// `least` is each variable's least value if that is repeated, as a lost counter's would be.
    pub fn new(cx: &Context, tiles: &dyn Tiles, least: &[f64]) -> Result<Self> {
        let features = tiles.variables() - 1;
        let (near, remote) = by_activity(cx, tiles, least)?;
        let count = near.len().min(SAMPLE);
        let picked = (0..count).map(|at| near[(2 * at + 1) * near.len() / (2 * count)]);
        let plain =
            Picked(tiles, &Vec::from_iter(picked)).copy(cx, &Vec::from_iter(0..=features))?;
        let mut sample = plain.try_clone()?;
        squash_rows(cx, &mut sample, features + 1);
        let typical = Vec::from_iter((0..=features).map(|at| {
            let mean = sample[at].iter().sum::<f64>() / count as f64;
            [
                mean,
                sample[at].iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count as f64,
            ]
        }));
        let clusters = Clusters::new(cx, &sample, features, CLUSTERS.min(count));
        let wanted = (count / CLUSTER_ROWS).max(1);
        let coarse = (wanted < CLUSTERS).then(|| Clusters::new(cx, &sample, features, wanted));
        let judges = coarse.as_ref().unwrap_or(&clusters);
        let limits = limits(cx, judges, &sample, &plain, least)?;

        let mut stand_ins = buffer::zeroed(tiles.samples())?;
        let visit = |odd: &mut Vec<Vec<u32>>,
                     rows: Range<usize>,
                     tile: &mut Matrix,
                     out: &mut [u32]| {
            squash_rows(cx, tile, features);
            let distances = clusters.distances(cx, tile);
            out.iter_mut().zip(&distances).for_each(|(out, &each)| *out = nearest(each) as u32);
            let distances = coarse.as_ref().map_or(distances, |coarse| coarse.distances(cx, tile));
            dispatch!(cx.level(), _ => { for (feature, (odd, limits)) in odd.iter_mut().zip(&limits).enumerate() {
                let is_past = |[low, high]: [f64; 2], value: f64| (value <= low) | (value >= high);
                let tightest = limits.iter().fold([-1.0, 1.0], |[a, b], each| [each[0].max(a), each[1].min(b)]);
                for ((row, &value), distances) in rows.clone().zip(&tile[feature]).zip(&distances) {
                    if is_past(tightest, value) && is_past(limits[judges.nearest_without(feature, value, distances)], value) {
                        buffer::push(odd, row as u32)?;
                    }
                }
            } Ok(()) })
        };
        let merge = |mut odd: Vec<Vec<u32>>, later: Vec<Vec<u32>>| {
            odd.iter_mut()
                .zip(later)
                .try_for_each(|(odd, later)| buffer::extend(odd, later.into_iter()))?;
            Ok(odd)
        };
        let start = || Ok(vec![Vec::new(); features]);
        let odd = scan(cx, tiles, Cost::Linear, &mut stand_ins, start, visit, merge)?;
        // In one cluster, they would never be predicted from each other.
        (0..)
            .zip(remote.iter().flatten())
            .for_each(|(turn, &row)| stand_ins[row as usize] = turn % CLUSTERS as u32);
        Ok(Self { stand_ins, odd, remote, typical })
    }
}

fn squash_rows(cx: &Context, tile: &mut Matrix, count: usize) {
    dispatch!(cx.level(), _ => for variable in 0..count {
        tile[variable].iter_mut().for_each(|value| *value = squash(*value));
    });
}

/// The rows that are not remote, and those that are. Each part is in order of the sum of its
/// features, so that nothing depends on the order of the table.
fn by_activity(
    cx: &Context,
    tiles: &dyn Tiles,
    least: &[f64],
) -> Result<(Vec<u32>, [Vec<u32>; 2])> {
    let features = tiles.variables() - 1;
    let border = 2.0 * features as f64;
    let keys = map(cx, tiles, |tile, keys: &mut [f64]| {
        let (mut far_cells, mut lost_cells) = ([0.0; TILE], [0.0; TILE]);
        let if_most = |cells: f64| 2.0 * border * f64::from(2.0 * cells > features as f64);
        dispatch!(cx.level(), _ => {
            for feature in 0..features {
                for ((key, cells), &value) in keys.iter_mut().zip(&mut far_cells).zip(&tile[feature]) {
                    // The square, and the target below, break ties.
                    *key += squash(value) * (1.0 + 1e-3 * squash(value));
                    *cells += f64::from(value.abs() > FAR);
                }
                for (cells, &value) in lost_cells.iter_mut().zip(&tile[feature]) {
                    *cells += f64::from((value <= least[feature]) & (value < 0.0));
                }
            }
            for (at, (key, &target)) in keys.iter_mut().zip(&tile[features]).enumerate() {
                *key += 1e-5 * squash(target) + if_most(far_cells[at]) - 2.0 * if_most(lost_cells[at]);
            }
        })
    })?;
    let mut order = argsort(cx, &Column::from_floats(&keys))?.order;
    let [start, end] =
        [-border, border].map(|key| order.partition_point(|&row| keys[row as usize] < key));
    if 2 * (end - start) < order.len() {
        return Ok((order, Default::default()));
    }
    let remote = [buffer::copy(&order[end..])?, buffer::copy(&order[..start])?];
    order.truncate(end);
    order.drain(..start);
    Ok((order, remote))
}

/// For each feature and cluster, the squashed values that sound ones lie between.
fn limits(
    cx: &Context,
    clusters: &Clusters,
    sample: &Matrix,
    plain: &Matrix,
    least: &[f64],
) -> Result<Vec<[[f64; 2]; CLUSTERS]>> {
    let features = sample.variables() - 1;
    let distances = clusters.distances(cx, sample);
    let median =
        |values: &mut [f64]| *values.select_nth_unstable_by(values.len() / 2, f64::total_cmp).1;
    cx.map(features, 8 * features * distances.len(), |feature| {
        let mut members = [(); CLUSTERS].map(|()| Vec::with_capacity(distances.len() / 4));
        dispatch!(cx.level(), _ => for ((&value, &plain), distances) in sample[feature].iter().zip(&plain[feature]).zip(&distances) {
            members[clusters.nearest_without(feature, value, distances)].push(plain);
        });
        Ok(members.map(|mut values| {
            if values.is_empty() {
                return [-FAR, FAR].map(squash);
            }
            let middle = median(&mut values);
            values.iter_mut().for_each(|value| *value = (*value - middle).abs());
            let is_narrow = 2 * values.iter().filter(|&&value| value <= 1.0).count() > values.len();
            let spread = if is_narrow { 1.0 } else { median(&mut values) };
            // A lost counter reads its least value, which is odd wherever it is not usual.
            let lost = if least[feature] < middle - spread { least[feature] } else { f64::MIN };
            [lost.max(middle - FAR * spread), middle + FAR * spread].map(squash)
        }))
    })
}
