//! How far estimates are from the actual values, in percent.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::Result;
use crate::order::Column;
use crate::runtime::Context;
use crate::runtime::sum::{BLOCK, sums};

#[derive(Clone, Copy, Debug)]
pub struct PercentErrors {
    pub mean: f64,
    pub max: f64,
}

impl PercentErrors {
    pub const UNDEFINED: Self = Self { mean: f64::NAN, max: f64::NAN };

    /// The actual values must be finite.
    pub fn new(cx: &Context, actual: &Column, estimated: &Column) -> Result<Self> {
        // Errors are never negative, so comparing their bits compares their values.
        let largest = AtomicU64::new(0);
        let [sum] = sums(
            cx,
            actual.len(),
            #[inline(always)]
            |rows, [errors]| {
                let mut actuals = [0.0; BLOCK];
                actual.read_values(rows.start, &mut actuals[..rows.len()]);
                estimated.read_values(rows.start, errors);
                let mut max = 0;
                for (error, &actual) in errors.iter_mut().zip(&actuals) {
                    *error = percent_error(actual, *error);
                    max = error.to_bits().max(max);
                }
                if max > largest.load(Ordering::Relaxed) {
                    largest.fetch_max(max, Ordering::Relaxed);
                }
            },
        )?;
        Ok(Self { mean: sum / actual.len() as f64, max: f64::from_bits(largest.into_inner()) })
    }
}

#[inline(always)]
pub fn percent_error(actual: f64, estimated: f64) -> f64 {
    100.0 * relative_error(actual, estimated)
}

#[inline(always)]
pub fn relative_error(actual: f64, estimated: f64) -> f64 {
    // Halving keeps the difference of two huge values finite.
    let scale = if actual.abs() > 1.0 { 0.5 } else { 1.0 };
    let error = ((estimated * scale - actual * scale) / (actual * scale)).abs();
    if estimated == actual { 0.0 } else { error }
}
