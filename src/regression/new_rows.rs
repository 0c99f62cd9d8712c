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

/// Returns each of `count` groups' sums of the features, one group after another.
pub fn group_sums(
    cx: &Context,
    features: &[Column],
    groups: &[u32],
    count: usize,
) -> Result<Vec<f64>> {
    let (design, width) = (Design::on(features, Rows::All(groups.len())), features.len());
    let mut sums = buffer::zeroed::<f64>(count * width)?;
    let mut tile = Matrix::zeros(width + 1, TILE.min(groups.len()))?;
    for (start, groups) in (0..).step_by(TILE).zip(groups.chunks(TILE)) {
        cx.poll()?;
        tile.set_columns(groups.len());
        design.load(cx, start, &mut tile);
        let columns = Vec::from_iter((0..width).map(|at| &tile[at]));
        for (row, &group) in groups.iter().enumerate() {
            let own = &mut sums[group as usize * width..][..width];
            own.iter_mut().zip(&columns).for_each(|(sum, column)| *sum += column[row]);
        }
    }
    Ok(sums)
}
