//! The exact mean over all subsets.

use fearless_simd::dispatch;

use super::walk::{leads_nowhere, sums_len, walk};
use super::weights::Weigh;
use super::{Average, add_both};
use crate::Result;
use crate::linalg::lanes::total;
use crate::regression::triangle::Triangle;
use crate::runtime::Context;

/// A bit for each lane: between them, the lanes make every choice for three features. With fewer
/// features each subset is in as many lanes as any other, which leaves the mean as it is.
pub const LANE_CHOICES: [u8; 3] = [0b1010_1010, 0b1100_1100, 0b1111_0000];
/// The features that one task walks, in well under a millisecond.
const TASK_FEATURES: usize = 13;

pub fn average(cx: &Context, triangle: &Triangle, weigh: impl Weigh) -> Result<Average> {
    Ok(from_sums(&range_sums(cx, triangle, weigh, 0, 0)?))
}

/// Over one of the `2^bits` equal ranges of the subsets. Those of all ranges add up.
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

pub fn from_sums(sums: &[f64]) -> Average {
    let features = sums.len() / 2;
    let means = |first| (0..features).map(|at| sums[2 * at + first] / sums[2 * features]).collect();
    Average { coefficients: means(0), inclusion: means(1), standard_errors: None }
}

/// Over the subsets that start with these choices, which are `share` of them all.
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
    } else if dispatch!(cx.level(), simd => leads_nowhere(simd, cx, weigh, triangle, choices))? {
        vec![0.0; sums_len(triangle.features)]
    } else {
        let after =
            |lanes| sums_after(cx, triangle, weigh, &[choices, &[lanes]].concat(), share / 2.0);
        return add_both(cx, || after(u8::MAX), || after(0));
    };
    cx.advance(share);
    Ok(sums)
}
