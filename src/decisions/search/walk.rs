//! Follows ADRS along one order of the designs.
//!
//! The simple algorithm computes the ADRS of each budget's designs afresh. We keep each front
//! point's least shortfall so far, so that a larger budget needs only the designs that it adds.

use std::sync::Arc;

use crate::Result;
use crate::order::Buckets;
use crate::pareto::{Coverage, Lottery};
use crate::runtime::sum::mean;
use crate::runtime::{Context, buffer};

/// The designs in the order of a search, up to where it has found the whole front.
pub struct Order {
    designs: Vec<u32>,
    /// Where each layer starts, if the order within the layers is left to chance.
    layers: Option<Vec<u32>>,
}

impl Order {
    pub fn layered(Buckets { mut items, starts }: Buckets, needed: usize) -> Self {
        items.truncate(needed);
        items.shrink_to_fit();
        Self { designs: items, layers: Some(starts) }
    }

    /// Draws one order within each layer. `needed` must be the end of a layer.
    pub fn drawn(layers: &Buckets, needed: usize, seed: u64) -> Result<Self> {
        let mut designs = buffer::copy(&layers.items[..needed])?;
        let mut rng = fastrand::Rng::with_seed(seed);
        for ends in layers.starts.windows(2).take_while(|ends| ends[1] as usize <= needed) {
            rng.shuffle(&mut designs[ends[0] as usize..ends[1] as usize]);
        }
        Ok(Self { designs, layers: None })
    }

    /// Returns the positions of the layer that `budget` ends inside, or an empty range at `budget`.
    fn unfinished(&self, budget: usize) -> std::ops::Range<usize> {
        let Some(starts) = &self.layers else { return budget..budget };
        let next = starts.partition_point(|&start| (start as usize) < budget);
        match starts[next] as usize {
            end if end == budget => budget..budget,
            end => starts[next - 1] as usize..end,
        }
    }
}

pub struct Walker<'a> {
    order: &'a Order,
    /// The number of designs that are surely simulated.
    passed: usize,
    /// Each front point's least shortfall among those designs.
    least: Vec<f64>,
    /// The lottery of the layer that starts at `passed`, once it has been needed.
    lottery: Option<Arc<Lottery>>,
}

impl<'a> Walker<'a> {
    pub fn new(order: &'a Order, least: &[f64]) -> Result<Self> {
        Ok(Self { order, passed: 0, least: buffer::copy(least)?, lottery: None })
    }

    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self { least: buffer::copy(&self.least)?, lottery: self.lottery.clone(), ..*self })
    }

    pub fn work_to(&self, budget: usize) -> usize {
        budget - self.passed + self.least.len()
    }

    /// `budget` must be at least 1, and no smaller than in earlier calls.
    pub fn adrs_at(&mut self, cx: &Context, coverage: &Coverage, budget: usize) -> Result<f64> {
        let designs = &self.order.designs;
        if budget >= designs.len() {
            return Ok(0.0);
        }
        let layer = self.order.unfinished(budget);
        if layer.start > self.passed {
            coverage.lower(cx, &designs[self.passed..layer.start], &mut self.least)?;
            (self.passed, self.lottery) = (layer.start, None);
        }
        if layer.is_empty() {
            return Ok(mean(&self.least));
        }
        let lottery = match &mut self.lottery {
            Some(lottery) => lottery,
            none => none.insert(Arc::new(coverage.lottery(cx, &designs[layer], &self.least)?)),
        };
        Ok(lottery.mean_adrs(budget - self.passed))
    }
}
