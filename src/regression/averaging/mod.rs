//! Weighted means of the least-squares fits on subsets of the features.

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
    /// With `may_stop`, a method that can tell when fewer are enough takes only those.
    Sampled {
        count: u64,
        seed: u64,
        may_stop: bool,
    },
}

/// For standardised columns.
pub struct Average {
    pub coefficients: Vec<f64>,
    /// Each feature's share of the weight.
    pub inclusion: Vec<f64>,
    pub standard_errors: Option<Vec<f64>>,
}

impl Average {
    /// Of the one subset that has every feature.
    pub fn of_one(coefficients: Vec<f64>) -> Self {
        Self { inclusion: vec![1.0; coefficients.len()], coefficients, standard_errors: None }
    }
}

/// Eqs. 12 and 13 of Li and Zhou.
pub fn published_average(cx: &Context, triangle: &Triangle, subsets: Subsets) -> Result<Average> {
    match subsets {
        Subsets::All => enumerate::average(cx, triangle, weights::Published),
        Subsets::Sampled { count, seed, .. } => sample::average(cx, triangle, count, seed),
    }
}

/// The part of [`published_average`] that one of the `2^bits` ranges of the subsets holds.
pub fn published_sums(
    cx: &Context,
    triangle: &Triangle,
    range: u64,
    bits: usize,
) -> Result<Vec<f64>> {
    enumerate::range_sums(cx, triangle, weights::Published, range, bits)
}

/// Adds up the sums of `count` tasks pairwise, in an order that no thread count changes. They are
/// `share` of the job.
fn add_up(
    cx: &Context,
    count: u64,
    share: f64,
    task: impl Fn(u64) -> Result<Vec<f64>> + Sync,
) -> Result<Vec<f64>> {
    fn halve(
        cx: &Context,
        tasks: std::ops::Range<u64>,
        task: &(impl Fn(u64) -> Result<Vec<f64>> + Sync),
    ) -> Result<Vec<f64>> {
        let middle = tasks.start + (tasks.end - tasks.start) / 2;
        if middle == tasks.start {
            return task(middle);
        }
        add_both(cx, || halve(cx, tasks.start..middle, task), || halve(cx, middle..tasks.end, task))
    }
    halve(cx, 0..count, &|index| task(index).inspect(|_| cx.advance(share / count as f64)))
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

/// Random numbers for one task, unrelated to those of any other task or seed.
pub fn stream(seed: u64, task: u64) -> fastrand::Rng {
    let base = fastrand::Rng::with_seed(seed).u64(..);
    fastrand::Rng::with_seed(fastrand::Rng::with_seed(base ^ task).u64(..))
}
