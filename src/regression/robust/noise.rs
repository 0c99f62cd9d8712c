//! How large a sound row's error is: overall, and at its level of the target.

use crate::Result;
use crate::runtime::buffer;

/// The median of the absolute value of a standard normal variable.
const MEDIAN_ABSOLUTE: f64 = 0.674_489_75;
/// Finer than this share of the target's spread, a Gram matrix cannot tell errors apart.
const LEAST_SCALE: f64 = 1e-5;
/// Rows needed to tell that noise depends on the level.
const ENOUGH_FOR_A_TREND: usize = 50;

/// The value with this share of the others below it, or 0 if there are none. Reorders them.
pub fn quantile(values: &mut [f64], share: f64) -> f64 {
    if values.is_empty() {
        return 0.0;
    }
    let rank = (share * (values.len() - 1) as f64).round() as usize;
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}

/// The items that are `chosen`, found without a branch on each.
pub fn those(items: impl ExactSizeIterator<Item = (f64, bool)>) -> Result<Vec<f64>> {
    let (mut values, mut count) = (buffer::zeroed(items.len())?, 0);
    for (value, chosen) in items {
        values[count] = value;
        count += usize::from(chosen);
    }
    values.truncate(count);
    Ok(values)
}

/// A standard deviation that outliers cannot inflate, of the errors that are chosen.
pub fn scale_of(errors: impl ExactSizeIterator<Item = (f64, bool)>) -> Result<f64> {
    let mut sizes = those(errors.map(|(error, chosen)| (error.abs(), chosen)))?;
    Ok((quantile(&mut sizes, 0.5) / MEDIAN_ABSOLUTE).max(LEAST_SCALE))
}

/// The same, where each error has a weight, and those that are not chosen have 0.
pub fn weighted_scale_of(errors: impl ExactSizeIterator<Item = (f64, f64)>) -> Result<f64> {
    let mut sizes = buffer::collect(errors.map(|(error, weight)| (error.abs(), weight)))?;
    let weight_of = |sizes: &[(f64, f64)]| sizes.iter().map(|each| each.1).sum::<f64>();
    // Rounding must not decide where two halves weigh the same.
    let (mut below, mut median) = (weight_of(&sizes) * (0.5 + 1e-9), 0.0);
    let mut rest = &mut sizes[..];
    while !rest.is_empty() {
        let (lower, middle, upper) =
            rest.select_nth_unstable_by(rest.len() / 2, |a, b| a.0.total_cmp(&b.0));
        let through = weight_of(lower) + middle.1;
        if through >= below {
            (rest, median) = (lower, middle.0);
        } else {
            (rest, below) = (upper, below - through);
        }
    }
    Ok((median / MEDIAN_ABSOLUTE).max(LEAST_SCALE))
}

/// How noise grows from the middle of the fitted values towards either end. It never falls.
#[derive(Clone, Copy)]
pub struct Trend {
    middle: f64,
    slopes: [f64; 2],
    range: (f64, f64),
    /// A scale from few rows is often too small.
    allowance: f64,
}

impl Trend {
    pub fn new(fitted: &[f64], errors: &[f64], kept: &[bool], scale: f64) -> Result<Self> {
        let mut levels = those(fitted.iter().copied().zip(kept.iter().copied()))?;
        let allowance = 1.0 + 8.0 / fitted.len() as f64;
        let mut trend = Self { middle: 0.0, slopes: [0.0; 2], range: (0.0, 0.0), allowance };
        if levels.len() < ENOUGH_FOR_A_TREND {
            return Ok(trend);
        }
        trend.middle = quantile(&mut levels, 0.5);
        let half = levels.len() / 2;
        let (lower, upper) = levels.split_at_mut(half);
        lower.iter_mut().for_each(|level| *level = -*level);
        // The outer fifth at each end gives a scale, which belongs to its own median.
        let mut ends = [0.0; 2];
        for (at, (levels, sign)) in [(lower, -1.0), (upper, 1.0)].into_iter().enumerate() {
            let start = quantile(levels, 0.6);
            let outer = levels.len() * 3 / 5;
            let distance = quantile(&mut levels[outer..], 0.5) - sign * trend.middle;
            ends[at] = sign * levels[outer..].iter().fold(start, |most, &level| most.max(level));
            let rows = errors.iter().zip(fitted).zip(kept);
            let own = scale_of(
                rows.map(|((&error, level), &kept)| (error, kept & (sign * level >= start))),
            )?;
            if distance > LEAST_SCALE {
                trend.slopes[at] = sign * (own / scale - 1.0).max(0.0) / distance;
            }
        }
        trend.range = (ends[0], ends[1]);
        Ok(trend)
    }

    /// The multiple of the overall scale at this level.
    #[inline(always)]
    pub fn at(self, level: f64) -> f64 {
        let offset = level - self.middle;
        self.allowance * (1.0 + (self.slopes[0] * offset).max(self.slopes[1] * offset))
    }

    /// Beyond the rows that it came from, the trend goes only as far as the target agrees.
    #[inline(always)]
    pub fn at_row(self, fitted: f64, target: f64) -> f64 {
        self.at(fitted.max(self.range.0.min(target)).min(self.range.1.max(target)))
    }
}
