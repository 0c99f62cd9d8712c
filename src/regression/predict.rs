//! Predicts from the caller's columns, without copying the table.
//!
//! The simple algorithm adds each row's terms to the intercept, in the order of the features. This
//! keeps that order, and so the same bits, but adds eight features of eight rows at a time.
//! Row-major floats are transposed in registers, since strided reads take over twice as long.

use std::sync::atomic::{AtomicBool, Ordering};

use fearless_simd::{dispatch, prelude::*};

use super::{Design, Plane};
use crate::Result;
use crate::linalg::lanes::{LANES, LaneBlock};
use crate::linalg::transposed_square;
use crate::order::{Column, Kind, NanPolicy, Rows, check_lengths};
use crate::runtime::Context;

const BLOCK: usize = 128;
/// Room to copy a block of the columns that cannot be read in place.
type Spares = [[f64; BLOCK]; LANES];

impl Plane {
    /// Eq. 1 of Li and Zhou. A row that is omitted for a missing value gets NaN.
    pub fn predict(
        &self,
        cx: &Context,
        features: &[Column],
        policy: NanPolicy,
    ) -> Result<Vec<f64>> {
        check_lengths(features, features[0].len())?;
        let any_nonfinite = AtomicBool::new(false);
        let values = cx.build(features[0].len(), |rows, out| {
            dispatch!(cx.level(), simd => {
                let mut spares = [[0.0; BLOCK]; LANES];
                for (start, out) in rows.step_by(BLOCK).zip(out.chunks_mut(BLOCK)) {
                    self.fill(simd, features, start, &mut spares, out);
                }
                if out.iter().map(|value| u64::from(!value.is_finite())).sum::<u64>() > 0 {
                    any_nonfinite.store(true, Ordering::Relaxed);
                }
            })
        })?;
        // A NaN or an infinity would show in the predictions, so finite ones need no search for it.
        if !any_nonfinite.into_inner() && features.iter().all(|column| column.masked.is_none()) {
            return Ok(values);
        }
        let rows = Design::new(cx, features, policy)?.rows;
        let Rows::Only(present) = &rows else { return Ok(values) };
        rows.spread(cx.gather(present, |row| values[row])?, values.len(), f64::NAN)
    }

    /// Writes the predictions for up to `BLOCK` rows from `start` on.
    #[inline(always)]
    fn fill<S: Simd>(
        &self,
        simd: S,
        features: &[Column],
        start: usize,
        spares: &mut Spares,
        out: &mut [f64],
    ) {
        let (len, padded) = (out.len(), out.len().next_multiple_of(LANES));
        let sums = &mut [LaneBlock([self.intercept; LANES]); BLOCK / LANES][..padded / LANES];
        for (columns, slopes) in features.chunks(LANES).zip(self.coefficients.chunks(LANES)) {
            if columns.iter().all(|column| column.kind() == Kind::Float)
                && let Some((words, stride)) = Column::side_by_side(columns, start)
                // Whole vectors are read, and must end within the array.
                && words.len() >= (padded - 1) * stride + LANES
            {
                let values = bytemuck::cast_slice(words);
                for (at, sum) in sums.iter_mut().enumerate() {
                    let square = transposed_square(simd, values, at * LANES * stride, stride);
                    add_terms(simd, sum, slopes, |feature| *square[feature]);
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
                    add_terms(simd, sum, slopes, |feature| values[feature][at]);
                }
            }
        }
        out.copy_from_slice(&bytemuck::cast_slice(sums)[..len]);
    }
}

#[inline(always)]
fn add_terms<S: Simd>(
    simd: S,
    sum: &mut LaneBlock,
    slopes: &[f64],
    values: impl Fn(usize) -> [f64; LANES],
) {
    let mut total = sum.get(simd);
    // A loop of fixed length unrolls, which keeps the values in registers.
    for feature in 0..LANES {
        if let Some(&slope) = slopes.get(feature) {
            total += LaneBlock(values(feature)).get(simd) * slope;
        }
    }
    sum.set(total);
}
