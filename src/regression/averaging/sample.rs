//! AODM's mean from independent random subsets, by importance sampling.
//!
//! Its weights are nearly flat, so half of the samples toss a fair coin for each feature. On
//! precise data, though, the rare subsets that hold every useful feature weigh far more than the
//! rest, and would be missed by the mean and its error alike. The other half lean towards those.

use fearless_simd::dispatch;

use super::walk::{sums_len, walk};
use super::weights::Published;
use super::{Average, add_up, stream};
use crate::Result;
use crate::linalg::lanes::LANES;
use crate::regression::triangle::Triangle;
use crate::runtime::Context;

const TASK_SAMPLES: u64 = 64;
const COINS: usize = 8;

/// A feature's chance under each way of drawing a subset. A sample picks one way at random.
type Coins = [f64; COINS];

pub fn average(cx: &Context, triangle: &Triangle, count: u64, seed: u64) -> Result<Average> {
    let chances = chances(cx, triangle)?;
    let (len, weight_at) = (sums_len(triangle.features), 2 * triangle.features);
    // Three runs of sums: of each term, of it times the weight, and of its square.
    let sums = add_up(cx, count.div_ceil(TASK_SAMPLES), 1.0, |task| {
        let (mut rng, mut sums) = (stream(seed, task), vec![0.0; 3 * len]);
        for _ in 0..TASK_SAMPLES / LANES as u64 {
            let coins: [usize; LANES] = std::array::from_fn(|_| rng.u8(..COINS as u8).into());
            let toss = |chances: &Coins| {
                coins
                    .iter()
                    .fold(0, |lanes, &coin| lanes << 1 | u8::from(rng.f64() < chances[coin]))
            };
            let choices: Vec<_> = chances.iter().map(toss).collect();
            dispatch!(cx.level(), simd => {
                let terms = walk(simd, cx, Published, triangle, &choices)?;
                for lane in 0..LANES {
                    let rarity = rarity(&chances, &choices, lane);
                    let weight = terms[weight_at][lane] * rarity;
                    for (at, term) in terms.iter().enumerate() {
                        let term = term[lane] * rarity;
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

    let mean = |at: usize| sums[at] / sums[weight_at];
    // The delta method's error of a ratio of sums.
    let error = |at: usize| {
        let (mean, squared_weights) = (mean(at), sums[len + weight_at]);
        let spread = sums[2 * len + at] - mean * (2.0 * sums[len + at] - mean * squared_weights);
        spread.max(0.0).sqrt() / sums[weight_at]
    };
    let places = || (0..weight_at).step_by(2);
    Ok(Average {
        coefficients: places().map(mean).collect(),
        inclusion: places().map(|at| mean(at + 1)).collect(),
        standard_errors: Some(places().map(error).collect()),
    })
}

/// Each feature's coins, by what the full subset loses without it.
fn chances(cx: &Context, triangle: &Triangle) -> Result<Vec<Coins>> {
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
    let coins = |weight: &f64| {
        let lean = |power| 1.0 / (1.0 + (weight / full).powf(power).clamp(1e-3, 1.0));
        // The last is for features that stand in for each other, and so are not missed alone.
        [0.5, 0.5, 0.5, 0.5, lean(0.5), lean(1.0), lean(2.0), 0.85]
    };
    Ok(weights.as_flattened()[..features].iter().map(coins).collect())
}

/// How often fair coins draw this lane's subset, for each time that the sampler does.
#[inline(always)]
fn rarity(chances: &[Coins], choices: &[u8], lane: usize) -> f64 {
    let mut ratios = [1.0; COINS];
    for (chances, lanes) in chances.iter().zip(choices) {
        let taken = lanes >> lane & 1 == 1;
        for (ratio, chance) in ratios.iter_mut().zip(chances) {
            *ratio *= 2.0 * if taken { *chance } else { 1.0 - chance };
        }
    }
    COINS as f64 / ratios.iter().sum::<f64>()
}
