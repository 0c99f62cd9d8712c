//! Averages several Gibbs chains, and runs them only until the mean is precise enough.

use super::chain::Chain;
use super::{Average, add_up, stream};
use crate::Result;
use crate::runtime::Context;

pub const CHAINS: u64 = 16;
const BURN_IN_STEPS: u64 = 8;
/// Steps in the short first run. It discards as many before them as burn-in.
const FIRST_RUN_STEPS: u64 = 2;
/// Sampling may add this share to the variance that the noise gives the coefficients.
const COEFFICIENT_SHARE: f64 = 0.01;
/// The variance allowed in the inclusion probabilities, as a share of their sum of squares. Real
/// tables need every step: with fewer, chance favours some counters that extrapolate badly.
const INCLUSION_SHARE: f64 = 0.001;

#[derive(Clone, Copy)]
pub struct Sampler {
    /// The most steps that each chain takes after burn-in.
    pub steps: u64,
    pub seed: u64,
    pub may_stop: bool,
}

/// Means over the chains, and the variances of those means.
struct Estimates {
    means: Vec<f64>,
    variances: Vec<f64>,
}

impl Sampler {
    /// Estimates each feature's inclusion probability.
    pub fn inclusion(self, cx: &Context, pilot: &Chain) -> Result<Vec<f64>> {
        let step = |chain: &mut Chain, rng: &mut _, sums: &mut [f64]| {
            chain.step(cx, rng, |_, feature, chance, _| sums[feature] += chance)
        };
        let imprecision = |Estimates { means, variances }: &Estimates| {
            let squares: f64 = means.iter().map(|mean| mean * mean).sum();
            variances.iter().sum::<f64>() / (INCLUSION_SHARE * squares)
        };
        Ok(self.estimate(cx, pilot, pilot.features(), step, imprecision)?.means)
    }

    pub fn average(self, cx: &Context, pilot: &Chain) -> Result<Average> {
        let features = pilot.features();
        let step = |chain: &mut Chain, rng: &mut _, sums: &mut [f64]| {
            let (coefficients, chances) = sums.split_at_mut(features);
            chain.step(cx, rng, |chain, feature, chance, is_in| {
                chances[feature] += chance;
                // This control variate has mean 0, and cancels the noise that the draw adds.
                if chance < 1.0 {
                    chain.add_effect(feature, chance - f64::from(is_in), coefficients);
                }
            })?;
            chain.members.iter().for_each(|&at| coefficients[at] += chain.coefficient(at));
            Ok(())
        };
        let imprecision = |found: &Estimates| {
            found.variances[..features].iter().sum::<f64>() / (COEFFICIENT_SHARE * pilot.variance())
        };
        let Estimates { mut means, variances } =
            self.estimate(cx, pilot, 2 * features, step, imprecision)?;
        Ok(Average {
            inclusion: means.split_off(features),
            coefficients: means,
            standard_errors: Some(variances[..features].iter().map(|each| each.sqrt()).collect()),
        })
    }

    /// Estimates the means of the `len` values that each `step` adds to. A short first run sets the
    /// number of steps by its `imprecision`, which is its variance over the variance allowed.
    fn estimate(
        self,
        cx: &Context,
        pilot: &Chain,
        len: usize,
        step: impl Fn(&mut Chain, &mut fastrand::Rng, &mut [f64]) -> Result<()> + Sync,
        imprecision: impl Fn(&Estimates) -> f64,
    ) -> Result<Estimates> {
        let run = |steps: u64, share: f64| {
            let sums = add_up(cx, 0..CHAINS, share / CHAINS as f64, &|number| {
                let (mut chain, mut rng) = (pilot.try_clone()?, stream(self.seed, number));
                for _ in 0..steps.min(BURN_IN_STEPS) {
                    chain.step(cx, &mut rng, |_, _, _, _| ())?;
                }
                let mut sums = vec![0.0; len];
                (0..steps).try_for_each(|_| step(&mut chain, &mut rng, &mut sums))?;
                let means = sums.iter().map(|sum| sum / steps as f64);
                Ok(means.clone().chain(means.map(|mean| mean * mean)).collect())
            })?;
            let mean = |at: usize| sums[at] / CHAINS as f64;
            let variance = |at| (mean(len + at) - mean(at).powi(2)).max(0.0) / (CHAINS - 1) as f64;
            let (means, variances) =
                ((0..len).map(mean).collect(), (0..len).map(variance).collect());
            Ok(Estimates { means, variances })
        };
        if !self.may_stop {
            return run(self.steps, 1.0);
        }
        let share = FIRST_RUN_STEPS as f64 / self.steps as f64;
        let first = run(FIRST_RUN_STEPS, share)?;
        match imprecision(&first) {
            // Double the estimate, since so short a run is only a rough guide.
            excess if excess > 1.0 => {
                run(self.steps.min((2.0 * excess * FIRST_RUN_STEPS as f64) as u64), 1.0 - share)
            }
            _ => Ok(first),
        }
    }
}
