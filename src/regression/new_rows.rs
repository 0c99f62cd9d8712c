//! Passes over the features of new rows, for their intervals and for each term's part in them.

use fearless_simd::dispatch;

use super::Design;
use super::scan::map;
use super::tiles::{TILE, Tiles};
use crate::Result;
use crate::linalg::Matrix;
use crate::order::{Column, Rows};
use crate::runtime::{Context, buffer};

/// Returns how much of each prediction rests on the features' distances outside their `ranges`.
pub fn extrapolated(
    cx: &Context,
    features: &[Column],
    coefficients: &[f64],
    ranges: &[[f64; 2]],
) -> Result<Vec<f64>> {
    map(cx, &Design::on(features, Rows::All(features[0].len())), |tile, sums: &mut [f64]| {
        dispatch!(cx.level(), _ => for (at, (slope, [low, high])) in coefficients.iter().zip(ranges).enumerate() {
            for (sum, value) in sums.iter_mut().zip(&tile[at]) {
                *sum += slope.abs() * (low - value).max(value - high).max(0.0);
            }
        })
    })
}

/// Returns the sums of the columns in each of `count` groups, one group after another. The last
/// column is 1 for a row to add, and anything else for one to skip.
pub fn group_sums(
    cx: &Context,
    columns: &[Column],
    groups: &[u32],
    count: usize,
) -> Result<Vec<f64>> {
    let (design, width) = (Design::on(columns, Rows::All(groups.len())), columns.len());
    // Four copies of the sums keep a run of one group's rows from waiting on each other.
    let copies = if count <= TILE { 4 } else { 1 };
    let size = (count + 1) * copies;
    let mut sums = buffer::zeroed::<f64>(size * width)?;
    let (mut tile, mut places) = (Matrix::zeros(width + 1, TILE.min(groups.len()))?, [0; TILE]);
    for (start, groups) in (0..).step_by(TILE).zip(groups.chunks(TILE)) {
        cx.poll()?;
        tile.set_columns(groups.len());
        design.load(cx, start, &mut tile);
        for (row, (&group, &flag)) in groups.iter().zip(&tile[width - 1]).enumerate() {
            places[row] = copies * if flag == 1.0 { group as usize } else { count } + row % copies;
        }
        for (at, own) in sums.chunks_exact_mut(size).enumerate() {
            tile[at].iter().zip(&places).for_each(|(value, &place)| own[place] += value);
        }
    }
    let total = |at: usize| sums[at % width * size + at / width * copies..][..copies].iter().sum();
    buffer::collect((0..count * width).map(total))
}
