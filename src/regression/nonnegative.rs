//! Least squares in which some coefficients may not be negative.
//!
//! This is Lawson and Hanson's active-set method, with two departures. It works on the triangle of
//! the rows, so no step depends on their number. And it starts from the free fit, less the features
//! that come out negative, since most features usually stay.

use super::triangle::{DEPENDENT_SQUARE, Triangle};
use crate::Result;
use crate::runtime::Context;

/// A feature joins the fit only if it explains more than this share of the target's variance.
const LEAST_GAIN: f64 = 1e-26;
/// Only rounding errors can make the method take more steps than this for each feature.
const STEPS_PER_FEATURE: usize = 5;

pub struct Solution {
    pub coefficients: Vec<f64>,
    /// The residual sum of squares.
    pub squares: f64,
}

impl Triangle {
    /// `nonnegative` has a flag for each feature, or is empty if all are free.
    pub fn solve_nonnegative(&self, cx: &Context, nonnegative: &[bool]) -> Result<Solution> {
        let coefficients = self.solve();
        if !coefficients.iter().zip(nonnegative).any(|(&each, &is_held)| is_held && each < 0.0) {
            return Ok(Solution { coefficients, squares: self.residual_squares() });
        }
        // Free features come first, so that a dependent feature is always one that is held.
        let mut order = Vec::from_iter(0..self.features);
        order.sort_by_key(|&feature| nonnegative[feature]);
        let triangle = self.of(cx, &order)?;
        let mut set = ActiveSet { cx, nonnegative, fitted: order.len(), order, triangle };
        let mut current = set.solve();
        while set.blocked(&current).next().is_some() {
            set.release(&current)?;
            current = set.solve();
        }
        for _ in 0..STEPS_PER_FEATURE * self.features {
            let Some(best) = set.most_useful() else { break };
            set.admit(best)?;
            current = set.descend(current)?;
        }
        Ok(Solution { coefficients: current, squares: set.triangle.leading_squares()[set.fitted] })
    }
}

struct ActiveSet<'a> {
    cx: &'a Context,
    nonnegative: &'a [bool],
    /// The features in the order of `triangle`. The first `fitted` are in the fit, and the rest 0.
    order: Vec<usize>,
    fitted: usize,
    triangle: Triangle,
}

impl ActiveSet<'_> {
    /// Fits the features that are in the fit, whatever their signs.
    fn solve(&self) -> Vec<f64> {
        let mut coefficients = vec![0.0; self.order.len()];
        for (&feature, each) in self.order.iter().zip(self.triangle.solve_first(self.fitted)) {
            coefficients[feature] = each;
        }
        coefficients
    }

    /// Lists the features in the fit that should be positive, and are not.
    fn blocked(&self, coefficients: &[f64]) -> impl Iterator<Item = usize> {
        let fitted = self.order[..self.fitted].iter().copied();
        fitted.filter(|&feature| self.nonnegative[feature] && coefficients[feature] <= 0.0)
    }

    /// Takes the `blocked` features out of the fit.
    fn release(&mut self, coefficients: &[f64]) -> Result<()> {
        let mut is_out = vec![true; self.order.len()];
        self.order[..self.fitted].iter().for_each(|&feature| is_out[feature] = false);
        self.blocked(coefficients).for_each(|feature| is_out[feature] = true);
        let mut positions = Vec::from_iter(0..self.order.len());
        positions.sort_by_key(|&at| is_out[self.order[at]]);
        self.fitted = is_out.iter().filter(|&&is_out| !is_out).count();
        self.rearrange(&positions)
    }

    fn admit(&mut self, position: usize) -> Result<()> {
        let mut positions = Vec::from_iter(0..self.order.len());
        positions[self.fitted..=position].rotate_right(1);
        self.fitted += 1;
        self.rearrange(&positions)
    }

    fn rearrange(&mut self, positions: &[usize]) -> Result<()> {
        self.triangle = self.triangle.of(self.cx, positions)?;
        self.order = positions.iter().map(|&at| self.order[at]).collect();
        Ok(())
    }

    /// Finds the position of the feature whose positive coefficient would explain the most.
    fn most_useful(&self) -> Option<usize> {
        let (squares, products) = self.triangle.squares_and_products(self.fitted);
        let gain = |&at: &usize| products[at] * products[at].abs() / squares[at];
        let useful = (self.fitted..self.order.len()).filter(|at| squares[*at] > DEPENDENT_SQUARE);
        let best = useful.max_by(|a, b| gain(a).total_cmp(&gain(b)));
        best.filter(|at| gain(at) > LEAST_GAIN)
    }

    /// Moves from feasible coefficients towards the fit, and releases each feature that reaches 0.
    fn descend(&mut self, mut current: Vec<f64>) -> Result<Vec<f64>> {
        loop {
            let goal = self.solve();
            let reach = |at: usize| current[at] / (current[at] - goal[at]).max(f64::MIN_POSITIVE);
            let first = self.blocked(&goal).min_by(|&a, &b| reach(a).total_cmp(&reach(b)));
            let Some(first) = first else { return Ok(goal) };
            let step = reach(first);
            current.iter_mut().zip(&goal).for_each(|(each, goal)| *each += step * (goal - *each));
            current[first] = 0.0;
            self.release(&current)?;
        }
    }
}
