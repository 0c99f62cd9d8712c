//! Eight small least-squares problems at once, one in each lane of a vector.

use std::ops::{Index, IndexMut};

use fearless_simd::dispatch;

use super::lanes::LANES;
use crate::Result;
use crate::runtime::{Context, buffer};

/// A number for each problem.
pub type Each = [f64; LANES];

#[inline(always)]
pub fn each(value: impl FnMut(usize) -> f64) -> Each {
    std::array::from_fn(value)
}

/// The lower triangles of symmetric matrices, by rows.
pub struct Abreast {
    size: usize,
    entries: Vec<Each>,
}

impl Index<usize> for Abreast {
    type Output = [Each];

    #[inline(always)]
    fn index(&self, row: usize) -> &[Each] {
        &self.entries[row * (row + 1) / 2..][..=row]
    }
}

impl IndexMut<usize> for Abreast {
    #[inline(always)]
    fn index_mut(&mut self, row: usize) -> &mut [Each] {
        &mut self.entries[row * (row + 1) / 2..][..=row]
    }
}

impl Abreast {
    pub fn zeros(size: usize) -> Result<Self> {
        Ok(Self { size, entries: buffer::zeroed(size * (size + 1) / 2)? })
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn add(&mut self, other: &Self) {
        let pairs = self.entries.iter_mut().zip(&other.entries);
        pairs.for_each(|(sum, more)| *sum = each(|at| sum[at] + more[at]));
    }

    /// Ridge regression, from Gram matrices of unit columns with the target last. A feature takes
    /// part where `members` is 1, and gets a slope of 0 where that is 0.
    pub fn solve(&self, cx: &Context, ridges: &[f64], members: &[Each]) -> Result<Vec<Each>> {
        cx.poll()?;
        let target = self.size - 1;
        let chosen =
            Vec::from_iter((0..target).filter(|&at| members[at] != [0.0; LANES]).chain([target]));
        let last = chosen.len() - 1;
        // Cholesky's factor, with the reciprocals of its diagonal. Those of absent features are 0.
        let mut factor = Self::zeros(chosen.len())?;
        let mut slopes = vec![[0.0; LANES]; target];
        dispatch!(cx.level(), _ => {
            for (row, &feature) in chosen.iter().enumerate() {
                factor[row].iter_mut().zip(&chosen).for_each(|(entry, &at)| *entry = self[feature][at]);
            }
            // By columns, so that the rows' sums are independent and overlap in the processor.
            for column in 0..last {
                let (above, mut below) = factor.entries.split_at_mut((column + 1) * (column + 2) / 2);
                let (known, pivot) = above[column * (column + 1) / 2..].split_at_mut(column);
                let (rest, feature) = (less_products(pivot[0], known, known), chosen[column]);
                let inverse = each(|at| members[feature][at] / (rest[at].max(0.0) + ridges[feature]).sqrt());
                pivot[0] = inverse;
                for row in column + 1..=last {
                    let own;
                    (own, below) = below.split_at_mut(row + 1);
                    let rest = less_products(own[column], own, known);
                    own[column] = each(|at| rest[at] * inverse[at]);
                }
            }
            let mut rests = factor[last].to_vec();
            for row in (0..last).rev() {
                let slope = each(|at| rests[row][at] * factor[row][row][at]);
                for (rest, entry) in rests.iter_mut().zip(&factor[row][..row]) {
                    *rest = each(|at| rest[at] - slope[at] * entry[at]);
                }
                slopes[chosen[row]] = slope;
            }
        });
        Ok(slopes)
    }

    /// The same with no slope under 0, by Júdice and Pires's block principal pivoting. `members`
    /// is a guess and becomes the answer: a good guess leaves one system to solve.
    pub fn solve_nonnegative(
        &self,
        cx: &Context,
        ridges: &[f64],
        members: &mut [Each],
    ) -> Result<Vec<Each>> {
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
                    *gain = each(|at| gain[at] - slope[at] * entry[at]);
                }
            });
            let (mut is_solved, mut wrong) = (true, Vec::with_capacity(target));
            for lane in 0..LANES {
                wrong.clear();
                wrong.extend((0..target).filter(|&at| {
                    if members[at][lane] > 0.0 {
                        slopes[at][lane] < 0.0
                    } else {
                        gains[at][lane] > ROUNDING
                    }
                }));
                stalled[lane] = if wrong.len() < fewest[lane] { 0 } else { stalled[lane] + 1 };
                fewest[lane] = fewest[lane].min(wrong.len());
                // Exchanging only the last is slower, but cannot go round in circles.
                let count = if stalled[lane] > PATIENCE { 1 } else { target };
                wrong
                    .iter()
                    .rev()
                    .take(count)
                    .for_each(|&at| members[at][lane] = 1.0 - members[at][lane]);
                is_solved &= wrong.is_empty();
            }
            steps += 1;
            // Only rounding can keep it going so long.
            if is_solved || steps > 10 * target {
                return Ok(slopes.iter().map(|slope| slope.map(|each| each.max(0.0))).collect());
            }
        }
    }
}

#[inline(always)]
pub fn less_products(mut rest: Each, first: &[Each], second: &[Each]) -> Each {
    for (a, b) in first.iter().zip(second) {
        rest = each(|at| rest[at] - a[at] * b[at]);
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
        let mut gram = Abreast::zeros(size).unwrap();
        for _ in 0..20 {
            let row = Vec::from_iter((0..size).map(|_| each(|_| rng.f64() - 0.3)));
            for (a, b) in (0..size).flat_map(|a| (0..=a).map(move |b| (a, b))) {
                gram[a][b] = each(|at| gram[a][b][at] + row[a][at] * row[b][at]);
            }
        }
        let ridges = vec![0.01; size - 1];
        for cx in contexts() {
            let mut members = vec![[1.0; LANES]; size - 1];
            let free = gram.solve(&cx, &ridges, &members).unwrap();
            let bounded = gram.solve_nonnegative(&cx, &ridges, &mut members).unwrap();
            assert!(members.iter().flatten().any(|&member| member == 0.0));
            for (a, lane) in (0..size - 1).flat_map(|a| (0..LANES).map(move |lane| (a, lane))) {
                let gain = |slopes: &[Each]| {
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
