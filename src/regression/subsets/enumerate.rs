//! The exact mean over all subsets.

use fearless_simd::dispatch;

use super::walk::walk;
use super::weights::Weigh;
use super::{Average, add_up};
use crate::Result;
use crate::linalg::lanes::total;
use crate::regression::triangle::Triangle;
use crate::runtime::Context;

/// A bit for each lane: between them, the lanes make every choice for three features. With fewer
/// features each subset is in as many lanes as any other, which leaves the mean as it is.
const LANE_CHOICES: [u8; 3] = [0b1010_1010, 0b1100_1100, 0b1111_0000];
/// The features that one task walks, in well under a millisecond.
const TASK_FEATURES: usize = 12;

pub fn average(cx: &Context, triangle: &Triangle, weigh: impl Weigh) -> Result<Average> {
    let features = triangle.features;
    let in_lanes = &LANE_CHOICES[..features.min(LANE_CHOICES.len())];
    let task_bits = features.saturating_sub(in_lanes.len() + TASK_FEATURES);
    let sums = add_up(cx, 1 << task_bits, |task| {
        let by_task = (0..task_bits).map(|bit| if task >> bit & 1 == 1 { u8::MAX } else { 0 });
        let choices: Vec<_> = in_lanes.iter().copied().chain(by_task).collect();
        dispatch!(cx.level(), simd => {
            Ok(walk(simd, cx, weigh, triangle, &choices)?.into_iter().map(total).collect())
        })
    })?;
    let means = |first| (0..features).map(|at| sums[2 * at + first] / sums[2 * features]).collect();
    Ok(Average { coefficients: means(0), inclusion: means(1), standard_errors: None })
}
