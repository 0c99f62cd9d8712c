//! Copies of a row, in a table with more features than distinct rows.
//!
//! Such features can fit any row, so a row is judged by a fit without it. A copy would stay in
//! that fit, and vouch for it.

use super::crowded::is_crowded;
use crate::Result;
use crate::order::{Column, Kind, argsort};
use crate::regression::design::Design;
use crate::regression::digest::sample_digests;
use crate::regression::tiles::Tiles;
use crate::runtime::{Context, buffer};

/// A row of the caller's, and the row that stands for it.
type Copied = (usize, usize);

/// The design with one row for each set of copies, which weighs as much as they all did.
pub fn merge_copies<'a>(
    cx: &Context,
    design: &Design<'a>,
) -> Result<Option<(Design<'a>, Vec<Copied>)>> {
    if !is_crowded(design) {
        return Ok(None);
    }
    let digests = sample_digests(cx, design, 0)?;
    let sorted = argsort(cx, &Column::strided(Kind::Unsigned, digests.into(), 1))?;
    if !(2..design.samples().min(design.variables())).contains(&sorted.runs().count()) {
        return Ok(None);
    }
    let (mut weights, mut copies) = (buffer::zeroed(design.samples())?, Vec::new());
    for run in sorted.runs() {
        let (first, samples) = (run[0] as usize, run.iter().map(|&sample| sample as usize));
        weights[first] = samples.clone().map(|sample| design.weight(sample)).sum();
        let rows = samples.map(|sample| (design.rows.row(sample), design.rows.row(first)));
        buffer::extend(&mut copies, rows)?;
    }
    Ok(Some((design.reweighted(cx, weights)?, copies)))
}
