//! Model averaging: weighted means of the least-squares fits on subsets of the features.

mod chain;
mod enumerate;
mod gibbs;
mod posterior;
mod prior;
mod sample;
mod walk;
mod weights;

pub use enumerate::from_sums;
pub use posterior::posterior_average;

use super::triangle::Triangle;
use crate::Result;
use crate::runtime::Context;

#[derive(Clone, Copy)]
pub enum Subsets {
    All,
    /// With `may_stop`, a sampler that can estimate its own precision may stop before `count`.
    Sampled {
        count: u64,
        seed: u64,
        may_stop: bool,
    },
}

/// A mean over subsets, for standardised columns.
pub struct Average {
    pub coefficients: Vec<f64>,
    /// For each feature, the share of the total weight in the subsets that include it.
    pub inclusion: Vec<f64>,
    pub standard_errors: Option<Vec<f64>>,
}

impl Average {
    /// Wraps a single fit that includes every feature.
    pub fn of_one(coefficients: Vec<f64>) -> Self {
        Self { inclusion: vec![1.0; coefficients.len()], coefficients, standard_errors: None }
    }
}

/// Returns AODM's average, exactly or from a sample of the subsets.
pub fn published_average(cx: &Context, triangle: &Triangle, subsets: Subsets) -> Result<Average> {
    match subsets {
        Subsets::All => enumerate::average(cx, triangle, weights::Published),
        Subsets::Sampled { count, seed, .. } => sample::average(cx, triangle, count, seed),
    }
}

/// Returns the sums behind [`published_average`] for one of `2^bits` ranges of the subsets.
pub fn published_sums(
    cx: &Context,
    triangle: &Triangle,
    range: u64,
    bits: usize,
) -> Result<Vec<f64>> {
    enumerate::range_sums(cx, triangle, weights::Published, range, bits)
}

/// Adds up the results of `tasks` pairwise, in the same order whatever the thread count. Each
/// counts as `share` of the progress.
fn add_up(
    cx: &Context,
    tasks: std::ops::Range<u64>,
    share: f64,
    task: &(impl Fn(u64) -> Result<Vec<f64>> + Sync),
) -> Result<Vec<f64>> {
    let middle = tasks.start.midpoint(tasks.end);
    if middle == tasks.start {
        return task(middle).inspect(|_| cx.advance(share));
    }
    let half = |tasks| add_up(cx, tasks, share, task);
    add_both(cx, || half(tasks.start..middle), || half(middle..tasks.end))
}

fn add_both(
    cx: &Context,
    first: impl FnOnce() -> Result<Vec<f64>> + Send,
    second: impl FnOnce() -> Result<Vec<f64>> + Send,
) -> Result<Vec<f64>> {
    let (mut sums, later) = cx.join(usize::MAX, first, second)?;
    sums.iter_mut().zip(later).for_each(|(sum, later)| *sum += later);
    Ok(sums)
}

/// Returns a random number generator that is unrelated to that of any other task or seed.
pub fn stream(seed: u64, task: u64) -> fastrand::Rng {
    let base = fastrand::Rng::with_seed(seed).u64(..);
    fastrand::Rng::with_seed(fastrand::Rng::with_seed(base ^ task).u64(..))
}
