//! Makes a plan, or adds a round to one.

use fastrand::Rng;

use super::allocation::Planned;
use super::frame::State;
use super::imputation::Imputation;
use super::search_order::SearchOrder;
use super::strata::stratify;
use super::{Allocation, CERTAIN, Frame, LEFT_OUT, RESERVE};
use crate::order::{Buckets, Rows};
use crate::pareto::Falloff;
use crate::runtime::{Context, buffer};
use crate::scoring::Groups;
use crate::{Error, Result};

/// This share of each round looks for the front. The rest is drawn at random.
const FRONT_SHARE: f64 = 0.3;
/// With fewer new simulations, a sample cannot have enough strata for a variance.
const MIN_BUDGET: usize = 20;
/// Past this budget for each stratum, the strata are made anew so that they stay small.
const MOST_FOR_EACH_STRATUM: usize = 24;

/// Plans `budget` simulations in each group, including those that were planned or run `earlier`.
pub fn plan(
    cx: &Context,
    frame: &Frame,
    groups: Groups,
    earlier: &Planned,
    (budget, seed): (usize, u64),
) -> Result<Allocation> {
    let last_round = earlier.selected.iter().chain(earlier.drawn).copied().max().unwrap_or(0);
    let round = last_round.checked_add(1).ok_or(Error::TooLarge { what: "rounds", limit: 255 })?;
    let by_group = frame.map_groups(cx, groups, |rows| {
        let rng = Rng::with_seed(seed.wrapping_add(u64::from(last_round) << 32));
        Planner::new(cx, frame, &rows, earlier, round, rng)?.spend(budget)
    })?;
    let mut whole = Allocation::empty(frame.states.len())?;
    for (rows, own) in by_group {
        for (design, row) in rows.into_iter().map(|row| row as usize).enumerate() {
            whole.strata[row] = own.strata[design];
            if own.selected[design] > 0 {
                (whole.selected[row], whole.drawn[row]) = (own.selected[design], own.drawn[design]);
            }
        }
    }
    Ok(whole)
}

/// Plans one group, whose designs are numbered by their position in `rows`.
struct Planner<'a> {
    cx: &'a Context,
    frame: &'a Frame<'a>,
    rows: Vec<u32>,
    plan: Allocation,
    round: u8,
    rng: Rng,
}

impl<'a> Planner<'a> {
    fn new(
        cx: &'a Context,
        frame: &'a Frame,
        group: &Rows,
        earlier: &Planned,
        round: u8,
        rng: Rng,
    ) -> Result<Self> {
        let mut rows = buffer::collect(group.iter())?;
        rows.retain(|&row| frame.state(row).is_in_space() || earlier.strata[row as usize] > 0);
        let rows = frame.sorted(cx, &rows, |row| earlier.tag(row))?;
        let mut plan = Allocation::empty(rows.len())?;
        if round > 1 {
            plan.strata = cx.gather(&rows, |row| earlier.strata[row])?;
            plan.selected = cx.gather(&rows, |row| earlier.selected[row])?;
            plan.drawn = cx.gather(&rows, |row| earlier.drawn[row])?;
        }
        let states = cx.gather(&rows, |row| frame.states[row])?;
        for design in (0..rows.len()).filter(|&design| states[design] == State::Working) {
            plan.select(design, round);
        }
        Ok(Self { cx, frame, rows, plan, round, rng })
    }

    fn spend(mut self, budget: usize) -> Result<(Vec<u32>, Allocation)> {
        let (budget, spent) = (budget.min(self.rows.len()), self.spent());
        let (is_new, is_whole) = (self.needs_new_strata(budget), budget == self.rows.len());
        let least = (spent + if is_new { MIN_BUDGET } else { 0 }).min(self.rows.len());
        if budget < least {
            return Err(Error::SmallBudget { least, spent });
        }
        match (is_new, is_whole) {
            (true, true) => (0..budget).for_each(|design| self.make_certain(design)),
            (true, false) => self.start(budget)?,
            (false, true) => self.draw_more(budget - spent)?,
            (false, false) if budget > spent => {
                self.draw_more(budget - spent - for_the_front(budget - spent))?;
                self.scout(budget)?;
            }
            (false, false) => {}
        }
        Ok((self.rows, self.plan))
    }

    fn needs_new_strata(&self, budget: usize) -> bool {
        let strata = &self.plan.strata;
        let sampled = strata.iter().max().map_or(0, |&last| last.saturating_sub(CERTAIN));
        let certain = strata.iter().filter(|&&stratum| stratum == CERTAIN).count();
        let room = (certain + MOST_FOR_EACH_STRATUM * sampled as usize).max(self.spent());
        strata.contains(&LEFT_OUT) || budget > room
    }

