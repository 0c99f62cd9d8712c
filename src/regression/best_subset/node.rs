//! What is left of the problem once some counters are chosen.

use std::ops::Range;

use super::Candidates;
use crate::Result;
use crate::regression::triangle::{DEPENDENT_SQUARE, Triangle};
use crate::runtime::Context;

/// A subset must be better by this share, and this much, so that rounding decides no tie.
const GAIN: f64 = 1e-10;
const EXACT_SQUARES: f64 = 1e-26;

#[derive(Clone)]
pub struct Best {
    pub counters: Vec<usize>,
    pub squares: f64,
}

impl Best {
    /// The sum of squares that another subset must be under.
    pub fn bar(&self) -> f64 {
        self.squares * (1.0 - GAIN) - EXACT_SQUARES
    }

    pub fn consider(&mut self, other: Self) -> bool {
        let is_better = other.squares < self.bar();
        if is_better {
            *self = other;
        }
        is_better
    }
}

pub struct Node {
    pub chosen: Vec<usize>,
    /// Each candidate's number, and its features in the triangle.
    candidates: Vec<(usize, Range<usize>)>,
    /// Of the candidates' features and the target, less all that the chosen ones explain.
    pub triangle: Triangle,
}

impl Node {
    pub fn new(cx: &Context, all: &Triangle, candidates: &Candidates) -> Result<Self> {
        let counters = candidates.counters.iter().map(|features| features.iter().copied());
        Self::arrange(cx, all, Vec::new(), candidates.fixed.clone(), counters.enumerate())
    }

    /// With the candidates at `taken` chosen, and only those at `left` still open, in that order.
    pub fn after(
        &self,
        cx: &Context,
        taken: &[usize],
        left: impl Iterator<Item = usize>,
    ) -> Result<Self> {
        let taken = taken.iter().map(|&at| &self.candidates[at]);
        let chosen = self.chosen.iter().copied().chain(taken.clone().map(|each| each.0)).collect();
        let leading = taken.flat_map(|each| each.1.clone()).collect();
        let left = left.map(|at| self.candidates[at].clone());
        Self::arrange(cx, &self.triangle, chosen, leading, left)
    }

    fn arrange(
        cx: &Context,
        parent: &Triangle,
        chosen: Vec<usize>,
        mut order: Vec<usize>,
        left: impl Iterator<Item = (usize, impl Iterator<Item = usize>)>,
    ) -> Result<Self> {
        let leading = order.len();
        let place = |(counter, features)| {
            let start = order.len() - leading;
            order.extend(features);
            (counter, start..order.len() - leading)
        };
        let candidates = left.map(place).collect();
        let triangle = parent.of(cx, &order)?.without_first(leading);
        Ok(Self { chosen, candidates, triangle })
    }

    pub fn len(&self) -> usize {
        self.candidates.len()
    }

    pub fn position_of(&self, counter: usize) -> usize {
        self.candidates.iter().position(|each| each.0 == counter).expect("an open candidate")
    }

    /// Whether each candidate has one feature.
    pub fn is_plain(&self) -> bool {
        self.triangle.features == self.len()
    }

    /// The chosen counters, with no more.
    pub fn as_it_stands(&self) -> Best {
        Best { counters: self.chosen.clone(), squares: self.triangle.leading_squares()[0] }
    }

    /// For each candidate, the sum of squares with it and all those before it.
    pub fn bounds(&self) -> Vec<f64> {
        let squares = self.triangle.leading_squares();
        self.candidates.iter().map(|(_, features)| squares[features.end]).collect()
    }

    /// For each candidate, the sum of squares with it alone, to the rounding of today's sum.
    pub fn squares_with_each(&self, cx: &Context) -> Result<Vec<f64>> {
        let (squares, products) = self.triangle.squares_and_products();
        let with = |(_, features): &(usize, Range<usize>)| {
            if features.len() > 1 {
                let features: Vec<_> = features.clone().collect();
                return Ok(self.triangle.of(cx, &features)?.residual_squares());
            }
            let (square, product) = (squares[features.start], products[features.start]);
            let gain = if square > DEPENDENT_SQUARE { product * product / square } else { 0.0 };
            Ok(squares[self.triangle.features] - gain)
        };
        self.candidates.iter().map(with).collect()
    }
}
