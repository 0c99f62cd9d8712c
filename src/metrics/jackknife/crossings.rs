//! For each query, the weight of the sites that are before it in one order and not in the other.
//!
//! That is the weight before it in `x`, plus that before it in `y`, less twice that before it in
//! both. A sweep in `x` keeps the last two terms in a tree of running totals over `y`, eight to a
//! node: adding a site is one vector step a level, and a query is one load a level. Sites join the
//! tree a batch at a time, and are compared with directly until then, since a branch between sites
//! and queries could not be predicted.

use fearless_simd::{dispatch, prelude::*};

use crate::Result;
use crate::linalg::lanes::{Block, LANES, splat, total};
use crate::runtime::{CHUNK, Context, buffer};

const VECTORS: usize = 2;
const BATCH: usize = VECTORS * LANES;
/// Enough for any count of rows.
const MAX_LEVELS: usize = 11;

/// For each count up to a batch, a 1 in that many lanes.
static FIRST: [[Block; VECTORS]; BATCH + 1] = {
    let (mut ones, mut count) = ([[Block([0.0; LANES]); VECTORS]; BATCH + 1], 0);
    while count < BATCH {
        ones[count + 1] = ones[count];
        ones[count + 1][count / LANES].0[count % LANES] = 1.0;
        count += 1;
    }
    ones
};

/// `sites` has each site's place in `y`, in the order of `x`; `weights` are in the order of `y`.
///
/// `rows` has the entry of `sums` that each query adds to. `query` gives them in the order of `x`:
/// how many sites are before it in `x`, how many in `y`, and its place in `rows`.
#[inline(always)]
pub fn weigh_crossings(
    cx: &Context,
    (sites, weights): (&[u32], &[f64]),
    query: impl Fn(usize) -> (u32, u32, u32),
    (rows, sums): (&[u32], &mut [f64]),
) -> Result<()> {
    let (mut tree, mut found) = (Tree::new(weights)?, buffer::zeroed(rows.len())?);
    dispatch!(cx.level(), simd => sweep(simd, cx, &mut tree, (sites, weights), query, &mut found))?;
    // In a loop of their own, these scattered writes do not hold up the sweep.
    rows.iter().zip(found).for_each(|(&row, found)| sums[row as usize] += found);
    Ok(())
}

#[inline(always)]
fn sweep<S: Simd>(
    simd: S,
    cx: &Context,
    tree: &mut Tree,
    (sites, weights): (&[u32], &[f64]),
    query: impl Fn(usize) -> (u32, u32, u32),
    sums: &mut [f64],
) -> Result<()> {
    let (mut before, mut answered) = (0.0, 0);
    for start in (0..=sites.len()).step_by(BATCH) {
        if start % CHUNK == 0 {
            cx.poll()?;
        }
        let batch = &sites[start..sites.len().min(start + BATCH)];
        let (mut places, mut waiting) = ([Block::default(); VECTORS], [Block::default(); VECTORS]);
        for (lane, &place) in batch.iter().enumerate() {
            places[lane / LANES].0[lane % LANES] = place.into();
            waiting[lane / LANES].0[lane % LANES] = weights[place as usize];
        }
        while answered < sums.len()
            && let (x, y, entry) = query(answered)
            && x as usize - start < BATCH
        {
            answered += 1;
            let mut signed = splat(simd, 0.0);
            for (vector, passed) in FIRST[x as usize - start].iter().enumerate() {
                let weights = waiting[vector].get(simd) * passed.get(simd);
                signed += places[vector].get(simd).simd_lt(f64::from(y)).select(-weights, weights);
            }
            sums[entry as usize] = before + total(signed) + tree.under(y as usize);
        }
        for (lane, &place) in batch.iter().enumerate() {
            let weight = waiting[lane / LANES].0[lane % LANES];
            tree.add(simd, place as usize, -2.0 * weight);
            before += weight;
        }
    }
    Ok(())
}

struct Tree {
    nodes: Vec<Block>,
    /// Where each level starts, from the leaves up.
    starts: [usize; MAX_LEVELS],
    levels: usize,
}

impl Tree {
    fn new(weights: &[f64]) -> Result<Self> {
        let (mut starts, mut levels, mut len) = ([0; MAX_LEVELS], 0, 0);
        let mut width = weights.len() + 1;
        while width > 1 || levels == 0 {
            width = width.div_ceil(LANES);
            starts[levels] = len;
            (levels, len) = (levels + 1, len + width);
        }
        let (mut nodes, mut under) = (buffer::zeroed(len)?, 0.0);
        // A query adds up a cell of each level, so the leaves alone can hold the first totals.
        for (cell, weight) in bytemuck::cast_slice_mut(&mut nodes)[1..].iter_mut().zip(weights) {
            under += weight;
            *cell = under;
        }
        Ok(Self { nodes, starts, levels })
    }

    #[inline(always)]
    fn under(&self, mut place: usize) -> f64 {
        let (cells, mut sum): (&[f64], _) = (bytemuck::cast_slice(&self.nodes), 0.0);
        for start in &self.starts[..self.levels] {
            sum += cells[start * LANES + place];
            place /= LANES;
        }
        sum
    }

    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, mut place: usize, weight: f64) {
        for start in &self.starts[..self.levels] {
            let node = &mut self.nodes[start + place / LANES];
            let later = splat(simd, 1.0) - FIRST[place % LANES + 1][0].get(simd);
            node.set(node.get(simd) + later * weight);
            place /= LANES;
        }
    }
}
