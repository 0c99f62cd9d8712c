//! Batched Cholesky: solves eight small ridge regressions at once.
//!
//! The simple way solves them in turn, but their rows are too short to fill vectors. Here each
//! problem takes one lane, so the scalar algorithm runs on whole vectors.

use std::ops::{Index, IndexMut};

use fearless_simd::dispatch;

use super::lanes::LANES;
use crate::Result;
use crate::runtime::{Context, buffer};

/// One number for each problem.
pub type Batch = [f64; LANES];

#[inline(always)]
pub fn batch(value: impl FnMut(usize) -> f64) -> Batch {
    std::array::from_fn(value)
}

/// The lower triangle of each problem's Gram matrix, stored row by row.
pub struct BatchedGram {
    size: usize,
    entries: Vec<Batch>,
}

impl Index<usize> for BatchedGram {
    type Output = [Batch];

    #[inline(always)]
    fn index(&self, row: usize) -> &[Batch] {
        &self.entries[row * (row + 1) / 2..][..=row]
    }
}

impl IndexMut<usize> for BatchedGram {
    #[inline(always)]
    fn index_mut(&mut self, row: usize) -> &mut [Batch] {
        &mut self.entries[row * (row + 1) / 2..][..=row]
    }
}

impl BatchedGram {
    pub fn zeros(size: usize) -> Result<Self> {
        Ok(Self { size, entries: buffer::zeroed(size * (size + 1) / 2)? })
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn add(&mut self, other: &Self) {
        let pairs = self.entries.iter_mut().zip(&other.entries);
        pairs.for_each(|(sum, more)| *sum = batch(|at| sum[at] + more[at]));
    }

    /// Returns the ridge slopes. The columns must have length 1, with the target last. A feature is
    /// in a problem where `members` is 1, and gets a slope of 0 where it is 0.
    pub fn solve(&self, cx: &Context, ridges: &[f64], members: &[Batch]) -> Result<Vec<Batch>> {
        cx.poll()?;
        let target = self.size - 1;
        let chosen =
            Vec::from_iter((0..target).filter(|&at| members[at] != [0.0; LANES]).chain([target]));
        let last = chosen.len() - 1;
        // The factor stores the reciprocals of its diagonal, which are 0 for excluded features.
        let mut factor = Self::zeros(chosen.len())?;
        let mut slopes = vec![[0.0; LANES]; target];
        dispatch!(cx.level(), _ => {
            for (row, &feature) in chosen.iter().enumerate() {
                factor[row].iter_mut().zip(&chosen).for_each(|(entry, &at)| *entry = self[feature][at]);
            }
            // Going by columns makes the rows' sums independent, so the CPU can overlap them.
            for column in 0..last {
                let (above, mut below) = factor.entries.split_at_mut((column + 1) * (column + 2) / 2);
                let (known, pivot) = above[column * (column + 1) / 2..].split_at_mut(column);
                let (rest, feature) = (less_products(pivot[0], known, known), chosen[column]);
                let inverse = batch(|at| members[feature][at] / (rest[at].max(0.0) + ridges[feature]).sqrt());
                pivot[0] = inverse;
                for row in column + 1..=last {
                    let own;
                    (own, below) = below.split_at_mut(row + 1);
                    let rest = less_products(own[column], own, known);
                    own[column] = batch(|at| rest[at] * inverse[at]);
                }
            }
            let mut rests = factor[last].to_vec();
            for row in (0..last).rev() {
                let slope = batch(|at| rests[row][at] * factor[row][row][at]);
                for (rest, entry) in rests.iter_mut().zip(&factor[row][..row]) {
                    *rest = batch(|at| rest[at] - slope[at] * entry[at]);
                }
                slopes[chosen[row]] = slope;
            }
        });
        Ok(slopes)
    }

    /// Keeps the slopes that are flagged `nonnegative` so, by Júdice and Pires's block principal
    /// pivoting. `members` starts as a guess at the slopes other than 0, and ends as the answer.
    pub fn solve_nonnegative(
        &self,
        cx: &Context,
        ridges: &[f64],
        nonnegative: &[bool],
        members: &mut [Batch],
    ) -> Result<Vec<Batch>> {
        const ROUNDING: f64 = 1e-12;
        const PATIENCE: usize = 3;
        let target = self.size - 1;
        let (mut fewest, mut stalled, mut steps) = ([usize::MAX; LANES], [0; LANES], 0);
        loop {
            let slopes = self.solve(cx, ridges, members)?;
            let mut gains = self[target].to_vec();
            dispatch!(cx.level(), _ => for (row, slope) in slopes.iter().enumerate() {
                gains[row] = less_products(gains[row], &self[row], &slopes);
                for (gain, entry) in gains.iter_mut().zip(&self[row][..row]) {
                    *gain = batch(|at| gain[at] - slope[at] * entry[at]);
                }
            });
            let (mut is_solved, mut wrong) = (true, Vec::with_capacity(target));
            for lane in 0..LANES {
                wrong.clear();
                wrong.extend((0..target).filter(|&at| {
                    if members[at][lane] > 0.0 {
                        nonnegative[at] && slopes[at][lane] < 0.0
                    } else {
                        !nonnegative[at] || gains[at][lane] > ROUNDING
                    }
                }));
                stalled[lane] = if wrong.len() < fewest[lane] { 0 } else { stalled[lane] + 1 };
                fewest[lane] = fewest[lane].min(wrong.len());
                // Exchanging only the last feature is slower, but cannot cycle.
                let count = if stalled[lane] > PATIENCE { 1 } else { target };
                for &at in wrong.iter().rev().take(count) {
                    members[at][lane] = 1.0 - members[at][lane];
                }
                is_solved &= wrong.is_empty();
            }
            steps += 1;
            // Only rounding errors can make it take this many steps.
            if is_solved || steps > 10 * target {
                let clipped = |(slope, &is_held): (Batch, &bool)| {
                    if is_held { slope.map(|each| each.max(0.0)) } else { slope }
                };
                return Ok(slopes.into_iter().zip(nonnegative).map(clipped).collect());
            }
        }
    }
}

#[inline(always)]
pub fn less_products(mut rest: Batch, first: &[Batch], second: &[Batch]) -> Batch {
    for (a, b) in first.iter().zip(second) {
        rest = batch(|at| rest[at] - a[at] * b[at]);
    }
    rest
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::contexts;

    #[test]
    fn slopes_meet_the_conditions_of_a_minimum() {
        let (size, mut rng) = (12, fastrand::Rng::with_seed(0));
        let mut gram = BatchedGram::zeros(size).unwrap();
        for _ in 0..20 {
            let row = Vec::from_iter((0..size).map(|_| batch(|_| rng.f64() - 0.3)));
            for (a, b) in (0..size).flat_map(|a| (0..=a).map(move |b| (a, b))) {
                gram[a][b] = batch(|at| gram[a][b][at] + row[a][at] * row[b][at]);
            }
        }
        let ridges = vec![0.01; size - 1];
        for cx in contexts() {
            let mut members = vec![[1.0; LANES]; size - 1];
            let free = gram.solve(&cx, &ridges, &members).unwrap();
            let bounded =
                gram.solve_nonnegative(&cx, &ridges, &vec![true; size - 1], &mut members).unwrap();
            assert!(members.iter().flatten().any(|&member| member == 0.0));
            for (a, lane) in (0..size - 1).flat_map(|a| (0..LANES).map(move |lane| (a, lane))) {
                let gain = |slopes: &[Batch]| {
                    let fitted =
                        (0..size - 1).map(|b| gram[a.max(b)][a.min(b)][lane] * slopes[b][lane]);
                    gram[size - 1][a][lane] - fitted.sum::<f64>() - ridges[a] * slopes[a][lane]
                };
                assert!(gain(&free).abs() < 1e-10);
                assert!(
                    gain(&bounded) < 1e-10 && (gain(&bounded) * bounded[a][lane]).abs() < 1e-10
                );
            }
        }
    }
}
