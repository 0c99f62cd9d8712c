//! Each row's weighted concordance in linear time, when both columns have few distinct values.

use fearless_simd::dispatch;

use crate::Result;
use crate::metrics::contingency::DenseRanks;
use crate::runtime::{Context, buffer};

const BLOCK: usize = 64;

/// Returns each row's concordance with all other rows.
pub fn with_all(
    cx: &Context,
    dense: &DenseRanks,
    weight: impl Fn(usize) -> f64,
) -> Result<Vec<f64>> {
    let (mut table, mut cells) = (dense.empty_table(), vec![0.0; dense.cells()]);
    (0..dense.x.len()).for_each(|row| cells[dense.cell(row)] += weight(row));
    table.add_cells(&cells);
    table.concordances(&mut cells);
    cx.build(dense.x.len(), |rows, sums| {
        sums.iter_mut().zip(rows).for_each(|(sum, row)| *sum = cells[dense.cell(row)]);
    })
}

/// Returns each row's concordance with later rows. The contingency table covers the later blocks,
/// and the rows within a block are compared directly.
pub fn with_later(cx: &Context, dense: &DenseRanks, weights: &[f64]) -> Result<Vec<f64>> {
    let (mut table, mut cells) = (dense.empty_table(), vec![0.0; dense.cells()]);
    let mut sums = buffer::zeroed(weights.len())?;
    for (block, sums) in sums.chunks_mut(BLOCK).enumerate().rev() {
        cx.poll()?;
        let rows = block * BLOCK..block * BLOCK + sums.len();
        dispatch!(cx.level(), _ => {
            table.concordances(&mut cells);
            let [mut x, mut y, mut within] = [[0.0; BLOCK]; 3];
            for (at, row) in rows.clone().enumerate() {
                (x[at], y[at]) = (f64::from(dense.x[row]), f64::from(dense.y[row]));
            }
            for (at, row) in rows.clone().enumerate() {
                let own = weights[row];
                for earlier in 0..BLOCK {
                    let product: f64 = (x[earlier] - x[at]) * (y[earlier] - y[at]);
                    let weight = if earlier < at { own } else { 0.0 };
                    within[earlier] += weight * product.clamp(-1.0, 1.0);
                }
                table.add(dense.x[row].into(), dense.y[row].into(), own);
            }
            for ((sum, within), row) in sums.iter_mut().zip(within).zip(rows) {
                *sum = cells[dense.cell(row)] + within;
            }
        });
    }
    Ok(sums)
}
