//! For each value of a permutation, the weight of the values that it is inverted with.
//!
//! A sweep keeps the weights seen so far in a tree of running totals, eight to a node. Adding a
//! weight is one vector step a level, and the total under a value is one load a level.

use fearless_simd::{dispatch, prelude::*};

use crate::Result;
use crate::linalg::lanes::{Block, LANES};
use crate::runtime::{Context, buffer};

/// A 1 in each lane after the given one.
static AFTER: [Block; LANES] = {
    let (mut steps, mut cell) = ([Block([0.0; LANES]); LANES], 0);
    while cell < LANES * LANES {
        steps[cell / LANES].0[cell % LANES] = (cell % LANES > cell / LANES) as u8 as f64;
        cell += 1;
    }
    steps
};
/// Enough for any count of rows.
const MAX_LEVELS: usize = 11;
/// Values between two looks at whether the call was cancelled.
const STRETCH: usize = 1 << 20;

/// `weight` gives each value's weight, and `credit` is called with each value and its result.
#[inline(always)]
pub fn weigh_crossings(
    cx: &Context,
    values: &[u32],
    weight: impl Fn(usize) -> f64,
    mut credit: impl FnMut(usize, f64),
) -> Result<()> {
    let (mut starts, mut levels, mut nodes, mut width) = ([0; MAX_LEVELS], 0, 0, values.len());
    while width > 1 {
        width = width.div_ceil(LANES);
        starts[levels] = nodes;
        (levels, nodes) = (levels + 1, nodes + width);
    }
    let (starts, mut tree) = (&starts[..levels], buffer::zeroed::<Block>(nodes)?);
    let mut slots = buffer::collect((0..values.len()).map(&weight))?;
    let mut before = 0.0;
    for values in values.chunks(STRETCH) {
        cx.poll()?;
        dispatch!(cx.level(), simd => before = sweep(simd, values, &mut slots, &mut tree, starts, before));
    }
    let mut smaller = 0.0;
    for (value, slot) in slots.into_iter().enumerate() {
        credit(value, slot + smaller);
        smaller += weight(value);
    }
    Ok(())
}

/// A value crosses those before it and those that are smaller, but not those that are both. Each
/// slot comes in with its value's weight, and goes out with all but the second of these terms.
#[inline(always)]
fn sweep<S: Simd>(
    simd: S,
    values: &[u32],
    slots: &mut [f64],
    tree: &mut [Block],
    starts: &[usize],
    mut before: f64,
) -> f64 {
    for &value in values {
        let (weight, mut place, mut both) = (slots[value as usize], value as usize, 0.0);
        for start in starts {
            let (node, lane) = (&mut tree[start + place / LANES], place % LANES);
            both += node.0[lane];
            node.set(node.get(simd) + AFTER[lane].get(simd) * weight);
            place /= LANES;
        }
        slots[value as usize] = before - 2.0 * both;
        before += weight;
    }
    before
}
