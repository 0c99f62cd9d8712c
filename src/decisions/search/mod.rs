//! What it costs to find the front by simulating a model's favourites first.
//!
//! The search goes through the Pareto layers of the estimated points. Within a layer the order is
//! random, and every figure is the mean over that order.

mod recall;
mod shuffles;
mod walk;

use self::recall::Finds;
pub use self::shuffles::Shuffling;
use self::walk::{Order, Walker};
use super::{Designs, Model};
use crate::Result;
use crate::order::{Buckets, Rows, lexicographic_order};
use crate::pareto::{Coverage, layers, layers_down_to};
use crate::runtime::sum::mean;
use crate::runtime::{Context, buffer};

/// ADRS is exact if the size of each layer times the number of front points is at most this.
const EXACT_PAIRS: usize = 1 << 20;
/// Otherwise it is the mean over random orders, which total about this many designs.
const DRAWN_DESIGNS: usize = 1 << 22;
/// A front point takes about as much work as this many designs.
const FRONT_POINT_WORK: usize = 32;
const MIN_DRAWS: usize = 4;
const MAX_DRAWS: usize = 256;
/// A figure that misses its target by this fraction or less has only been rounded the wrong way.
pub const ROUNDING: f64 = 1e-12;

/// The figures are means over `finds` and over `orders`. The space must have a working design.
pub struct Search {
    finds: Vec<Finds>,
    orders: Vec<Order>,
}

/// The layer of each design, and the number of layers.
struct Layering {
    numbers: Vec<u32>,
    count: usize,
}

impl Layering {
    /// `numbers` holds the layers of the `candidates`. The other designs make up a last layer.
    fn new(numbers: Vec<u32>, candidates: &Rows, designs: usize) -> Result<Self> {
        let last = numbers.iter().max().map_or(0, |deepest| deepest + 1);
        Ok(Self { numbers: candidates.spread(numbers, designs, last)?, count: last as usize + 1 })
    }

    /// Lists `design(index)` for each index of `numbers`, layer after layer.
    fn sort(&self, cx: &Context, design: impl Fn(usize) -> u32 + Copy + Sync) -> Result<Buckets> {
        Buckets::of_all(cx, &self.numbers, self.count, design)
    }
}

impl Search {
    pub fn by_model(cx: &Context, designs: &Designs, model: &Model, seed: u64) -> Result<Self> {
        let candidates = designs.candidates(model)?;
        let believed = designs.believed(cx, model, &candidates)?;
        // A search ends when it has the whole front, so deeper layers do not matter.
        let numbers = match candidates {
            Rows::All(_) => layers_down_to(cx, &believed, &designs.geometry.front.corners)?,
            Rows::Only(_) => layers(cx, &believed)?,
        };
        Self::layered(cx, designs, &Layering::new(numbers, &candidates, designs.count())?, seed)
    }

    /// A perfect model puts the true front first, and the rest of its order does not matter.
    pub fn perfect(cx: &Context, designs: &Designs, seed: u64) -> Result<Self> {
        let numbers =
            cx.tabulate(designs.count(), |design| u32::from(!designs.is_on_front(design)))?;
        Self::layered(cx, designs, &Layering { numbers, count: 2 }, seed)
    }

    /// Returns the share of the distinct front points that the budget finds.
    pub fn recall(&self, budget: usize) -> f64 {
        let total = self.finds.iter().map(|finds| finds.recall(budget)).sum::<f64>();
        total / self.finds.len() as f64
    }

    /// Returns the ADRS after each of `budgets`, which must be in rising order.
    pub fn adrs(&self, cx: &Context, coverage: &Coverage, budgets: &[u32]) -> Result<Vec<f64>> {
        let (mut walkers, mut curve) =
            (self.walkers(coverage)?, buffer::with_capacity(budgets.len())?);
        for &budget in budgets {
            curve.push(self.walk(cx, coverage, &mut walkers, budget as usize)?);
        }
        Ok(curve)
    }

    /// Returns the least budget whose recall is at least `target`.
    pub fn to_recall(&self, target: f64) -> Result<usize> {
        least_budget(self.longest(), |budget| Ok(self.recall(budget) >= target * (1.0 - ROUNDING)))
    }

