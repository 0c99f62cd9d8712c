//! Finds the subset of counters, of a given size, with the least residual sum of squares.
//!
//! A counter has one or more features, which are chosen or left out together.

mod exact;
mod greedy;
mod node;
mod triples;

use self::node::{SearchNode, Signs};
use super::averaging::Subsets;
use super::design::Design;
use super::least_squares::LeastSquares;
use super::robust::robust_inliers;
use super::tiles::Tiles;
use crate::Result;
use crate::runtime::{Context, buffer};

/// The search is exact up to this many subsets, or fewer if a counter has several features.
const MOST_SUBSETS: f64 = 1e10;
const MOST_GROUPED_SUBSETS: f64 = 1e8;
/// The bounds are looser if signs are held, so most subsets may need a fit of their own.
const MOST_SIGNED_SUBSETS: f64 = 1e6;

pub struct Candidates {
    /// Features that are in every subset.
    pub fixed: Vec<usize>,
    /// The features of each counter.
    pub counters: Vec<Vec<usize>>,
}

pub struct Subset {
    /// The chosen counters, in ascending order.
    pub counters: Vec<usize>,
    /// The residual sum of squares, as a share of the target's.
    pub unexplained: f64,
    pub is_exact: bool,
}

/// Returns a subset for each of `counts`, and the robust fit's inliers, on which they were scored.
pub fn select(
    cx: &Context,
    design: &Design,
    candidates: &Candidates,
    counts: &[usize],
    subsets: Subsets,
) -> Result<(Vec<Subset>, Vec<bool>)> {
    cx.nest();
    let inliers = robust_inliers(cx, design.try_clone()?, subsets)?;
    // Rescale without the outliers, so that a huge value in one does not set its column's unit.
    let weight = |at| design.weight(at) * f64::from(inliers[design.rows.row(at)]);
    let kept = design.reweighted(cx, buffer::collect((0..design.samples()).map(weight))?)?;
    let all = LeastSquares::on_all(cx, &kept)?;
    let signs = Signs { all: &all.triangle, candidates, nonnegative: design.nonnegative };
    let signs = (!design.nonnegative.is_empty()).then_some(&signs);
    let root = SearchNode::new(cx, &all.triangle, candidates, signs)?;
    let (most, floor) = match signs {
        Some(signs) => (MOST_SIGNED_SUBSETS, signs.fit(cx, (0..root.len()).collect())?.squares),
        None if root.has_single_features() => (MOST_SUBSETS, root.triangle.residual_squares()),
        None => (MOST_GROUPED_SUBSETS, root.triangle.residual_squares()),
    };
    let sizes = counts.iter().map(|&count| subsets_of(root.len(), count).min(most));
    let total: f64 = sizes.clone().sum();
    let search = |(&count, size): (&usize, f64)| {
        if count == root.len() {
            return Ok(Subset {
                counters: (0..count).collect(),
                unexplained: floor,
                is_exact: true,
            });
        }
        let is_exact = subsets_of(root.len(), count) <= most;
        let mut best = greedy::search(cx, &root, count)?;
        if is_exact {
            best = exact::search(cx, &root, best, floor, size / total)?;
        } else {
            cx.complete(size / total);
        }
        best.counters.sort_unstable();
        Ok(Subset { counters: best.counters, unexplained: best.squares, is_exact })
    };
    Ok((counts.iter().zip(sizes).map(search).collect::<Result<_>>()?, inliers))
}

fn subsets_of(counters: usize, count: usize) -> f64 {
    let steps = 0..count.min(counters - count);
    steps.fold(1.0, |subsets, at| subsets * (counters - at) as f64 / (at + 1) as f64)
}
