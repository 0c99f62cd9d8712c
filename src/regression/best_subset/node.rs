//! A node of the search: the least-squares problem that remains once some counters are chosen.

use std::ops::Range;

use super::Candidates;
use crate::Result;
use crate::regression::triangle::{DEPENDENT_SQUARE, Triangle};
use crate::runtime::Context;

/// A subset must win by these relative and absolute margins, so that rounding decides no tie.
const GAIN: f64 = 1e-10;
const EXACT_SQUARES: f64 = 1e-26;

#[derive(Clone)]
pub struct Best {
    pub counters: Vec<usize>,
    pub squares: f64,
}

impl Best {
    /// Another subset is better if its sum of squares is below this.
    pub fn cutoff(&self) -> f64 {
        self.squares * (1.0 - GAIN) - EXACT_SQUARES
    }

    pub fn consider(&mut self, other: Self) -> bool {
        let is_better = other.squares < self.cutoff();
        if is_better {
            *self = other;
        }
        is_better
    }
}

/// What it takes to fit a subset in which some coefficients may not be negative.
pub struct Signs<'a> {
    pub all: &'a Triangle,
    pub candidates: &'a Candidates,
    pub nonnegative: &'a [bool],
}

impl Signs<'_> {
    /// A subset's sum of squares with free coefficients is a lower bound on this one.
    pub fn fit(&self, cx: &Context, counters: Vec<usize>) -> Result<Best> {
        let chosen = counters.iter().flat_map(|&counter| &self.candidates.counters[counter]);
        let features = Vec::from_iter(self.candidates.fixed.iter().chain(chosen).copied());
        let flags = Vec::from_iter(features.iter().map(|&feature| self.nonnegative[feature]));
        let squares = self.all.of(cx, &features)?.solve_nonnegative(cx, &flags)?.squares;
        Ok(Best { counters, squares })
    }
}

pub struct SearchNode<'a> {
    /// `None` if all coefficients are free.
    pub signs: Option<&'a Signs<'a>>,
    pub chosen: Vec<usize>,
    /// Each remaining counter's number, and the range of its features in the triangle.
    candidates: Vec<(usize, Range<usize>)>,
    /// The factor of the candidates' features and the target, with the chosen ones regressed out.
    pub triangle: Triangle,
}

impl<'a> SearchNode<'a> {
    pub fn new(
        cx: &Context,
        all: &Triangle,
        candidates: &Candidates,
        signs: Option<&'a Signs>,
    ) -> Result<Self> {
        let counters = candidates.counters.iter().map(|features| features.iter().copied());
        let root =
            Self::arrange(cx, all, Vec::new(), candidates.fixed.clone(), counters.enumerate())?;
        Ok(Self { signs, ..root })
    }

    /// Returns the node that chooses the candidates at `taken` and keeps those at `left`, in order.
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
        Ok(Self { signs: self.signs, ..Self::arrange(cx, &self.triangle, chosen, leading, left)? })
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
        Ok(Self { signs: None, chosen, candidates, triangle })
    }

    pub fn len(&self) -> usize {
        self.candidates.len()
    }

    pub fn position_of(&self, counter: usize) -> usize {
        self.candidates.iter().position(|each| each.0 == counter).expect("an open candidate")
    }

    pub fn has_single_features(&self) -> bool {
        self.triangle.features == self.len()
    }

    /// Returns the subset of only the counters chosen so far.
    pub fn current(&self, cx: &Context) -> Result<Best> {
        match self.signs {
            Some(signs) => signs.fit(cx, self.chosen.clone()),
            None => Ok(Best { counters: self.chosen.clone(), squares: self.free_squares() }),
        }
    }

    /// Returns the sum of squares of the counters chosen so far, with free coefficients.
    pub fn free_squares(&self) -> f64 {
        self.triangle.leading_squares()[0]
    }

    /// Like `squares_with_each`, but keeps the signs. Only the least entry is sure to be exact, and
    /// the others may be lower bounds that exceed it.
    pub fn signed_squares_with_each(&self, cx: &Context) -> Result<Vec<f64>> {
        let (mut squares, mut least) = (self.squares_with_each(cx)?, f64::INFINITY);
        let Some(signs) = self.signs else { return Ok(squares) };
        let mut order = Vec::from_iter(0..self.len());
        order.sort_by(|&a, &b| squares[a].total_cmp(&squares[b]));
        for at in order {
            if squares[at] <= least * (1.0 + GAIN) {
                let counters = self.chosen.iter().copied().chain([self.candidates[at].0]);
                squares[at] = signs.fit(cx, counters.collect())?.squares;
                least = least.min(squares[at]);
            }
        }
        Ok(squares)
    }

    /// Returns the sum of squares after adding each candidate together with all before it.
    pub fn bounds(&self) -> Vec<f64> {
        let squares = self.triangle.leading_squares();
        self.candidates.iter().map(|(_, features)| squares[features.end]).collect()
    }

    /// Returns the sum of squares after adding each candidate alone. Its rounding error is relative
    /// to the current sum of squares.
    pub fn squares_with_each(&self, cx: &Context) -> Result<Vec<f64>> {
        let (squares, products) = self.triangle.squares_and_products(0);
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
