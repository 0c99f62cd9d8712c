//! Merges duplicate rows in a table with more features than distinct rows.
//!
//! Such a table can fit any row, so an outlier shows only in its leave-one-out residual. A
//! duplicate would stay in that fit and mask it.

use super::high_dimensional::is_high_dimensional;
use crate::Result;
use crate::order::{Column, Kind, argsort};
use crate::regression::design::Design;
use crate::regression::digest::sample_digests;
use crate::regression::tiles::Tiles;
use crate::runtime::{Context, buffer};

/// One of the caller's rows, and the row into which it was merged.
type Duplicate = (usize, usize);

/// Returns the design with one row for each set of duplicates, which takes their total weight.
pub fn merge_duplicates<'a>(
    cx: &Context,
    design: &Design<'a>,
) -> Result<Option<(Design<'a>, Vec<Duplicate>)>> {
    if !is_high_dimensional(design) {
        return Ok(None);
    }
    let digests = sample_digests(cx, design, 0)?;
    let sorted = argsort(cx, &Column::strided(Kind::Unsigned, digests.into(), 1))?;
    if !(2..design.samples().min(design.variables())).contains(&sorted.runs().count()) {
        return Ok(None);
    }
    let (mut weights, mut duplicates) = (buffer::zeroed(design.samples())?, Vec::new());
    for run in sorted.runs() {
        let (first, samples) = (run[0] as usize, run.iter().map(|&sample| sample as usize));
        weights[first] = samples.clone().map(|sample| design.weight(sample)).sum();
        let rows = samples.map(|sample| (design.rows.row(sample), design.rows.row(first)));
        buffer::extend(&mut duplicates, rows)?;
    }
    Ok(Some((design.reweighted(cx, weights)?, duplicates)))
}
