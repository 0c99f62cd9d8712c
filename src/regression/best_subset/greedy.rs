//! Adds the counter that helps most, again and again, then swaps counters while that helps.

use super::node::{Best, Node};
use crate::Result;
use crate::runtime::Context;

/// A round of swaps costs the square of the count, so larger subsets go without.
const MOST_TO_SWAP: usize = 32;
const MOST_ROUNDS: usize = 8;
/// Sums of squares that differ by less than this share of the last one are tied.
const TIE: f64 = 1e-12;

pub fn search(cx: &Context, root: &Node, count: usize) -> Result<Best> {
    let mut best = forward(cx, root, count)?;
    if !(2..=MOST_TO_SWAP).contains(&count) {
        return Ok(best);
    }
    // The last counter is the best to go with the others already.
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

/// With `count` more counters, in the order in which they were added.
pub fn forward(cx: &Context, node: &Node, count: usize) -> Result<Best> {
    let mut last: Option<Node> = None;
    for later in (0..count).rev() {
        let node = last.as_ref().unwrap_or(node);
        let squares = node.squares_with_each(cx)?;
        let least = squares.iter().copied().fold(f64::INFINITY, f64::min);
        let tied = least + TIE * node.as_it_stands().squares;
        let taken = squares.iter().position(|&each| each <= tied).unwrap_or(0);
        let left = (0..node.len()).filter(|&at| at != taken && later > 0);
        last = Some(node.after(cx, &[taken], left)?);
    }
    Ok(last.as_ref().unwrap_or(node).as_it_stands())
}
