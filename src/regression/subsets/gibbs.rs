//! The mean of several chains, which run only as long as it takes to be precise.

use super::chain::Chain;
use super::{Average, add_up, stream};
use crate::Result;
use crate::runtime::Context;

pub const CHAINS: u64 = 16;
const WARM_UP_STEPS: u64 = 8;
/// Of a first run, and as many again to warm up.
const BRIEF_STEPS: u64 = 2;
/// The share that sampling may add to the variance that the noise gives the coefficients.
const PRECISE: f64 = 0.01;

#[derive(Clone, Copy)]
pub struct Plan {
    /// Of each chain.
    pub steps: u64,
    pub seed: u64,
    pub may_stop: bool,
}

impl Plan {
    /// Each feature's chance of being in. It takes all steps: after fewer, real counters that run
    /// wild on new workloads were ranked too high by chance.
    pub fn inclusion(self, cx: &Context, pilot: &Chain) -> Result<Vec<f64>> {
        let draws = (CHAINS * self.steps) as f64;
        self.add_up(cx, pilot, 1.0, |chain, rng| {
            let mut sums = vec![0.0; pilot.features()];
            for _ in 0..self.steps {
                chain.step(cx, rng, |_, feature, chance, _| sums[feature] += chance / draws)?;
            }
            Ok(sums)
        })
    }

    pub fn sample(self, cx: &Context, pilot: &Chain) -> Result<Average> {
        if !self.may_stop {
            return self.run(cx, pilot, 1.0);
        }
        let share = BRIEF_STEPS as f64 / self.steps as f64;
        let brief = Self { steps: BRIEF_STEPS, ..self }.run(cx, pilot, share)?;
        let variance: f64 = brief.standard_errors.iter().flatten().map(|error| error * error).sum();
        let excess = variance / (PRECISE * pilot.variance()).max(f64::MIN_POSITIVE);
        if excess <= 1.0 {
            return Ok(brief);
        }
        let steps = (2.0 * excess * BRIEF_STEPS as f64).min(self.steps as f64);
        Self { steps: steps as u64, ..self }.run(cx, pilot, 1.0 - share)
    }

    /// `task` of each chain, once that has warmed up. They are `share` of the job.
    fn add_up(
        self,
        cx: &Context,
        pilot: &Chain,
        share: f64,
        task: impl Fn(&mut Chain, &mut fastrand::Rng) -> Result<Vec<f64>> + Sync,
    ) -> Result<Vec<f64>> {
        add_up(cx, CHAINS, share, |number| {
            let (mut chain, mut rng) = (pilot.try_clone()?, stream(self.seed, number));
            for _ in 0..self.steps.min(WARM_UP_STEPS) {
                chain.step(cx, &mut rng, |_, _, _, _| ())?;
            }
            task(&mut chain, &mut rng)
        })
    }

    /// The spread between the means of separate chains gives the error.
    fn run(self, cx: &Context, pilot: &Chain, share: f64) -> Result<Average> {
        let (features, steps) = (pilot.features(), self.steps);
        // Three runs of sums: of the chains' coefficients, of their squares, and of the chances.
        let sums = self.add_up(cx, pilot, share, |chain, rng| {
            let mut sums = vec![0.0; 3 * features];
            for _ in 0..steps {
                chain.step(cx, rng, |chain, feature, chance, is_in| {
                    sums[2 * features + feature] += chance;
                    // This has mean 0, and takes the luck of the draw back out of the coefficients.
                    if chance < 1.0 {
                        chain.add_effect(feature, chance - f64::from(is_in), &mut sums[..features]);
                    }
                })?;
                chain
                    .members()
                    .iter()
                    .for_each(|&member| sums[member] += chain.coefficient(member));
            }
            sums.iter_mut().for_each(|sum| *sum /= steps as f64);
            (0..features).for_each(|at| sums[features + at] = sums[at] * sums[at]);
            Ok(sums)
        })?;
        let mean = |at: usize| sums[at] / CHAINS as f64;
        let variance = |at| (mean(features + at) - mean(at).powi(2)).max(0.0) / (CHAINS - 1) as f64;
        Ok(Average {
            coefficients: (0..features).map(mean).collect(),
            inclusion: (2 * features..3 * features).map(mean).collect(),
            standard_errors: Some((0..features).map(|at| variance(at).sqrt()).collect()),
        })
    }
}
