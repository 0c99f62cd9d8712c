//! Arithmetic on eight floats at a time.

use std::f64::consts::{LN_2, LOG2_E, SQRT_2};

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f64x8, i64x8, prelude::*};

pub const LANES: usize = 8;

/// One vector of floats in memory, aligned so that it never straddles two cache lines.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct LaneBlock(pub [f64; LANES]);

impl LaneBlock {
    #[inline(always)]
    pub fn get<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, vector: f64x8<S>) {
        vector.store_array(&mut self.0);
    }
}

#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f64) -> f64x8<S> {
    f64x8::splat(simd, value)
}

/// Adds up the lanes in one fixed order.
#[inline(always)]
pub fn total<S: Simd>(vector: f64x8<S>) -> f64 {
    let (low, high) = vector.split();
    let (low, high) = (low + high).split();
    let pair = low + high;
    pair[0] + pair[1]
}

#[inline(always)]
pub fn dot<S: Simd>(simd: S, first: &[LaneBlock], second: &[LaneBlock]) -> f64 {
    let mut sum = splat(simd, 0.0);
    for (first, second) in first.iter().zip(second) {
        sum += first.get(simd) * second.get(simd);
    }
    total(sum)
}

#[inline(always)]
pub fn add_multiple<S: Simd>(simd: S, target: &mut [LaneBlock], factor: f64, source: &[LaneBlock]) {
    for (target, source) in target.iter_mut().zip(source) {
        target.set(target.get(simd) + source.get(simd) * factor);
    }
}

/// Adding this rounds a float to an integer, and leaves that integer in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;
const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;

/// The logarithm of positive, normal numbers, by the series of atanh on their mantissas.
#[inline(always)]
pub fn ln<S: Simd>(simd: S, value: f64x8<S>) -> f64x8<S> {
    let bits: i64x8<S> = value.bitcast();
    let exponent = (bits - (SQRT_2 / 2.0).to_bits() as i64) >> FRACTION_BITS;
    let mantissa: f64x8<S> = (bits - (exponent << FRACTION_BITS)).bitcast();
    let exponent: f64x8<S> = (exponent + ROUNDER.to_bits() as i64).bitcast();
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let (square, mut series) = (ratio * ratio, splat(simd, 0.0));
    for term in (0..10).rev() {
        series = series * square + 2.0 / f64::from(2 * term + 1);
    }
    (exponent - ROUNDER) * LN_2 + ratio * series
}

/// The exponential of numbers within ±700, to 13 digits, by Taylor's series on a remainder.
#[inline(always)]
pub fn exp<S: Simd>(simd: S, value: f64x8<S>) -> f64x8<S> {
    const INVERSE_FACTORIALS: [f64; 12] = {
        let (mut terms, mut term) = ([1.0; 12], 1);
        while term < terms.len() {
            terms[term] = terms[term - 1] / term as f64;
            term += 1;
        }
        terms
    };
    let rounded = value * LOG2_E + ROUNDER;
    let (remainder, mut series) = (value - (rounded - ROUNDER) * LN_2, splat(simd, 0.0));
    for &term in INVERSE_FACTORIALS.iter().rev() {
        series = series * remainder + term;
    }
    let (series, exponent): (i64x8<S>, i64x8<S>) = (series.bitcast(), rounded.bitcast());
    (series + (exponent << FRACTION_BITS)).bitcast()
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::testing::contexts;

    #[test]
    fn logarithms_and_exponentials_match_the_standard_ones() {
        for cx in contexts() {
            for power in (-7000..7000).map(|step| f64::from(step) * 0.0999) {
                let value = power.exp();
                let (logarithm, exponential) = dispatch!(cx.level(), simd => {
                    (ln(simd, splat(simd, value))[3], exp(simd, splat(simd, power))[5])
                });
                assert!((logarithm - value.ln()).abs() <= 1e-15 * power.abs());
                assert!((exponential / value - 1.0).abs() < 2e-13);
            }
        }
    }
}
