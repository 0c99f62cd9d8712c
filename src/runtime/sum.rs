//! Floating-point sums whose bits depend on neither the instruction set nor the thread count.

use std::borrow::Borrow;
use std::ops::Range;

use fearless_simd::dispatch;

use super::Context;
use crate::Result;

/// The number of terms that are computed before they are added up.
pub const BLOCK: usize = 128;
const LANES: usize = 16;

/// Adds up `SUMS` series over `len` rows. `fill` writes their terms for a block of rows.
#[inline(always)]
pub fn sums<const SUMS: usize>(
    cx: &Context,
    len: usize,
    fill: impl Fn(Range<usize>, [&mut [f64]; SUMS]) + Sync,
) -> Result<[f64; SUMS]> {
    let summarise = |rows: Range<usize>| {
        dispatch!(cx.level(), _ => {
            let mut terms = [[0.0; BLOCK]; SUMS];
            let mut totals = [[0.0; LANES]; SUMS];
            for start in rows.clone().step_by(BLOCK) {
                let len = BLOCK.min(rows.end - start);
                fill(start..start + len, terms.each_mut().map(|terms| &mut terms[..len]));
                for (totals, terms) in totals.iter_mut().zip(&mut terms) {
                    terms[len..].fill(0.0);
                    for terms in terms.as_chunks::<LANES>().0 {
                        *totals = std::array::from_fn(|lane| totals[lane] + terms[lane]);
                    }
                }
            }
            totals.map(|totals| totals.iter().sum())
        })
    };
    cx.reduce(0..len, &summarise, &|first: [f64; SUMS], second| {
        std::array::from_fn(|sum| first[sum] + second[sum])
    })
}

/// Adds the values one after another.
pub fn mean(values: impl IntoIterator<Item: Borrow<f64>, IntoIter: ExactSizeIterator>) -> f64 {
    let values = values.into_iter();
    let count = values.len() as f64;
    values.map(|value| *value.borrow()).sum::<f64>() / count
}
