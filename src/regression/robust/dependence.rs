//! How far rows share their errors, as those of one workload do under a roughly linear model.

use fearless_simd::dispatch;

use super::huber::Huber;
use crate::Result;
use crate::order::{Column, Kind, argsort};
use crate::regression::scan::map;
use crate::regression::tiles::Tiles;
use crate::runtime::Context;

/// How many kept rows are worth one independent row: 1 for a sound model.
/// Rows that have the same features above their medians stand in for a workload.
pub fn design_effect(cx: &Context, tiles: &dyn Tiles, fit: &Huber) -> Result<f64> {
    let patterns = map(cx, tiles, |tile, patterns: &mut [u64]| {
        dispatch!(cx.level(), _ => for feature in 0..tiles.variables() - 1 {
            for (pattern, &value) in patterns.iter_mut().zip(&tile[feature]) {
                *pattern = pattern.rotate_left(1) ^ u64::from(value > 0.0);
            }
        })
    })?;
    let sorted = argsort(cx, &Column::strided(Kind::Unsigned, patterns.into(), 1))?;
    let pull = |&row: &u32| {
        let row = row as usize;
        if fit.kept[row] { fit.weights[row] * fit.errors[row] } else { 0.0 }
    };
    let apart: f64 = sorted.order.iter().map(|row| pull(row).powi(2)).sum();
    let together: f64 = sorted.runs().map(|rows| rows.iter().map(pull).sum::<f64>().powi(2)).sum();
    // Halving keeps chance from counting, and did best on real counters.
    Ok((0.5 * together / apart).max(1.0))
}
