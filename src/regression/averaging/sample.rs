//! Estimates AODM's mean by importance sampling of subsets.
//!
//! AODM's weights are nearly flat, so half of the draws include each feature with probability 0.5.
//! On precise data, though, the rare subsets with every useful feature weigh far more than the
//! rest, and both the mean and its error would miss them. The other draws favour those subsets.

use fearless_simd::dispatch;

use super::walk::{sums_len, walk};
use super::weights::Published;
use super::{Average, add_up, from_sums, stream};
use crate::Result;
use crate::linalg::lanes::LANES;
use crate::regression::triangle::Triangle;
use crate::runtime::Context;

const TASK_SAMPLES: u64 = 64;
const PROPOSALS: usize = 8;

/// A feature's inclusion probability under each proposal. Each draw picks a proposal at random.
type Proposals = [f64; PROPOSALS];

pub fn average(cx: &Context, triangle: &Triangle, count: u64, seed: u64) -> Result<Average> {
    let chances = chances(cx, triangle)?;
    let (len, weight_at) = (sums_len(triangle.features), 2 * triangle.features);
    let tasks = count.div_ceil(TASK_SAMPLES);
    // `sums` has three parts: the terms, the terms times the weight, and the squared terms.
    let sums = add_up(cx, 0..tasks, 1.0 / tasks as f64, &|task| {
        let (mut rng, mut sums) = (stream(seed, task), vec![0.0; 3 * len]);
        for _ in 0..TASK_SAMPLES / LANES as u64 {
            let proposals: [usize; LANES] =
                std::array::from_fn(|_| rng.u8(..PROPOSALS as u8).into());
            let draw = |chances: &Proposals| {
                proposals.iter().fold(0, |lanes, &proposal| {
                    lanes << 1 | u8::from(rng.f64() < chances[proposal])
                })
            };
            let choices: Vec<_> = chances.iter().map(draw).collect();
            dispatch!(cx.level(), simd => {
                let terms = walk(simd, cx, Published, triangle, &choices)?;
                for lane in 0..LANES {
                    let importance = importance(&chances, &choices, lane);
                    let weight = terms[weight_at][lane] * importance;
                    for (at, term) in terms.iter().enumerate() {
                        let term = term[lane] * importance;
                        sums[at] += term;
                        sums[len + at] += term * weight;
                        sums[2 * len + at] += term * term;
                    }
                }
                Result::Ok(())
            })?;
        }
        Ok(sums)
    })?;

    // This is the delta method's standard error for a ratio of sums.
    let error = |at: usize| {
        let (mean, squared_weights) = (sums[at] / sums[weight_at], sums[len + weight_at]);
        let spread = sums[2 * len + at] - mean * (2.0 * sums[len + at] - mean * squared_weights);
        spread.max(0.0).sqrt() / sums[weight_at]
    };
    let standard_errors = Some((0..weight_at).step_by(2).map(error).collect());
    Ok(Average { standard_errors, ..from_sums(&sums[..len]) })
}

/// Sets each feature's probabilities by how much weight the full subset loses without it.
fn chances(cx: &Context, triangle: &Triangle) -> Result<Vec<Proposals>> {
    let features = triangle.features;
    let weights = cx.map(features.div_ceil(LANES), usize::MAX, |batch| {
        let choice =
            |feature: usize| if feature / LANES == batch { !(1 << (feature % LANES)) } else { !0 };
        let choices: Vec<u8> = (0..features).map(choice).collect();
        dispatch!(cx.level(), simd => {
            Ok(*walk(simd, cx, Published, triangle, &choices)?[2 * features])
        })
    })?;
    let full = features as f64 / triangle.residual_squares().sqrt();
    let proposals = |weight: &f64| {
        let lean = |power| 1.0 / (1.0 + (weight / full).powf(power).clamp(1e-3, 1.0));
        // The last proposal is for redundant features, none of which is missed when dropped alone.
        [0.5, 0.5, 0.5, 0.5, lean(0.5), lean(1.0), lean(2.0), 0.85]
    };
    Ok(weights.as_flattened()[..features].iter().map(proposals).collect())
}

/// Returns the importance ratio of this lane's subset: its uniform over its proposal probability.
#[inline(always)]
fn importance(chances: &[Proposals], choices: &[u8], lane: usize) -> f64 {
    let mut ratios = [1.0; PROPOSALS];
    for (chances, lanes) in chances.iter().zip(choices) {
        let taken = lanes >> lane & 1 == 1;
        for (ratio, chance) in ratios.iter_mut().zip(chances) {
            *ratio *= 2.0 * if taken { *chance } else { 1.0 - chance };
        }
    }
    PROPOSALS as f64 / ratios.iter().sum::<f64>()
}
