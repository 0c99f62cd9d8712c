//! Weights, and weighted sums that neither overflow nor underflow.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::order::Column;
use crate::runtime::Context;
use crate::runtime::sum::sums;
use crate::{Error, Result};

/// The largest weight is scaled to about 2 to this power. Sums of rank products then stay finite,
/// and small weights are as far from underflow as possible.
const TOP_EXPONENT: i32 = 920;

/// Finite, non-negative weights, multiplied by a common power of two.
pub struct Weights {
    scaled: Vec<f64>,
}

impl Weights {
    pub const NONE: Self = Self { scaled: Vec::new() };

    pub fn new(cx: &Context, mut weights: Vec<f64>) -> Result<Self> {
        let largest = largest_of(cx, &weights)?;
        let biased_exponent = (largest.to_bits() >> 52) as i32;
        let scale =
            f64::from_bits(((2 * 1023 + TOP_EXPONENT - biased_exponent).min(2046) as u64) << 52);
        cx.update(&mut weights, |_, weights| {
            weights.iter_mut().for_each(|weight| *weight *= scale)
        })?;
        Ok(Self { scaled: weights })
    }

    /// Skips the scaling, so that sums from different sets of weights can be added. The terms must
    /// be integers so that no product underflows, and the weights small enough that none overflows.
    pub fn unscaled(weights: Vec<f64>) -> Self {
        Self { scaled: weights }
    }

    pub fn take(&self, cx: &Context, rows: &[u32]) -> Result<Self> {
        if self.scaled.is_empty() {
            Ok(Self::NONE)
        } else {
            Self::new(cx, cx.gather(rows, |row| self.scaled[row])?)
        }
    }

    pub fn scaled(&self) -> &[f64] {
        &self.scaled
    }

    /// Fails if a weight is negative or infinite. Missing weights are allowed.
    pub fn check(cx: &Context, column: &Column) -> Result<()> {
        let (least, greatest) = column.key_range(cx)?;
        let is_valid = |weight: f64| (0.0..f64::INFINITY).contains(&weight);
        if is_valid(column.value_of_key(least)) && is_valid(column.value_of_key(greatest)) {
            return Ok(());
        }
        match (0..column.len()).find(|&row| !is_valid(column.value(row)) && !column.is_missing(row))
        {
            Some(row) => Err(Error::BadWeight { column: column.id, row }),
            None => Ok(()),
        }
    }

    /// Counts the positive weights, stopping at `limit`.
    pub fn count_positive(&self, limit: usize) -> usize {
        self.scaled.iter().filter(|&&weight| weight > 0.0).take(limit).count()
    }

    pub fn moments(&self, cx: &Context) -> Result<WeightMoments> {
        let unit = largest_of(cx, &self.scaled)?.max(f64::MIN_POSITIVE);
        let [sum, squares] = sums(
            cx,
            self.scaled.len(),
            #[inline(always)]
            |rows, [shares, squares]| {
                for ((weight, share), square) in self.scaled[rows].iter().zip(shares).zip(squares) {
                    *share = weight / unit;
                    *square = *share * *share;
                }
            },
        )?;
        Ok(WeightMoments { unit, sum, squares })
    }

    /// Returns `Σ w · term` for each series of terms. `fill` writes the terms for a block of rows.
    #[inline(always)]
    pub fn sums<const SUMS: usize>(
        &self,
        cx: &Context,
        fill: impl Fn(Range<usize>, &mut [&mut [f64]; SUMS]) + Sync,
    ) -> Result<[f64; SUMS]> {
        sums(
            cx,
            self.scaled.len(),
            #[inline(always)]
            |rows, mut series| {
                fill(rows.clone(), &mut series);
                for terms in series {
                    terms
                        .iter_mut()
                        .zip(&self.scaled[rows.clone()])
                        .for_each(|(term, weight)| *term *= weight);
                }
            },
        )
    }
}

fn largest_of(cx: &Context, weights: &[f64]) -> Result<f64> {
    let column = Column::from_floats(weights);
    Ok(if weights.is_empty() { 0.0 } else { column.value_of_key(column.key_range(cx)?.1) })
}

/// `Σw` and `Σw²`, with `w` relative to the largest weight so that the squares stay in range.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct WeightMoments {
    unit: f64,
    sum: f64,
    squares: f64,
}

impl WeightMoments {
    /// Returns Kish's effective sample size.
    pub fn effective_count(self) -> f64 {
        self.sum * self.sum / self.squares
    }

    pub fn merge(self, other: Self) -> Self {
        let unit = self.unit.max(other.unit).max(f64::MIN_POSITIVE);
        let [(sum, squares), (more, more_squares)] = [self, other].map(|each| {
            let ratio = each.unit / unit;
            (each.sum * ratio, each.squares * ratio * ratio)
        });
        Self { unit, sum: sum + more, squares: squares + more_squares }
    }
}