    fn spent(&self) -> usize {
        self.plan.selected.iter().filter(|&&round| round > 0).count()
    }

    fn make_certain(&mut self, design: usize) {
        if self.plan.strata[design] != CERTAIN {
            self.plan.strata[design] = CERTAIN;
            self.plan.draw(design, self.round);
        }
    }

    /// Draws a new sample. Designs that are already selected stand only for themselves.
    fn start(&mut self, budget: usize) -> Result<()> {
        let SearchOrder { mut designs, is_pooled, extremes } =
            SearchOrder::new(self.cx, self.frame, &self.rows, budget, &mut self.rng)?;
        let mut left = budget - self.spent();
        for design in 0..self.rows.len() {
            match self.plan.selected[design] {
                0 => self.plan.strata[design] = RESERVE,
                _ => self.make_certain(design),
            }
        }
        let draws = left - for_the_front(left);
        for &design in extremes.iter().take((left - draws) / 4).chain(&designs) {
            if left > draws && self.plan.selected[design as usize] == 0 {
                self.make_certain(design as usize);
                left -= 1;
            }
        }
        designs.retain(|&each| is_pooled[each as usize] && self.plan.selected[each as usize] == 0);
        for (number, mut stratum) in (CERTAIN + 1..).zip(stratify(&designs, budget - draws, draws)?)
        {
            self.rng.shuffle(&mut stratum.designs);
            for (at, &design) in stratum.designs.iter().enumerate() {
                self.plan.strata[design as usize] = number;
                if at < stratum.draws {
                    self.plan.draw(design as usize, self.round);
                }
            }
        }
        Ok(())
    }

    /// Adds draws to the strata that have the fewest, until they cost `left` simulations.
    fn draw_more(&mut self, mut left: usize) -> Result<()> {
        let Allocation { strata, drawn, .. } = &self.plan;
        let mut pool = buffer::collect(0..self.rows.len() as u32)?;
        pool.retain(|&design| strata[design as usize] > CERTAIN);
        self.rng.shuffle(&mut pool);
        pool.sort_by_key(|&design| drawn[design as usize] == 0);
        let count = strata.iter().max().map_or(0, |&last| last as usize + 1);
        let queues = Buckets::new(self.cx, &pool, strata, count)?;
        let mut open = buffer::collect(0..count)?;
        self.rng.shuffle(&mut open);
        for place in 0.. {
            open.retain(|&stratum| place < queues.get(stratum).len());
            for design in open.iter().map(|&stratum| queues.get(stratum)[place] as usize) {
                if left > 0 && self.plan.drawn[design] == 0 {
                    left -= usize::from(self.plan.selected[design] == 0);
                    self.plan.draw(design, self.round);
                }
            }
            if left == 0 || open.is_empty() {
                break;
            }
        }
        Ok(())
    }

    /// Spends the rest of the budget on the designs that the results so far put nearest the front,
    /// or on the models' next favourites if there are too few results.
    fn scout(&mut self, budget: usize) -> Result<()> {
        let Self { cx, frame, rows, plan, rng, .. } = self;
        let mut designs = SearchOrder::new(cx, frame, rows, budget, rng)?.designs;
        let is_open = |design: u32| frame.state(rows[design as usize]) == State::Unsimulated;
        designs.retain(|&design| is_open(design) && plan.selected[design as usize] == 0);
        let mut population = cx.gather(&designs, |design| rows[design])?;
        let selected = (0..rows.len()).filter(|&at| plan.selected[at] > 0 && !is_open(at as u32));
        for design in selected {
            buffer::push(&mut population, rows[design])?;
        }
        let mut promise = buffer::zeroed::<f64>(designs.len())?;
        let expansion = rows.len() as f64 / (population.len() - designs.len()) as f64;
        let imputation = Imputation::new(cx, frame, &population, |_| expansion, rows.len())?;
        if imputation.is_informed() {
            let seed = rng.u64(..);
            for weights in imputation.map(cx, Falloff { s: 1000.0, k: 1.0 }, seed, Ok)? {
                promise.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight);
            }
        }
        let mut order = buffer::collect(0..designs.len())?;
        order.sort_by(|&first, &second| promise[second].total_cmp(&promise[first]));
        for &at in order.iter().take(budget - self.spent()) {
            self.plan.select(designs[at] as usize, self.round);
        }
        Ok(())
    }
}

fn for_the_front(simulations: usize) -> usize {
    (FRONT_SHARE * simulations as f64) as usize
}
