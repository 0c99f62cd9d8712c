//! Branch and bound over the subsets of one size.
//!
//! The simple search tries each candidate as the last of the subset, with the rest from those
//! before it. None of those subsets beats the one of them all, whose sum of squares the triangle
//! shows at no cost. The strongest candidates go last, so that this bound soon ends the loop.

use super::greedy::forward;
use super::node::{Best, Node};
use super::subsets_of;
use super::triples::{MOST_SCREENED, screen};
use crate::Result;
use crate::regression::triangle::DEPENDENT_SQUARE;
use crate::runtime::Context;

/// A node with more subsets than this is worth sharing between threads.
const SHARED_SUBSETS: f64 = 1e5;
/// And with more than this, worth sorting.
const SORTED_SUBSETS: f64 = 1e5;

/// The best subset of the size of `start`. The search is this `share` of the whole job.
pub fn search(cx: &Context, root: &Node, start: Best, share: f64) -> Result<Best> {
    let (count, mut best) = (start.counters.len(), start);
    let is_open = count > 0 && best.bar() > 0.0;
    let distinct = (is_open && count > 1 && root.is_plain()).then(|| without_twins(cx, root));
    let distinct = distinct.transpose()?;
    let root = distinct.as_ref().unwrap_or(root);
    // With no more distinct counters than places, a greedy start has them all.
    if is_open && count < root.len() {
        visit(cx, root, count, &mut best, share)?;
    } else {
        cx.complete(share);
    }
    Ok(best)
}

fn visit(cx: &Context, node: &Node, count: usize, best: &mut Best, share: f64) -> Result<()> {
    if count == 0 {
        best.consider(node.as_it_stands());
        return Ok(());
    }
    let subsets = subsets_of(node.len(), count);
    let is_screened = count <= MOST_SCREENED && node.is_plain();
    let is_sorted = count > 1 && !is_screened && subsets > SORTED_SUBSETS;
    let sorted = is_sorted.then(|| strongest_last(cx, node, count)).transpose()?;
    let node = sorted.as_ref().unwrap_or(node);

    let bounds = node.bounds();
    let mut lasts: Vec<_> =
        (count - 1..node.len()).rev().take_while(|&last| bounds[last] < best.bar()).collect();
    if is_screened || count == 1 {
        screen(cx, node, count, best.bar(), &mut lasts)?;
    }
    let follow = |last: usize, best: &mut Best, share| {
        let child = node.after(cx, &[last], 0..if count > 1 { last } else { 0 })?;
        visit(cx, &child, count - 1, best, share)
    };
    if is_screened || count == 1 || subsets <= SHARED_SUBSETS {
        for last in lasts {
            if bounds[last] < best.bar() {
                follow(last, best, 0.0)?;
            }
        }
        cx.complete(share);
        return Ok(());
    }
    // Each branch starts from the same best, so that no thread's pace decides a tie.
    let share_of = |last| share * subsets_of(last, count - 1) / subsets;
    cx.complete(share - lasts.iter().copied().map(share_of).sum::<f64>());
    let found = cx.map(lasts.len(), usize::MAX, |at| {
        let mut own = best.clone();
        follow(lasts[at], &mut own, share_of(lasts[at])).map(|()| own)
    })?;
    found.into_iter().for_each(|own| _ = best.consider(own));
    Ok(())
}

/// Without constants and copies of earlier candidates, which simulators list by the hundred. They
/// add nothing, but no determinant can rule out a subset that has one.
fn without_twins(cx: &Context, node: &Node) -> Result<Node> {
    let (gram, mut distinct) = (node.triangle.gram(cx)?, Vec::<usize>::new());
    'candidates: for at in (0..node.len()).filter(|&at| gram[at][at] > DEPENDENT_SQUARE) {
        for &earlier in &distinct {
            let is_alike =
                gram[at][earlier].powi(2) > 0.999_999 * gram[at][at] * gram[earlier][earlier];
            if is_alike && node.triangle.of(cx, &[earlier, at])?.row(1)[0] == 0.0 {
                continue 'candidates;
            }
        }
        distinct.push(at);
    }
    node.after(cx, &[], distinct.into_iter())
}

fn strongest_last(cx: &Context, node: &Node, count: usize) -> Result<Node> {
    let added = forward(cx, node, (2 * count).min(node.len()))?.counters;
    let strong: Vec<_> =
        added[node.chosen.len()..].iter().rev().map(|&each| node.position_of(each)).collect();
    let weak = (0..node.len()).filter(|at| !strong.contains(at));
    node.after(cx, &[], weak.chain(strong.iter().copied()))
}
