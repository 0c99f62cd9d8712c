//! Predicts from the caller's columns, without copying the table.
//!
//! The simple algorithm adds each row's terms to the intercept, in the order of the features. This
//! keeps that order, and so the same bits, but adds eight features of eight rows at a time.
//! Row-major floats are transposed in registers, since strided reads take over twice as long.

use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};

use fearless_simd::{dispatch, mask64x8, prelude::*};

use super::{Design, Plane};
use crate::Result;
use crate::linalg::lanes::{LANES, LaneBlock};
use crate::linalg::transposed_square;
use crate::order::{Column, Kind, NanPolicy, Rows, check_lengths};
use crate::runtime::{Context, buffer};

const BLOCK: usize = 128;
/// Room to copy a block of the columns that cannot be read in place.
type Spares = [[f64; BLOCK]; LANES];

/// A row is outside if a feature is beyond its bounds, or its prediction is under `least`.
pub struct Limits {
    pub bounds: Vec<[f64; 2]>,
    pub least: f64,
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
        let any_nonfinite = AtomicBool::new(false);
        let marks = buffer::collect((0..len.div_ceil(LANES)).map(|_| AtomicU8::new(0)))?;
        let mut values = cx.build(len, |rows, out| {
            dispatch!(cx.level(), simd => {
                let mut spares = [[0.0; BLOCK]; LANES];
                for (start, out) in rows.step_by(BLOCK).zip(out.chunks_mut(BLOCK)) {
                    let outside = self.fill(simd, features, limits, start, &mut spares, out);
                    let own = marks[start / LANES..].iter().zip(&outside[..out.len().div_ceil(LANES)]);
                    own.for_each(|(mark, &bits)| mark.store(bits, Ordering::Relaxed));
                }
                if out.iter().map(|value| u64::from(!value.is_finite())).sum::<u64>() > 0 {
                    any_nonfinite.store(true, Ordering::Relaxed);
                }
            })
        })?;
        let mut outside = marked_rows(marks, len)?;
        // A NaN or an infinity would show in the predictions, so finite ones need no search for it.
        if !any_nonfinite.into_inner() && features.iter().all(|column| column.masked.is_none()) {
            return Ok((values, outside));
        }
        let rows = Design::new(cx, features, policy)?.rows;
        if let Rows::Only(present) = &rows {
            values = rows.spread(cx.gather(present, |row| values[row])?, len, f64::NAN)?;
            outside.retain(|row| present.binary_search(row).is_ok());
        }
        Ok((values, outside))
    }

    /// Writes the predictions for up to `BLOCK` rows from `start` on. Returns a bit for each, which
    /// is set if it is outside the limits.
    #[inline(always)]
    fn fill<S: Simd>(
        &self,
        simd: S,
        features: &[Column],
        limits: &Limits,
        start: usize,
        spares: &mut Spares,
        out: &mut [f64],
    ) -> [u8; BLOCK / LANES] {
        let (len, padded) = (out.len(), out.len().next_multiple_of(LANES));
        let sums = &mut [LaneBlock([self.intercept; LANES]); BLOCK / LANES][..padded / LANES];
        let mut outside = [0; BLOCK / LANES];
        let terms = self.coefficients.chunks(LANES).zip(limits.bounds.chunks(LANES));
        for (columns, (slopes, bounds)) in features.chunks(LANES).zip(terms) {
            if columns.iter().all(|column| column.kind() == Kind::Float)
                && let Some((words, stride)) = Column::side_by_side(columns, start)
                // Whole vectors are read, and must end within the array.
                && words.len() >= (padded - 1) * stride + LANES
            {
                let values = bytemuck::cast_slice(words);
                for (at, sum) in sums.iter_mut().enumerate() {
                    let square = transposed_square(simd, values, at * LANES * stride, stride);
                    outside[at] |= add_terms(simd, sum, slopes, bounds, |feature| *square[feature]);
                }
            } else {
                let mut values: [&[[f64; LANES]]; LANES] = [&[]; LANES];
                for ((values, column), spare) in values.iter_mut().zip(columns).zip(&mut *spares) {
                    *values = if len == padded {
                        column.values(start, &mut spare[..len]).as_chunks().0
                    } else {
                        column.read_values(start, &mut spare[..len]);
                        spare.as_chunks().0
                    };
                }
                for (at, sum) in sums.iter_mut().enumerate() {
                    outside[at] |=
                        add_terms(simd, sum, slopes, bounds, |feature| values[feature][at]);
                }
            }
        }
        for (bits, sum) in outside.iter_mut().zip(&*sums) {
            *bits |= sum.get(simd).simd_lt(limits.least).to_bitmask() as u8;
        }
        out.copy_from_slice(&bytemuck::cast_slice(sums)[..len]);
        outside
    }
}

/// Returns a bit for each row, which is set if one of these features is beyond its bounds.
#[inline(always)]
fn add_terms<S: Simd>(
    simd: S,
    sum: &mut LaneBlock,
    slopes: &[f64],
    bounds: &[[f64; 2]],
    values: impl Fn(usize) -> [f64; LANES],
) -> u8 {
    let (mut total, mut outside) = (sum.get(simd), mask64x8::splat(simd, false));
    // A loop of fixed length unrolls, which keeps the values in registers.
    for feature in 0..LANES {
        if let (Some(&slope), Some(&[low, high])) = (slopes.get(feature), bounds.get(feature)) {
            let value = LaneBlock(values(feature)).get(simd);
            total += value * slope;
            outside |= value.simd_lt(low) | value.simd_gt(high);
        }
    }
    sum.set(total);
    outside.to_bitmask() as u8
}

/// Lists the set bits below `len`. The bits past that belong to padding.
fn marked_rows(marks: Vec<AtomicU8>, len: usize) -> Result<Vec<u32>> {
    let mut rows = Vec::new();
    for (first, mark) in (0..).step_by(LANES).zip(marks) {
        let mut bits = mark.into_inner();
        while bits != 0 && first + bits.trailing_zeros() < len as u32 {
            buffer::push(&mut rows, first + bits.trailing_zeros())?;
            bits &= bits - 1;
        }
    }
    Ok(rows)
}