    /// Returns the least budget whose ADRS is at most `target`.
    pub fn to_adrs(&self, cx: &Context, coverage: &Coverage, target: f64) -> Result<usize> {
        // A budget that falls short is below all later trials, so they go on from its state.
        let mut short = self.walkers(coverage)?;
        least_budget(self.longest(), |budget| {
            let mut trial = short.iter().map(Walker::try_clone).collect::<Result<Vec<_>>>()?;
            let is_enough =
                self.walk(cx, coverage, &mut trial, budget)? <= target * (1.0 + ROUNDING);
            if !is_enough {
                short = trial;
            }
            Ok(is_enough)
        })
    }

    fn layered(cx: &Context, designs: &Designs, layering: &Layering, seed: u64) -> Result<Self> {
        let layers = layering.sort(cx, |design| design as u32)?;
        let finds = Finds::new(&front_copies(cx, designs)?, designs.working(), layering, &layers)?;
        let (needed, corners) = (finds.complete_at(), designs.geometry.front.corners.len());
        let sizes = layers.starts.windows(2).take_while(|ends| (ends[0] as usize) < needed);
        let widest = sizes.map(|ends| ends[1] - ends[0]).max().unwrap_or(0);
        if widest as usize * corners <= EXACT_PAIRS {
            return Ok(Self { orders: vec![Order::layered(layers, needed)], finds: vec![finds] });
        }
        let layers = Buckets::new(cx, designs.canonical(cx)?, &layering.numbers, layering.count)?;
        let draws = DRAWN_DESIGNS / (needed + FRONT_POINT_WORK * corners);
        let mut rng = fastrand::Rng::with_seed(seed);
        let seeds = Vec::from_iter((0..draws.clamp(MIN_DRAWS, MAX_DRAWS)).map(|_| rng.u64(..)));
        let draw = |number: usize| Order::drawn(&layers, needed, seeds[number]);
        Ok(Self { orders: cx.map(seeds.len(), seeds.len() * needed, draw)?, finds: vec![finds] })
    }

    /// Returns a budget that is sure to find the whole front.
    fn longest(&self) -> usize {
        self.finds.iter().map(Finds::complete_at).max().unwrap_or(0)
    }

    fn walkers(&self, coverage: &Coverage) -> Result<Vec<Walker<'_>>> {
        let worst = coverage.worst_shortfalls()?;
        self.orders.iter().map(|order| Walker::new(order, &worst)).collect()
    }

    /// Advances the walkers to `budget`, and returns their mean ADRS.
    fn walk(
        &self,
        cx: &Context,
        coverage: &Coverage,
        walkers: &mut [Walker],
        budget: usize,
    ) -> Result<f64> {
        if self.finds.iter().all(|finds| budget <= finds.leading_failures) {
            return Ok(f64::INFINITY);
        }
        let work = walkers.iter().map(|walker| walker.work_to(budget)).sum();
        let each = cx.map_mut(walkers, work, |walker| walker.adrs_at(cx, coverage, budget))?;
        Ok(mean(&each))
    }
}

/// Returns the designs on the front, with a bucket for each distinct point.
fn front_copies(cx: &Context, designs: &Designs) -> Result<Buckets> {
    let front = &designs.geometry.front;
    if front.size == front.corners.len() {
        let starts = buffer::collect(0..front.size as u32 + 1)?;
        return Ok(Buckets { items: buffer::copy(&front.corners)?, starts });
    }
    let mut rows = buffer::with_capacity(front.size)?;
    rows.extend((0..front.mask.len() as u32).filter(|&design| front.mask[design as usize]));
    let rows = Rows::Only(rows);
    let order = lexicographic_order(cx, &rows.of_each(cx, designs.points)?)?;
    let items = cx.gather(&order, |index| rows.row(index) as u32)?;
    let is_copy = |&first: &u32, &second: &u32| {
        designs.points.iter().all(|each| each.key(first as usize) == each.key(second as usize))
    };
    let mut starts = buffer::with_capacity(front.corners.len() + 1)?;
    starts.push(0);
    for copies in items.chunk_by(is_copy) {
        starts.push(starts[starts.len() - 1] + copies.len() as u32);
    }
    Ok(Buckets { items, starts })
}

/// Finds the least budget that `is_enough`, given that `enough` is. Most answers are small, and
/// small budgets are cheap to try, so the trials grow from 1 before they bisect.
fn least_budget(
    mut enough: usize,
    mut is_enough: impl FnMut(usize) -> Result<bool>,
) -> Result<usize> {
    let mut short = 0;
    while enough - short > 1 {
        let trial = (4 * short + 1).min(short.midpoint(enough));
        if is_enough(trial)? { enough = trial } else { short = trial }
    }
    Ok(enough)
}
