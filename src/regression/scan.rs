//! Passes over all tiles. Work splits at the same places whatever the thread count.

use std::ops::Range;

use super::tiles::{TILE, Tiles};
use crate::Result;
use crate::linalg::Matrix;
use crate::runtime::{Context, buffer};

/// This many values fit in cache. A task, with its own tile and summary, takes about half as many.
const TASK_VALUES: usize = 1 << 16;

/// How the work on a sample, and the size of a summary, grow with the count of variables.
#[derive(Clone, Copy)]
pub enum Cost {
    Linear,
    Square,
}

/// Calls `visit` with a summary, a tile's range of samples, the tile and its part of `out`, and
/// merges the summaries. A visit may overwrite the tile, which has one spare row.
pub fn scan<Item: Send, Summary: Send>(
    cx: &Context,
    tiles: &dyn Tiles,
    cost: Cost,
    out: &mut [Item],
    start: impl Fn() -> Result<Summary> + Sync,
    visit: impl Fn(&mut Summary, Range<usize>, &mut Matrix, &mut [Item]) -> Result<()> + Sync,
    merge: impl Fn(Summary, Summary) -> Result<Summary> + Sync,
) -> Result<Summary> {
    let variables = tiles.variables();
    let (tile_len, least) = match cost {
        // With many variables, a shorter tile stays in cache.
        Cost::Linear => ((TASK_VALUES / variables).next_power_of_two().clamp(TILE / 4, TILE), 0),
        // Merging two factors costs as much as absorbing a sample for each variable.
        Cost::Square => (TILE, 4 * variables),
    };
    let task = |first: usize, out: &mut [Item]| {
        let mut summary = start()?;
        let mut tile = Matrix::zeros(variables + 1, tile_len.min(out.len()))?;
        for (first, out) in (first..).step_by(tile_len).zip(out.chunks_mut(tile_len)) {
            cx.poll()?;
            tile.set_columns(out.len());
            tiles.load(cx, first, &mut tile);
            visit(&mut summary, first..first + out.len(), &mut tile, out)?;
        }
        Ok(summary)
    };
    let longest = (TASK_VALUES / 2 / variables).max(least).max(2 * TILE);
    split(cx, 0, out, longest, &task, &merge)
}

/// A [`scan`] that only builds a summary.
pub fn reduce<Summary: Send>(
    cx: &Context,
    tiles: &dyn Tiles,
    cost: Cost,
    start: impl Fn() -> Result<Summary> + Sync,
    visit: impl Fn(&mut Summary, Range<usize>, &mut Matrix) -> Result<()> + Sync,
    merge: impl Fn(Summary, Summary) -> Result<Summary> + Sync,
) -> Result<Summary> {
    let nothing = &mut vec![(); tiles.samples()];
    let visit = |summary: &mut _, rows, tile: &mut _, _: &mut [()]| visit(summary, rows, tile);
    scan(cx, tiles, cost, nothing, start, visit, merge)
}

/// A [`scan`] that only writes an item for each sample.
pub fn map<Item: Send + bytemuck::Zeroable>(
    cx: &Context,
    tiles: &dyn Tiles,
    visit: impl Fn(&mut Matrix, &mut [Item]) + Sync,
) -> Result<Vec<Item>> {
    let mut out = buffer::zeroed(tiles.samples())?;
    let visit = |(): &mut (), _, tile: &mut Matrix, out: &mut [Item]| {
        visit(tile, out);
        Ok(())
    };
    scan(cx, tiles, Cost::Linear, &mut out, || Ok(()), visit, |(), ()| Ok(()))?;
    Ok(out)
}

fn split<Item: Send, Summary: Send>(
    cx: &Context,
    first: usize,
    out: &mut [Item],
    longest: usize,
    task: &(impl Fn(usize, &mut [Item]) -> Result<Summary> + Sync),
    merge: &(impl Fn(Summary, Summary) -> Result<Summary> + Sync),
) -> Result<Summary> {
    if out.len() <= longest {
        return task(first, out);
    }
    let middle = (out.len() / 2).next_multiple_of(TILE);
    let (earlier, later) = out.split_at_mut(middle);
    let (earlier, later) = cx.join(
        TASK_VALUES,
        || split(cx, first, earlier, longest, task, merge),
        || split(cx, first + middle, later, longest, task, merge),
    )?;
    merge(earlier, later)
}
