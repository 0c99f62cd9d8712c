//! Least squares from a Gram matrix, with slopes that are free or at least 0.

use super::{Cholesky, Matrix};
use crate::Result;
use crate::runtime::Context;

/// The slopes of the `members`, and 0 for the rest. `gram` is symmetric, with the target last.
pub fn solve_among(
    cx: &Context,
    gram: &Matrix,
    ridges: &[f64],
    members: &[bool],
) -> Result<Vec<f64>> {
    let chosen: Vec<_> = (0..members.len()).filter(|&at| members[at]).collect();
    let mut slopes = vec![0.0; members.len()];
    if chosen.is_empty() {
        return Ok(slopes);
    }
    let mut own = Matrix::zeros(chosen.len(), chosen.len())?;
    for (at, &feature) in chosen.iter().enumerate() {
        let row = &gram[feature];
        own[at][..=at].iter_mut().zip(&chosen).for_each(|(entry, &other)| *entry = row[other]);
    }
    let mut values: Vec<_> = chosen.iter().map(|&at| gram[members.len()][at]).collect();
    Cholesky::new(cx, &own, chosen.len(), |at| ridges[chosen[at]])?.solve(&mut values);
    chosen.iter().zip(values).for_each(|(&at, value)| slopes[at] = value);
    Ok(slopes)
}

/// Júdice and Pires's block principal pivoting, for unit columns. `members` is a guess at the
/// positive slopes, and becomes the answer: a good guess leaves one system to solve.
pub fn solve_nonnegative(
    cx: &Context,
    gram: &Matrix,
    ridges: &[f64],
    members: &mut [bool],
) -> Result<Vec<f64>> {
    const ROUNDING: f64 = 1e-12;
    const PATIENCE: usize = 3;
    let target = members.len();
    let (mut fewest, mut stalled, mut steps) = (usize::MAX, 0, 0);
    loop {
        let slopes = solve_among(cx, gram, ridges, members)?;
        let mut gains = gram[target][..target].to_vec();
        for (at, slope) in slopes.iter().enumerate().filter(|&(at, _)| members[at]) {
            gains.iter_mut().zip(&gram[at]).for_each(|(gain, product)| *gain -= slope * product);
        }
        let is_wrong =
            |&at: &usize| if members[at] { slopes[at] < 0.0 } else { gains[at] > ROUNDING };
        let wrong: Vec<_> = (0..target).filter(is_wrong).collect();
        steps += 1;
        // Only rounding can keep it going so long.
        if wrong.is_empty() || steps > 50 * target {
            return Ok(slopes.into_iter().map(|slope| slope.max(0.0)).collect());
        }
        (fewest, stalled) =
            if wrong.len() < fewest { (wrong.len(), 0) } else { (fewest, stalled + 1) };
        // Exchanging only the last is slower, but cannot go round in circles.
        let first = if stalled > PATIENCE { wrong.len() - 1 } else { 0 };
        wrong[first..].iter().for_each(|&at| members[at] ^= true);
    }
}
