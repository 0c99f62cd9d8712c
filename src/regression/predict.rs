//! Predicts from the caller's columns, without copying the table.
//!
//! The simple algorithm adds each row's terms to the intercept, in the order of the features. This
//! keeps that order, and so the same bits, but adds eight features of eight rows at a time.

use std::ops::Range;

use fearless_simd::{dispatch, mask64x8, prelude::*};

use super::blocks::{BLOCK, BlockReader, TASK};
use super::{Design, Plane};
use crate::Result;
use crate::linalg::lanes::{LANES, LaneBlock, splat};
use crate::order::{Column, NanPolicy, Rows, check_lengths};
use crate::runtime::{Context, buffer};

/// The sums of this many vectors of rows fit in the registers.
const RUN: usize = 2;

/// A row is outside if a feature is beyond its bounds, or its prediction is under `least`.
pub struct Limits {
    pub bounds: Vec<[f64; 2]>,
    pub least: f64,
}

impl Limits {
    /// Finds the feature of a row that is the furthest out, in widths of its bounds. If only the
    /// prediction is outside, it returns the number of features.
    pub fn cause(&self, features: &[Column], row: usize) -> usize {
        let (mut cause, mut furthest) = (features.len(), 0.0);
        for (at, (column, [low, high])) in features.iter().zip(&self.bounds).enumerate() {
            let value = column.value(row);
            let distance = (low - value).max(value - high) / (high - low);
            if distance > furthest {
                (cause, furthest) = (at, distance);
            }
        }
        cause
    }
}

impl Plane {
    /// Eq. 1 of Li and Zhou. A row that is omitted for a missing value gets NaN. Also returns the
    /// other rows that are outside the limits, in ascending order.
    pub fn predict(
        &self,
        cx: &Context,
        features: &[Column],
        limits: &Limits,
        policy: NanPolicy,
    ) -> Result<(Vec<f64>, Vec<u32>)> {
        let len = features[0].len();
        check_lengths(features, len)?;
        let mut values = buffer::zeroed(len)?;
        let mut tasks = buffer::collect(values.chunks_mut(TASK).enumerate())?;
        let found = cx.map_mut(&mut tasks, len, |(task, out)| {
            dispatch!(cx.level(), simd => {
                let (mut reader, mut outside) = (BlockReader::new(), Vec::new());
                for (start, out) in (*task * TASK..).step_by(BLOCK).zip(out.chunks_mut(BLOCK)) {
                    let rows = start..start + out.len();
                    let mut bits = self.fill(simd, features, limits, rows, &mut reader, out);
                    while bits != 0 {
                        buffer::push(&mut outside, start as u32 + bits.trailing_zeros())?;
                        bits &= bits - 1;
                    }
                }
                let nonfinite: u64 = out.iter().map(|value| u64::from(!value.is_finite())).sum();
                Ok((outside, nonfinite == 0))
            })
        })?;
        let (mut outside, are_finite) = (Vec::new(), found.iter().all(|each| each.1));
        found.into_iter().try_for_each(|each| buffer::extend(&mut outside, each.0.into_iter()))?;
        // A NaN or an infinity would show in the predictions, so finite ones need no search for it.
        if are_finite && features.iter().all(|column| column.masked.is_none()) {
            return Ok((values, outside));
        }
        let rows = Design::new(cx, features, policy)?.rows;
        if let Rows::Only(present) = &rows {
            values = rows.spread(cx.gather(present, |row| values[row])?, len, f64::NAN)?;
            outside.retain(|row| present.binary_search(row).is_ok());
        }
        Ok((values, outside))
    }

    /// Writes the predictions for a block of rows. Returns a bit for each, which is set if it is
    /// outside the limits.
    #[inline(always)]
    fn fill<S: Simd>(
        &self,
        simd: S,
        features: &[Column],
        limits: &Limits,
        rows: Range<usize>,
        reader: &mut BlockReader,
        out: &mut [f64],
    ) -> u64 {
        let mut sums = [LaneBlock([self.intercept; LANES]); BLOCK / LANES];
        let mut outside = [0; BLOCK / LANES];
        let terms = self.coefficients.chunks(LANES).zip(limits.bounds.chunks(LANES));
        for (columns, (slopes, bounds)) in features.chunks(LANES).zip(terms) {
            let block = reader.read(simd, columns, rows.clone());
            for first in (0..BLOCK / LANES).step_by(RUN) {
                let mut run = [(splat(simd, 0.0), mask64x8::splat(simd, false)); RUN];
                (first..).zip(&mut run).for_each(|(at, (sum, _))| *sum = sums[at].get(simd));
                for ((values, &slope), &[low, high]) in block.iter().zip(slopes).zip(bounds) {
                    for (at, (sum, is_out)) in (first..).zip(&mut run) {
                        let value = LaneBlock(values[at]).get(simd);
                        *sum += value * slope;
                        *is_out |= value.simd_lt(low) | value.simd_gt(high);
                    }
                }
                for (at, (sum, is_out)) in (first..).zip(run) {
                    sums[at].set(sum);
                    outside[at] |= is_out.to_bitmask() as u8;
                }
            }
        }
        for (bits, sum) in outside.iter_mut().zip(&sums) {
            *bits |= sum.get(simd).simd_lt(limits.least).to_bitmask() as u8;
        }
        out.copy_from_slice(&bytemuck::cast_slice(&sums)[..rows.len()]);
        // The bits past the last row belong to padding.
        u64::from_le_bytes(outside) & u64::MAX >> (BLOCK - rows.len())
    }
}
