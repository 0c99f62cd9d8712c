//! Finds the feature values that are outliers among similar rows. It only flags rows for testing.

use std::ops::Range;

use fearless_simd::dispatch;

use super::kmeans::{CENTRES, KMeans, nearest};
use super::noise::squash;
use crate::Result;
use crate::linalg::Matrix;
use crate::order::{Column, argsort};
use crate::regression::scan::{Cost, map, scan};
use crate::regression::tiles::{Picked, TILE, Tiles};
use crate::runtime::{Context, buffer};

/// The k-means centres and their limits are estimated from at most this many rows.
const SAMPLE: usize = 512;
/// The outlier limit, in median absolute deviations. One normal value in 1,300 exceeds it.
pub const FAR: f64 = 5.0;
/// With fewer rows than this around a centre, faults could be the majority.
const ROWS_PER_CENTRE: usize = 50;

pub struct CellOutliers {
    /// Each row's nearest k-means centre.
    pub pseudo_workloads: Vec<u32>,
    /// For each feature, the rows in which its value is an outlier.
    pub by_feature: Vec<Vec<u32>>,
    /// The rows in which most features are far out, and those in which most are at their minimum.
    pub extreme: [Vec<u32>; 2],
    /// The mean and variance of each variable after [`squash`].
    pub typical: Vec<[f64; 2]>,
}

impl CellOutliers {
    /// `least` is each variable's minimum if that repeats, as a failed counter's reading would.
    pub fn new(cx: &Context, tiles: &dyn Tiles, least: &[f64]) -> Result<Self> {
        let features = tiles.variables() - 1;
        let (ordinary, extreme) = split_extreme(cx, tiles, least)?;
        let count = ordinary.len().min(SAMPLE);
        let picked = (0..count).map(|at| ordinary[(2 * at + 1) * ordinary.len() / (2 * count)]);
        let raw = Picked(tiles, &Vec::from_iter(picked)).copy(cx, &Vec::from_iter(0..=features))?;
        let mut sample = raw.try_clone()?;
        squash_rows(cx, &mut sample, features + 1);
        let typical = Vec::from_iter((0..=features).map(|at| {
            let mean = sample[at].iter().sum::<f64>() / count as f64;
            let squares: f64 = sample[at].iter().map(|value| (value - mean).powi(2)).sum();
            [mean, squares / count as f64]
        }));
        let kmeans = KMeans::new(cx, &sample, features, CENTRES.min(count));
        let wanted = (count / ROWS_PER_CENTRE).max(1);
        let coarse = (wanted < CENTRES).then(|| KMeans::new(cx, &sample, features, wanted));
        let local = coarse.as_ref().unwrap_or(&kmeans);
        let limits = limits(cx, local, &sample, &raw, least)?;

        let mut pseudo_workloads = buffer::zeroed(tiles.samples())?;
        let visit = |found: &mut Vec<_>, rows: Range<usize>, tile: &mut Matrix, out: &mut [u32]| {
            squash_rows(cx, tile, features);
            let distances = kmeans.distances(cx, tile);
            out.iter_mut().zip(&distances).for_each(|(out, &each)| *out = nearest(each) as u32);
            let distances = coarse.as_ref().map_or(distances, |coarse| coarse.distances(cx, tile));
            dispatch!(cx.level(), _ => { for (feature, (found, limits)) in found.iter_mut().zip(&limits).enumerate() {
                let is_past = |[low, high]: [f64; 2], value: f64| (value <= low) | (value >= high);
                let tightest = limits.iter().fold([-1.0, 1.0], |[a, b], each| [each[0].max(a), each[1].min(b)]);
                for ((row, &value), distances) in rows.clone().zip(&tile[feature]).zip(&distances) {
                    if is_past(tightest, value) && is_past(limits[local.nearest_without(feature, value, distances)], value) {
                        buffer::push(found, row as u32)?;
                    }
                }
            } Ok(()) })
        };
        let merge = |mut found: Vec<Vec<u32>>, later: Vec<Vec<u32>>| {
            for (rows, later) in found.iter_mut().zip(later) {
                buffer::extend(rows, later.into_iter())?;
            }
            Ok(found)
        };
        let start = || Ok(vec![Vec::new(); features]);
        let by_feature = scan(cx, tiles, Cost::Linear, &mut pseudo_workloads, start, visit, merge)?;
        // Spread the extreme rows over the folds, or they would never be predicted from each other.
        (0..)
            .zip(extreme.iter().flatten())
            .for_each(|(turn, &row)| pseudo_workloads[row as usize] = turn % CENTRES as u32);
        Ok(Self { pseudo_workloads, by_feature, extreme, typical })
    }
}

