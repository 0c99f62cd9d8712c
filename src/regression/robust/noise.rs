//! Robust estimates of location and scale, for columns and for residuals.

use std::ops::Range;

use crate::Result;
use crate::order::{key_at_rank, split_sizes};
use crate::regression::design::Design;
use crate::regression::tiles::Tiles;
use crate::runtime::{CHUNK, Context, buffer};

/// The median of the absolute value of a standard normal variable.
pub const MEDIAN_ABSOLUTE: f64 = 0.674_489_75;
/// A residual of more than this many standard deviations is a gross outlier.
pub const GROSS: f64 = 8.0;
/// A Gram matrix cannot resolve errors below this share of the target's spread.
pub const LEAST_SCALE: f64 = 1e-5;

/// Returns the value of this rank, counted from 0, after applying `convert` to each value.
pub fn at_rank(
    cx: &Context,
    values: &[f64],
    rank: usize,
    convert: impl Fn(f64) -> f64 + Sync,
) -> Result<f64> {
    let ordered = |bits: i64| bits ^ ((bits >> 63) as u64 >> 1) as i64;
    let key = key_at_rank(cx, values.len(), rank, |start, keys| {
        for (key, &value) in keys.iter_mut().zip(&values[start..]) {
            *key = ordered(convert(value).to_bits() as i64);
        }
    })?;
    Ok(f64::from_bits(ordered(key) as u64))
}

/// Centres each column on its median and scales it by its median absolute deviation. That skips
/// values equal to the median, so a mostly idle counter is scaled by its active values. Returns
/// each column's standardised minimum if it repeats, and otherwise `f64::MIN`.
pub fn standardize(cx: &Context, design: &mut Design) -> Result<Vec<f64>> {
    let (samples, variables) = (design.samples(), design.variables());
    let profiles = cx.map(variables, samples * variables, |variable| {
        let mut values = buffer::zeroed(samples)?;
        design.read(cx, variable, 0, &mut values);
        let median = at_rank(cx, &values, samples / 2, |value| value)?;
        let ties = values.iter().filter(|&&value| value == median).count();
        let rank = (samples - 1 + ties) / 2;
        let spread = at_rank(cx, &values, rank, |value| (value - median).abs())?;
        let least =
            values.iter().fold(median, |least, &value| if value < least { value } else { least });
        let is_repeated = values.iter().filter(|&&value| value == least).count() > 1;
        Ok((median, spread, is_repeated.then_some(least)))
    })?;
    let columns = design.units.iter_mut().zip(profiles);
    Ok(Vec::from_iter(columns.map(|(unit, (median, spread, least))| {
        (unit.origin, unit.scale) = (median, if spread > 1e-280 { 1.0 / spread } else { 1.0 });
        least.map_or(f64::MIN, |least| unit.apply(least / unit.power))
    })))
}

/// Returns the weighted median of pairs of a non-negative value and its weight.
pub fn weighted_median(mut rest: &mut [(f64, f64)]) -> f64 {
    let weight_of = |sizes: &[(f64, f64)]| sizes.iter().map(|each| each.1).sum::<f64>();
    // Rounding must not decide where two halves weigh the same.
    let (mut below, mut median) = (weight_of(rest) * (0.5 + 1e-9), 0.0);
    while !rest.is_empty() {
        let (lower, middle, upper) =
            rest.select_nth_unstable_by_key(rest.len() / 2, |each| each.0.to_bits());
        let through = weight_of(lower) + middle.1;
        if through >= below {
            (rest, median) = (lower, middle.0);
        } else {
            (rest, below) = (upper, below - through);
        }
    }
    median
}

/// The standard deviation of an inlier's error, which may grow with the target.
#[derive(Clone, Copy)]
pub struct Noise {
    pub scale: f64,
    pub growth: f64,
}

impl Noise {
    /// `levels` are measured from the median target.
    pub fn new(cx: &Context, errors: &[f64], levels: &[f64], case_weights: &[f64]) -> Result<Self> {
        let (scale, growth) = cx.join(
            errors.len(),
            || median_size(cx, errors, case_weights),
            || median_ratio(cx, errors, levels, case_weights),
        )?;
        let growth = growth / MEDIAN_ABSOLUTE;
        Ok(Self { scale: (scale / MEDIAN_ABSOLUTE).max(LEAST_SCALE), growth })
    }
}

fn median_size(cx: &Context, errors: &[f64], case_weights: &[f64]) -> Result<f64> {
    let count_of = |value| case_weights.iter().filter(|&&weight| weight == value).count();
    let count = count_of(1.0);
    if count + count_of(0.0) < errors.len() {
        let sizes = errors.iter().zip(case_weights).map(|(error, &weight)| (error.abs(), weight));
        return Ok(weighted_median(&mut buffer::collect(sizes)?));
    }
    let sizes = cx.build(errors.len(), |rows, sizes| {
        for ((size, error), &weight) in
            sizes.iter_mut().zip(&errors[rows.clone()]).zip(&case_weights[rows])
        {
            *size = if weight > 0.0 { error.abs() } else { f64::MAX };
        }
    })?;
    at_rank(cx, &sizes, count / 2, |size| size)
}

/// Returns the median of the errors' sizes over their levels, weighted by the levels above 0.
fn median_ratio(cx: &Context, errors: &[f64], levels: &[f64], case_weights: &[f64]) -> Result<f64> {
    let chunk = |number: usize| number * CHUNK..errors.len().min((number + 1) * CHUNK);
    let weights = |rows: Range<usize>| {
        levels[rows.clone()].iter().zip(&case_weights[rows]).map(|(a, b)| a * b)
    };
    let counts = cx.map(errors.len().div_ceil(CHUNK), errors.len(), |number| {
        Ok(weights(chunk(number)).filter(|&weight| weight > 0.0).count() as u32)
    })?;
    let mut ratios = buffer::zeroed::<(f64, f64)>(counts.iter().sum::<u32>() as usize)?;
    let parts = split_sizes(&mut ratios, &counts);
    cx.map_mut(&mut buffer::collect(parts.enumerate())?, errors.len(), |(number, part)| {
        let (rows, mut count) = (chunk(*number), 0);
        for ((error, level), weight) in
            errors[rows.clone()].iter().zip(&levels[rows.clone()]).zip(weights(rows))
        {
            // Writing every row, and keeping only some, avoids a branch that cannot be predicted.
            let Some(slot) = part.get_mut(count) else { break };
            *slot = (error.abs() / level, weight);
            count += usize::from(weight > 0.0);
        }
        Ok(())
    })?;
    Ok(weighted_median(&mut ratios))
}

/// Maps a standardised value into (-1, 1), so that one faulty value cannot dominate its row.
#[inline(always)]
pub fn squash(value: f64) -> f64 {
    value / (1.0 + value.abs())
}
