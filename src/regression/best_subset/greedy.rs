//! Forward selection, followed by swapping one counter at a time while that improves the fit.

use super::node::{Best, SearchNode};
use crate::Result;
use crate::runtime::Context;

/// Larger subsets skip the swaps, since a round of them is quadratic in the subset's size.
const MOST_TO_SWAP: usize = 32;
const MOST_ROUNDS: usize = 8;
/// Sums of squares are tied if they differ by less than this share of the current one.
const TIE: f64 = 1e-12;

pub fn search(cx: &Context, root: &SearchNode, count: usize) -> Result<Best> {
    let mut best = forward(cx, root, count)?;
    if !(2..=MOST_TO_SWAP).contains(&count) {
        return Ok(best);
    }
    // The last counter added is already the best one given the others.
    let mut settled = 1;
    for _ in 0..MOST_ROUNDS * count {
        if settled == count {
            break;
        }
        best.counters.rotate_left(1);
        let others = best.counters[..count - 1].iter().map(|&counter| root.position_of(counter));
        let others: Vec<_> = others.collect();
        let node = root.after(cx, &others, (0..root.len()).filter(|at| !others.contains(at)))?;
        settled = if best.consider(forward(cx, &node, 1)?) { 1 } else { settled + 1 };
    }
    Ok(best)
}

/// Adds `count` counters by forward selection, and lists them in the order of their choice.
pub fn forward(cx: &Context, node: &SearchNode, count: usize) -> Result<Best> {
    let mut last: Option<SearchNode> = None;
    for later in (0..count).rev() {
        let node = last.as_ref().unwrap_or(node);
        let squares = node.signed_squares_with_each(cx)?;
        let least = squares.iter().copied().fold(f64::INFINITY, f64::min);
        let tied = least + TIE * node.free_squares();
        let taken = squares.iter().position(|&each| each <= tied).unwrap_or(0);
        let left = (0..node.len()).filter(|&at| at != taken && later > 0);
        last = Some(node.after(cx, &[taken], left)?);
    }
    last.as_ref().unwrap_or(node).current(cx)
}
