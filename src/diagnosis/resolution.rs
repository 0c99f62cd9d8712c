//! How often an estimate orders two designs rightly, by the gap between their actual values.
//!
//! The definition visits all pairs. We instead count, for each edge, the pairs whose gap exceeds
//! it, and subtract neighbouring counts. Among values of one sign, the partners of larger magnitude
//! that are beyond the edge form a suffix of the order by magnitude. A sweep keeps that suffix in a
//! set of the estimates' ranks. It finds the suffix by the gap's own formula, so that a gap on an
//! edge is rounded as the definition rounds it.

use fearless_simd::dispatch;

use super::rank_set::RankSet;
use crate::Result;
use crate::metrics::{Estimate, Ranked, Sample, Weights};
use crate::order::{Column, Sorted, check_lengths};
use crate::runtime::{CHUNK, Context, buffer};
use crate::scoring::{Admission, Groups, Objective};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Band {
    pub pairs: u64,
    /// Twice the pairs that are ordered rightly, plus those with tied estimates.
    pub doubled_right: u64,
}

#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Design {
    magnitude: f64,
    /// The design's place in the order of the estimates, with ties broken.
    position: u32,
    /// The doubled rank of its estimate.
    rank: u32,
}

/// The designs whose actual values have one sign, by rising magnitude. Zero counts as positive.
#[derive(Clone, Copy)]
struct Side<'a> {
    designs: &'a [Design],
    is_negative: bool,
}

/// Returns the bands between the rising `edges`, for each group and each estimate. The estimates
/// take turns to belong to each of the first `estimated` objectives.
pub fn resolution_by_group(
    cx: &Context,
    (objectives, estimates): (&[Column], &[Column]),
    estimated: usize,
    (groups, admission): (Groups, Admission),
    edges: &[f64],
) -> Result<Vec<Vec<Band>>> {
    check_lengths(estimates, objectives[0].len())?;
    let table = admission.members(cx, objectives)?;
    let estimates = Estimate::check_each(cx, estimates, admission.policy)?;
    let by_group = groups.map(cx, table, |members| {
        let sample = Sample { rows: members.rows, weights: Weights::NONE };
        cx.map(estimates.len(), estimates.len() * sample.rows.count(), |at| {
            let actual = Objective::new(&objectives[at % estimated], None).column;
            let count = |ranked: Ranked| bands(cx, &actual, &ranked, edges);
            Ok(sample.compare(cx, (&actual, None), &estimates[at..=at], count)?.remove(0))
        })
    })?;
    buffer::flatten(by_group, |bands| bands)
}

fn bands(cx: &Context, actual: &Column, ranked: &Ranked, edges: &[f64]) -> Result<Vec<Band>> {
    let (order, rows) = (&ranked.actual.sorted(cx)?.order, ranked.actual.rows());
    let value = |index: usize| actual.value(ranked.sample.rows.row(index));
    let (sorted, doubled) = (ranked.estimated.sorted(cx)?, &ranked.estimated.doubled);
    let positions = cx.scatter(&sorted.order[..sorted.starts.len()], |at| at as u32)?;
    let mut designs = cx.gather(order, |index| {
        let position = positions.get(index).copied().unwrap_or(doubled[index] / 2);
        Design { magnitude: value(index).abs(), position, rank: doubled[index] }
    })?;
    let (negative, positive) =
        designs.split_at_mut(order.partition_point(|&index| value(index as usize) < 0.0));
    negative.reverse();
    let sides = [(&*negative, true), (&*positive, false)]
        .map(|(designs, is_negative)| Side { designs, is_negative });
    // A gap across zero is at least 2, so below that such pairs would cancel out of every band.
    let kinds = if edges.last() < Some(&2.0) { 2 } else { 4 };
    let beyond = cx.map(edges.len(), edges.len() * rows, |at| {
        let mut total = Band::default();
        for &(small, large) in &[(0, 0), (1, 1), (0, 1), (1, 0)][..kinds] {
            sweep(cx, [sides[small], sides[large]], edges[at], sorted, &mut total)?;
        }
        Ok(total)
    })?;
    buffer::collect(beyond.array_windows().map(|[low, high]| Band {
        pairs: low.pairs - high.pairs,
        doubled_right: low.doubled_right - high.doubled_right,
    }))
}

/// Adds the pairs whose gap exceeds `edge`, and whose smaller magnitude is on the side `small`.
fn sweep(
    cx: &Context,
    [small, large]: [Side; 2],
    edge: f64,
    estimated: &Sorted,
    total: &mut Band,
) -> Result<()> {
    if small.designs.is_empty() || large.designs.is_empty() || edge == f64::INFINITY {
        return Ok(());
    }
    let sign = if small.is_negative == large.is_negative { 1.0 } else { -1.0 };
    let is_beyond = |own: &Design, partner: &Design| {
        let (own, partner) = (own.magnitude, partner.magnitude);
        // Of two opposite values, the negative one counts as the larger.
        (partner > own || partner == own && large.is_negative)
            && (partner - sign * own) / own > edge
    };
    let (mut partners, mut start) = (RankSet::new(estimated.order.len())?, large.designs.len());
    for chunk in small.designs.rchunks(CHUNK) {
        cx.poll()?;
        dispatch!(cx.level(), simd => for own in chunk.iter().rev() {
            while start > 0 && is_beyond(own, &large.designs[start - 1]) {
                start -= 1;
                partners.toggle(simd, large.designs[start].position);
            }
            // Across zero, rounding can make a gap shrink as the smaller magnitude does.
            while sign < 0.0 && large.designs.get(start).is_some_and(|each| !is_beyond(own, each)) {
                partners.toggle(simd, large.designs[start].position);
                start += 1;
            }
            let pairs = (large.designs.len() - start) as u64;
            let lower = if estimated.has_ties() {
                let ties = estimated.run_with(own.rank);
                partners.count_below(ties.start as u32) + partners.count_below(ties.end as u32)
            } else {
                2 * partners.count_below(own.position)
            };
            total.pairs += pairs;
            total.doubled_right += if large.is_negative { lower } else { 2 * pairs - lower };
        });
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::order::NanPolicy;
    use crate::testing::{contexts, patterns};

    #[test]
    fn matches_a_count_of_all_pairs() {
        let (edges, columns) = ([0.0, 1e-13, 0.5, 1.0, 2.0, 3.0, f64::INFINITY], patterns(300));
        let rules = (Groups(None), Admission { policy: NanPolicy::Raise, outcomes: None });
        for (x, y) in columns.iter().zip(columns.iter().cycle().skip(2)) {
            let mut expected = vec![Band::default(); edges.len() - 1];
            for (i, j) in (0..x.len()).flat_map(|i| (0..i).map(move |j| (i, j))) {
                let gap = (x[i] - x[j]).abs() / x[i].abs().min(x[j].abs());
                if let Some(at) = edges.windows(2).position(|ends| ends[0] < gap && gap <= ends[1])
                {
                    let is_right = (x[i] < x[j]) == (y[i] < y[j]);
                    expected[at].pairs += 1;
                    expected[at].doubled_right +=
                        if y[i] == y[j] { 1 } else { 2 * is_right as u64 };
                }
            }
            let (x, y) = ([Column::from_floats(x)], [Column::from_floats(y)]);
            for cx in contexts() {
                assert_eq!(
                    resolution_by_group(&cx, (&x, &y), 1, rules, &edges).unwrap()[0],
                    expected
                );
            }
        }
    }
}
