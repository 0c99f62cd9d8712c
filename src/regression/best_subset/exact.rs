//! Finds the best subset of one size by branch and bound.
//!
//! The simple search tries each candidate as the subset's last, and chooses the rest from the
//! candidates before it. Three things make it faster:
//! - No such subset beats the fit on all of those candidates, whose sum of squares the triangle
//!   already holds. That bound prunes the branch.
//! - The strongest candidates are moved last, so that the bound prunes most branches.
//! - `triples` rules out the last three choices in bulk.
//!
//! Holding signs can only raise a sum of squares, so all these bounds hold then too.

use super::greedy::forward;
use super::node::{Best, SearchNode};
use super::subsets_of;
use super::triples::{MOST_SCREENED, screen};
use crate::Result;
use crate::regression::triangle::DEPENDENT_SQUARE;
use crate::runtime::Context;

/// A node with more subsets than this is worth sharing between threads.
const SHARED_SUBSETS: f64 = 1e5;
/// A node with more subsets than this is worth sorting by strength.
const SORTED_SUBSETS: f64 = 1e5;

/// Returns the best subset of the size of `start`. None has a sum of squares under `floor`. The
/// search counts as `share` of the progress.
pub fn search(
    cx: &Context,
    root: &SearchNode,
    start: Best,
    floor: f64,
    share: f64,
) -> Result<Best> {
    let (count, mut best) = (start.counters.len(), start);
    let is_open = count > 0 && best.cutoff() > floor;
    // A duplicate with the opposite sign is no duplicate if signs are held.
    let may_merge = root.has_single_features() && root.signs.is_none();
    let distinct = (is_open && count > 1 && may_merge).then(|| without_duplicates(cx, root));
    let distinct = distinct.transpose()?;
    let root = distinct.as_ref().unwrap_or(root);
    // If there are no more distinct counters than `count`, the greedy start has them all.
    if is_open && count < root.len() {
        visit(cx, root, count, &mut best, share)?;
    } else {
        cx.complete(share);
    }
    Ok(best)
}

fn visit(cx: &Context, node: &SearchNode, count: usize, best: &mut Best, share: f64) -> Result<()> {
    if count == 0 {
        best.consider(node.current(cx)?);
        return Ok(());
    }
    let subsets = subsets_of(node.len(), count);
    let is_screened = count == 1 || (count <= MOST_SCREENED && node.has_single_features());
    let is_sorted = !is_screened && subsets > SORTED_SUBSETS;
    let sorted = is_sorted.then(|| strongest_last(cx, node, count)).transpose()?;
    let node = sorted.as_ref().unwrap_or(node);

    let bounds = node.bounds();
    let mut lasts: Vec<_> =
        (count - 1..node.len()).rev().take_while(|&last| bounds[last] < best.cutoff()).collect();
    if is_screened {
        screen(cx, node, count, best.cutoff(), &mut lasts)?;
    }
    let follow = |last: usize, best: &mut Best, share| {
        let child = node.after(cx, &[last], 0..if count > 1 { last } else { 0 })?;
        visit(cx, &child, count - 1, best, share)
    };
    if is_screened || subsets <= SHARED_SUBSETS {
        for last in lasts {
            if bounds[last] < best.cutoff() {
                follow(last, best, 0.0)?;
            }
        }
        cx.complete(share);
        return Ok(());
    }
    // Each branch starts from the same best subset, so that thread timing cannot decide a tie.
    let share_of = |last| share * subsets_of(last, count - 1) / subsets;
    cx.complete(share - lasts.iter().copied().map(share_of).sum::<f64>());
    let found = cx.map(lasts.len(), usize::MAX, |at| {
        let mut own = best.clone();
        follow(lasts[at], &mut own, share_of(lasts[at])).map(|()| own)
    })?;
    found.into_iter().for_each(|own| _ = best.consider(own));
    Ok(())
}

/// Drops constants and duplicates of earlier candidates, which simulators list by the hundred. They
/// explain nothing, but `triples` cannot rule out a subset that has one.
fn without_duplicates<'a>(cx: &Context, node: &SearchNode<'a>) -> Result<SearchNode<'a>> {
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

fn strongest_last<'a>(cx: &Context, node: &SearchNode<'a>, count: usize) -> Result<SearchNode<'a>> {
    let added = forward(cx, node, (2 * count).min(node.len()))?.counters;
    let strong: Vec<_> =
        added[node.chosen.len()..].iter().rev().map(|&each| node.position_of(each)).collect();
    let weak = (0..node.len()).filter(|at| !strong.contains(at));
    node.after(cx, &[], weak.chain(strong.iter().copied()))
}
