//! Given weighted points (sites) and query points, sums for each query the weights of the sites
//! that precede it in exactly one of the orders `x` and `y`.
//!
//! That sum is the weight before the query in `x`, plus the weight before it in `y`, minus twice
//! the weight before it in both. The simple algorithm sweeps along `x` and keeps the last two terms
//! in a Fenwick tree over `y`. We depart from it in two ways for speed:
//! - The tree has eight prefix sums in each node, so at each level an insertion is one vector
//!   addition and a query is one load.
//! - Sites enter the tree in batches, and until then queries are compared with them directly. This
//!   avoids an unpredictable branch between sites and queries.

use fearless_simd::prelude::*;

use crate::Result;
use crate::linalg::lanes::{LANES, LaneBlock, splat, total};
use crate::runtime::buffer::prefetch;
use crate::runtime::{CHUNK, Context};

const VECTORS: usize = 2;
const BATCH: usize = VECTORS * LANES;
/// This many levels are enough for any `u32` number of sites.
const MAX_LEVELS: usize = 11;
/// With more sites than this, the sweep prefetches memory `AHEAD` points in advance.
const CACHED_SITES: usize = 1 << 14;
const AHEAD: usize = 3 * BATCH;

/// `FIRST[count]` has 1 in its first `count` lanes, and 0 in the others.
static FIRST: [[LaneBlock; VECTORS]; BATCH + 1] = {
    let (mut ones, mut count) = ([[LaneBlock([0.0; LANES]); VECTORS]; BATCH + 1], 0);
    while count < BATCH {
        ones[count + 1] = ones[count];
        ones[count + 1][count / LANES].0[count % LANES] = 1.0;
        count += 1;
    }
    ones
};

/// The sites and the queries, each listed in the order of `x`.
pub struct SweepInput<'a, X> {
    /// Each site's position in `y`, which is also its index in `weights`.
    pub sites: &'a [u32],
    pub weights: &'a [f64],
    /// For each query, how many sites precede it in `x` and in `y`, and the index of its answer.
    pub before_in_x: X,
    pub before_in_y: &'a [u32],
    pub places: &'a [u32],
}

/// Returns the length of scratch space that the tree needs for this many sites.
pub fn tree_len(sites: usize) -> usize {
    sites / (LANES - 1) + MAX_LEVELS
}

#[inline(always)]
pub fn weigh_crossings<S: Simd>(
    simd: S,
    cx: &Context,
    points: SweepInput<impl Fn(usize) -> u32>,
    scratch: &mut [LaneBlock],
    answers: &mut [f64],
) -> Result<()> {
    let mut tree = Tree::new(points.weights, scratch);
    let SweepInput { sites, weights, before_in_x, before_in_y, places: slots } = points;
    let is_large = sites.len() > CACHED_SITES;
    let (mut before, mut answered) = (0.0, 0);
    for start in (0..=sites.len()).step_by(BATCH) {
        if start % CHUNK == 0 {
            cx.poll()?;
        }
        let batch = &sites[start..sites.len().min(start + BATCH)];
        let (mut places, mut waiting) =
            ([LaneBlock::default(); VECTORS], [LaneBlock::default(); VECTORS]);
        for (lane, &place) in batch.iter().enumerate() {
            places[lane / LANES].0[lane % LANES] = place.into();
            waiting[lane / LANES].0[lane % LANES] = weights[place as usize];
        }
        if is_large {
            for &place in sites.iter().skip(start + AHEAD).take(BATCH) {
                prefetch(weights.as_ptr().wrapping_add(place as usize));
                tree.prefetch(place as usize);
            }
        }
        while answered < slots.len()
            && let x = before_in_x(answered)
            && x as usize - start < BATCH
        {
            let (y, slot) = (before_in_y[answered], slots[answered]);
            if is_large && answered + AHEAD < slots.len() {
                prefetch(answers.as_ptr().wrapping_add(slots[answered + AHEAD] as usize));
                tree.prefetch(before_in_y[answered + AHEAD] as usize);
            }
            answered += 1;
            let mut signed = splat(simd, 0.0);
            for (vector, passed) in FIRST[x as usize - start].iter().enumerate() {
                let weights = waiting[vector].get(simd) * passed.get(simd);
                signed += places[vector].get(simd).simd_lt(f64::from(y)).select(-weights, weights);
            }
            answers[slot as usize] = before + total(signed) + tree.under(y as usize);
        }
        for (lane, &place) in batch.iter().enumerate() {
            let weight = waiting[lane / LANES].0[lane % LANES];
            tree.add(simd, place as usize, -2.0 * weight);
            before += weight;
        }
    }
    Ok(())
}

struct Tree<'a> {
    nodes: &'a mut [LaneBlock],
    /// Where each level starts, from the leaves up.
    starts: [usize; MAX_LEVELS],
    levels: usize,
}

impl<'a> Tree<'a> {
    fn new(weights: &[f64], scratch: &'a mut [LaneBlock]) -> Self {
        let (mut starts, mut levels, mut len) = ([0; MAX_LEVELS], 0, 0);
        let mut width = weights.len() + 1;
        while width > 1 || levels == 0 {
            width = width.div_ceil(LANES);
            starts[levels] = len;
            (levels, len) = (levels + 1, len + width);
        }
        let (nodes, mut under) = (&mut scratch[..len], 0.0);
        nodes[weights.len() / LANES..].fill(LaneBlock::default());
        nodes[0].0[0] = 0.0;
        // A query adds one cell from each level, so the leaves can hold the initial prefix sums.
        for (cell, weight) in bytemuck::cast_slice_mut(nodes)[1..].iter_mut().zip(weights) {
            under += weight;
            *cell = under;
        }
        Self { nodes, starts, levels }
    }

    /// Prefetches the two lowest levels. The others are small enough to stay in the cache.
    #[inline(always)]
    fn prefetch(&self, place: usize) {
        prefetch(self.nodes.as_ptr().wrapping_add(place / LANES));
        prefetch(self.nodes.as_ptr().wrapping_add(self.starts[1] + place / LANES.pow(2)));
    }

    #[inline(always)]
    fn under(&self, mut place: usize) -> f64 {
        let (cells, mut sum): (&[f64], _) = (bytemuck::cast_slice(self.nodes), 0.0);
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