fn squash_rows(cx: &Context, tile: &mut Matrix, count: usize) {
    dispatch!(cx.level(), _ => for variable in 0..count {
        tile[variable].iter_mut().for_each(|value| *value = squash(*value));
    });
}

/// Returns the ordinary rows and the two sets of extreme rows. Each is sorted by the sum of its
/// squashed features, so that the result does not depend on the order of the table.
fn split_extreme(
    cx: &Context,
    tiles: &dyn Tiles,
    least: &[f64],
) -> Result<(Vec<u32>, [Vec<u32>; 2])> {
    let features = tiles.variables() - 1;
    let border = 2.0 * features as f64;
    let keys = map(cx, tiles, |tile, keys: &mut [f64]| {
        let (mut far, mut lowest) = ([0.0; TILE], [0.0; TILE]);
        let if_most = |cells: f64| 2.0 * border * f64::from(2.0 * cells > features as f64);
        dispatch!(cx.level(), _ => {
            for feature in 0..features {
                for ((key, cells), &value) in keys.iter_mut().zip(&mut far).zip(&tile[feature]) {
                    // The square, and the target below, break ties.
                    *key += squash(value) * (1.0 + 1e-3 * squash(value));
                    *cells += f64::from(value.abs() > FAR);
                }
                for (cells, &value) in lowest.iter_mut().zip(&tile[feature]) {
                    *cells += f64::from((value <= least[feature]) & (value < 0.0));
                }
            }
            for (at, (key, &target)) in keys.iter_mut().zip(&tile[features]).enumerate() {
                *key += 1e-5 * squash(target) + if_most(far[at]) - 2.0 * if_most(lowest[at]);
            }
        })
    })?;
    let mut order = argsort(cx, &Column::from_floats(&keys))?.order;
    let [start, end] =
        [-border, border].map(|key| order.partition_point(|&row| keys[row as usize] < key));
    if 2 * (end - start) < order.len() {
        return Ok((order, Default::default()));
    }
    let extreme = [buffer::copy(&order[end..])?, buffer::copy(&order[..start])?];
    order.truncate(end);
    order.drain(..start);
    Ok((order, extreme))
}

/// Returns, for each feature and centre, the squashed limits past which a value is an outlier.
fn limits(
    cx: &Context,
    kmeans: &KMeans,
    sample: &Matrix,
    raw: &Matrix,
    least: &[f64],
) -> Result<Vec<[[f64; 2]; CENTRES]>> {
    let features = sample.variables() - 1;
    let distances = kmeans.distances(cx, sample);
    let median =
        |values: &mut [f64]| *values.select_nth_unstable_by(values.len() / 2, f64::total_cmp).1;
    cx.map(features, 8 * features * distances.len(), |feature| {
        let mut members = [(); CENTRES].map(|()| Vec::with_capacity(distances.len() / 4));
        dispatch!(cx.level(), _ => for ((&value, &raw), distances) in sample[feature].iter().zip(&raw[feature]).zip(&distances) {
            members[kmeans.nearest_without(feature, value, distances)].push(raw);
        });
        Ok(members.map(|mut values| {
            if values.is_empty() {
                return [-FAR, FAR].map(squash);
            }
            let middle = median(&mut values);
            values.iter_mut().for_each(|value| *value = (*value - middle).abs());
            let is_narrow = 2 * values.iter().filter(|&&value| value <= 1.0).count() > values.len();
            let spread = if is_narrow { 1.0 } else { median(&mut values) };
            // A failed counter reads its minimum, so that is an outlier unless it is typical here.
            let failed = if least[feature] < middle - spread { least[feature] } else { f64::MIN };
            [failed.max(middle - FAR * spread), middle + FAR * spread].map(squash)
        }))
    })
}
