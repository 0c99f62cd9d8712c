//! The exact mean over all subsets.

use fearless_simd::dispatch;

use super::walk::{can_prune, sums_len, walk};
use super::weights::Weigh;
use super::{Average, add_both};
use crate::Result;
use crate::linalg::lanes::total;
use crate::regression::triangle::Triangle;
use crate::runtime::Context;

/// Bit `i` says whether lane `i` includes a feature, so the lanes cover all subsets of three
/// features. With fewer features, all subsets repeat equally often and the mean is unchanged.
pub const LANE_CHOICES: [u8; 3] = [0b1010_1010, 0b1100_1100, 0b1111_0000];
/// One task enumerates this many features, in well under a millisecond.
const TASK_FEATURES: usize = 13;

pub fn average(cx: &Context, triangle: &Triangle, weigh: impl Weigh) -> Result<Average> {
    Ok(from_sums(&range_sums(cx, triangle, weigh, 0, 0)?))
}

/// Returns the sums over one of `2^bits` equal ranges of the subsets. The ranges' sums add up.
pub fn range_sums(
    cx: &Context,
    triangle: &Triangle,
    weigh: impl Weigh,
    range: u64,
    bits: usize,
) -> Result<Vec<f64>> {
    let in_lanes = &LANE_CHOICES[..triangle.features.min(LANE_CHOICES.len())];
    let in_range = (0..bits).map(|bit| if range >> bit & 1 == 1 { u8::MAX } else { 0 });
    let choices: Vec<_> = in_lanes.iter().copied().chain(in_range).collect();
    sums_after(cx, triangle, weigh, &choices, 1.0)
}

/// Eq. 13 of Li and Zhou: divides the weighted sums by the total weight.
pub fn from_sums(sums: &[f64]) -> Average {
    let features = sums.len() / 2;
    let means = |first| (0..features).map(|at| sums[2 * at + first] / sums[2 * features]).collect();
    Average { coefficients: means(0), inclusion: means(1), standard_errors: None }
}

/// Returns the sums over the subsets that start with `choices`, which are `share` of all subsets.
fn sums_after(
    cx: &Context,
    triangle: &Triangle,
    weigh: impl Weigh,
    choices: &[u8],
    share: f64,
) -> Result<Vec<f64>> {
    let sums = if triangle.features <= choices.len() + TASK_FEATURES {
        dispatch!(cx.level(), simd => {
            let sums = walk(simd, cx, weigh, triangle, choices);
            sums.map(|sums| sums.into_iter().map(total).collect())
        })?
    } else if dispatch!(cx.level(), simd => can_prune(simd, cx, weigh, triangle, choices))? {
        vec![0.0; sums_len(triangle.features)]
    } else {
        let after =
            |lanes| sums_after(cx, triangle, weigh, &[choices, &[lanes]].concat(), share / 2.0);
        return add_both(cx, || after(u8::MAX), || after(0));
    };
    cx.advance(share);
    Ok(sums)
}
