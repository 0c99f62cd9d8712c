//! Sums, for each point, the weights of the points that precede it in just one of two orders.
//!
//! That sum is the weight before the point in `x`, plus the weight before it in `y`, minus twice
//! the weight before it in both. The simple algorithm sweeps along `x` and keeps the last two terms
//! in a Fenwick tree over `y`. For speed, the tree has eight prefix sums in each node, so at each
//! level an insertion is one vector addition and a query is one load.

use fearless_simd::{dispatch, prelude::*};

use crate::Result;
use crate::linalg::lanes::{LANES, LaneBlock};
use crate::runtime::buffer::{self, prefetch};
use crate::runtime::{CHUNK, Context};

/// This many levels are enough for any `u32` number of points.
const MAX_LEVELS: usize = 11;
/// The sweep prefetches memory this many points in advance.
const AHEAD: usize = 32;

/// `AFTER[lane]` has 1 in the lanes after `lane`, and 0 in the others.
static AFTER: [LaneBlock; LANES] = {
    let (mut ones, mut lane) = ([LaneBlock([0.0; LANES]); LANES], LANES - 1);
    while lane > 0 {
        ones[lane - 1] = ones[lane];
        ones[lane - 1].0[lane] = 1.0;
        lane -= 1;
    }
    ones
};

/// `places` has each point's position in `y`, which is also its index in `weights`. It is in the
/// order of `x`, and so is the result.
pub fn weigh_crossings(cx: &Context, places: &[u32], weights: &[f64]) -> Result<Vec<f64>> {
    let (mut tree, mut before) = (Tree::new(weights)?, 0.0);
    let mut sums = cx.gather(places, |place| weights[place])?;
    for (start, sums) in (0..).step_by(CHUNK).zip(sums.chunks_mut(CHUNK)) {
        cx.poll()?;
        dispatch!(cx.level(), simd => for (x, sum) in (start..).zip(sums) {
            tree.prefetch(places.get(x + AHEAD).map_or(0, |&place| place as usize));
            let weight = std::mem::replace(sum, before + tree.under(places[x] as usize));
            tree.add(simd, places[x] as usize, -2.0 * weight);
            before += weight;
        });
    }
    Ok(sums)
}

struct Tree {
    nodes: Vec<LaneBlock>,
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
        let (mut nodes, mut under) = (buffer::zeroed::<LaneBlock>(len)?, 0.0);
        // A query adds one cell from each level, so the leaves can hold the initial prefix sums.
        for (cell, weight) in bytemuck::cast_slice_mut(&mut nodes)[1..].iter_mut().zip(weights) {
            under += weight;
            *cell = under;
        }
        Ok(Self { nodes, starts, levels })
    }

    /// Prefetches the two lowest levels. The others are small enough to stay in the cache.
    #[inline(always)]
    fn prefetch(&self, place: usize) {
        prefetch(self.nodes.as_ptr().wrapping_add(place / LANES));
        prefetch(self.nodes.as_ptr().wrapping_add(self.starts[1] + place / LANES.pow(2)));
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
            node.set(node.get(simd) + AFTER[place % LANES].get(simd) * weight);
            place /= LANES;
        }
    }
}
