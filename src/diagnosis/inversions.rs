//! Keeps the costliest pairs of neighbours that an estimate puts in the wrong order.
//!
//! An inversion costs the regret of choosing the worse design, times the weight of the better one.
//! For each design, only the worst neighbour that the estimate prefers can be the costliest. A walk
//! along a line in the estimate's order finds it, without visiting all pairs.

use super::tally::Point;
use crate::Result;
use crate::metrics::relative_error;
use crate::runtime::buffer;

const LISTED: usize = 10;

#[derive(Clone, Copy, Debug)]
pub struct Inversion {
    pub parameter: usize,
    /// The row that is actually better, and the row that the estimate prefers.
    pub better: u32,
    pub preferred: u32,
    pub regret: f64,
    pub weight: f64,
    /// The number of the line, and that of the better design's value, which identify that design.
    design: (usize, u32),
}

impl Inversion {
    pub fn cost(&self) -> f64 {
        self.regret * self.weight
    }
}

/// A row's actual value, negated if it is maximised, and its weight.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct Stake {
    pub loss: f64,
    pub weight: f64,
}

/// The costliest inversions along one parameter's lines, costliest first.
pub struct Costliest<'a> {
    pub found: Vec<Inversion>,
    parameter: usize,
    stakes: &'a [Stake],
    is_maximized: bool,
    walk: Vec<Point>,
}

impl<'a> Costliest<'a> {
    pub fn new(parameter: usize, stakes: &'a [Stake], is_maximized: bool) -> Self {
        Self { found: Vec::new(), parameter, stakes, is_maximized, walk: Vec::new() }
    }

    pub fn add(&mut self, number: usize, line: &[Point]) -> Result<()> {
        let (stakes, flip) = (self.stakes, if self.is_maximized { u32::MAX } else { 0 });
        let stake = |point: &Point| stakes[point.row as usize];
        let worst = line.iter().map(|each| stake(each).loss).fold(f64::MIN, f64::max);
        let most = |own: Stake| relative_error(own.loss, worst) * own.weight;
        if !line.iter().any(|each| most(stake(each)) > self.least_cost()) {
            return Ok(());
        }
        let mut walk = std::mem::take(&mut self.walk);
        walk.clear();
        buffer::extend(&mut walk, line.iter().copied())?;
        walk.sort_unstable_by_key(|each| (each.ranks[1] ^ flip, each.value, each.ranks[0]));
        // These are the worst row so far, and the worst one of another design than that row's.
        let mut rivals: [Option<&Point>; 2] = [None; 2];
        for tied in walk.chunk_by(|first, second| first.ranks[1] == second.ranks[1]) {
            for own in tied {
                let rival = rivals.into_iter().flatten().find(|each| each.value != own.value);
                if let Some(rival) = rival.filter(|rival| stake(rival).loss > stake(own).loss) {
                    self.offer(Inversion {
                        parameter: self.parameter,
                        better: own.row,
                        preferred: rival.row,
                        regret: relative_error(stake(own).loss, stake(rival).loss),
                        weight: stake(own).weight,
                        design: (number, own.value),
                    });
                }
            }
            for own in tied {
                let [is_worst, is_second] =
                    rivals.map(|each| each.is_none_or(|each| stake(own).loss > stake(each).loss));
                let is_repeat = rivals[0].is_some_and(|worst| worst.value == own.value);
                rivals = match (is_worst, is_repeat) {
                    (true, true) => [Some(own), rivals[1]],
                    (true, false) => [Some(own), rivals[0]],
                    (false, false) if is_second => [rivals[0], Some(own)],
                    _ => rivals,
                };
            }
        }
        self.walk = walk;
        Ok(())
    }

    /// The cost that an inversion must exceed to be listed.
    fn least_cost(&self) -> f64 {
        self.found.get(LISTED - 1).map_or(0.0, Inversion::cost)
    }

    fn offer(&mut self, new: Inversion) {
        let same = self.found.iter().position(|each| each.design == new.design);
        if new.cost() > same.map_or(self.least_cost(), |at| self.found[at].cost()) {
            self.found.retain(|each| each.design != new.design);
            self.found.push(new);
            keep_costliest(&mut self.found);
        }
    }
}

/// Inversions of equal cost stay in their order.
pub fn keep_costliest(inversions: &mut Vec<Inversion>) {
    inversions.sort_by(|first, second| second.cost().total_cmp(&first.cost()));
    inversions.truncate(LISTED);
}
