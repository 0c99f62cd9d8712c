//! A plane's value at each of the caller's rows, which are read where they lie.

use std::sync::atomic::{AtomicBool, Ordering};

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::{Design, Plane};
use crate::Result;
use crate::linalg::lanes::{LANES, splat};
use crate::linalg::transposed_square;
use crate::order::{Column, Kind, NanPolicy, Rows, check_lengths};
use crate::runtime::Context;

const BLOCK: usize = 128;
/// The columns that share one pass over the sums.
const GROUP: usize = 4;

impl Plane {
    /// NaN for a row that is omitted.
    pub fn predict(
        &self,
        cx: &Context,
        features: &[Column],
        policy: NanPolicy,
    ) -> Result<Vec<f64>> {
        check_lengths(features, features[0].len())?;
        let is_doubtful = AtomicBool::new(false);
        let values = cx.build(features[0].len(), |rows, out| {
            dispatch!(cx.level(), simd => {
                let done = self.by_rows(simd, features, rows.start, out);
                self.by_columns(features, rows.start + done, &mut out[done..]);
                if out.iter().map(|value| u64::from(!value.is_finite())).sum::<u64>() > 0 {
                    is_doubtful.store(true, Ordering::Relaxed);
                }
            })
        })?;
        // Whatever is missing or infinite shows in the values, so most calls need no search for it.
        if !is_doubtful.into_inner() && features.iter().all(|column| column.masked.is_none()) {
            return Ok(values);
        }
        let rows = Design::new(cx, features, policy)?.rows;
        let Rows::Only(present) = &rows else { return Ok(values) };
        rows.spread(cx.gather(present, |row| values[row])?, values.len(), f64::NAN)
    }

    /// For floats that are stored row by row. It gives how many of `out` it could write.
    #[inline(always)]
    fn by_rows<S: Simd>(
        &self,
        simd: S,
        features: &[Column],
        start: usize,
        out: &mut [f64],
    ) -> usize {
        let are_floats = features.iter().all(|column| column.kind() == Kind::Float);
        let Some((words, stride)) = Column::side_by_side(features, start).filter(|_| are_floats)
        else {
            return 0;
        };
        let (values, width) = (bytemuck::cast_slice(words), features.len().next_multiple_of(LANES));
        // Whole vectors are read, and must end within the array.
        let rows = out.len().min((words.len() + stride).saturating_sub(width) / stride);
        for (block, out) in out[..rows].as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
            let mut sum: f64x8<S> = splat(simd, self.intercept);
            for (at, coefficients) in self.coefficients.chunks(LANES).enumerate() {
                let square = transposed_square(simd, values, LANES * (block * stride + at), stride);
                for (lane, variable) in square.into_iter().enumerate() {
                    if let Some(&coefficient) = coefficients.get(lane) {
                        sum += variable * coefficient;
                    }
                }
            }
            sum.store_slice(out);
        }
        rows - rows % LANES
    }

    #[inline(always)]
    fn by_columns(&self, features: &[Column], start: usize, out: &mut [f64]) {
        let mut spares = [[0.0; BLOCK]; GROUP];
        for (start, out) in (start..).step_by(BLOCK).zip(out.chunks_mut(BLOCK)) {
            out.fill(self.intercept);
            let (groups, singles) = features.as_chunks::<GROUP>();
            let (grouped, rest) = self.coefficients.as_chunks::<GROUP>();
            for (columns, slopes) in groups.iter().zip(grouped) {
                add_terms(columns, slopes, start, &mut spares, out);
            }
            for (column, &slope) in singles.iter().zip(rest) {
                add_terms(std::array::from_ref(column), &[slope], start, &mut spares, out);
            }
        }
    }
}

#[inline(always)]
fn add_terms<const N: usize>(
    columns: &[Column; N],
    slopes: &[f64; N],
    start: usize,
    spares: &mut [[f64; BLOCK]],
    out: &mut [f64],
) {
    let mut values: [&[f64]; N] = [&[]; N];
    for ((values, column), spare) in values.iter_mut().zip(columns).zip(spares) {
        *values = &column.values(start, &mut spare[..out.len()])[..out.len()];
    }
    for (row, sum) in out.iter_mut().enumerate() {
        *sum = (0..N).fold(*sum, |sum, at| sum + values[at][row] * slopes[at]);
    }
}
