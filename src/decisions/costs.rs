//! What it costs to trust a model, and the levels to compare that with.

use statrs::distribution::{Binomial, DiscreteCDF};

use super::search::ROUNDING;
use super::{Designs, Model, Search, Selection, Shuffling, TopK};
use crate::Result;
use crate::metrics::Estimate;
use crate::runtime::Context;

/// The regret is that of picking this many designs with the best estimates.
const TOP: usize = 10;

#[derive(Clone, Copy)]
pub struct SearchOptions {
    pub adrs: f64,
    pub recall: f64,
    pub shuffling: Shuffling,
}

/// The simulations that a search needs to reach the two targets.
#[derive(Clone, Copy)]
pub struct Budgets {
    pub to_adrs: usize,
    pub to_recall: usize,
}

impl Budgets {
    fn new(
        cx: &Context,
        designs: &Designs,
        search: &Search,
        options: SearchOptions,
    ) -> Result<Self> {
        let to_adrs = search.to_adrs(cx, &designs.coverage, options.adrs)?;
        Ok(Self { to_adrs, to_recall: search.to_recall(options.recall)? })
    }
}

#[derive(Clone, Copy)]
pub struct Costs {
    pub picked: usize,
    pub adrs: f64,
    pub random_adrs: f64,
    pub recall: f64,
    /// This is None if no design works, or if the model has no estimates.
    pub budgets: Option<Budgets>,
}

impl Costs {
    pub fn new(
        cx: &Context,
        designs: &Designs,
        model: &Model,
        options: SearchOptions,
    ) -> Result<Self> {
        let seed = options.shuffling.seed;
        let Selection { picks, adrs, random_adrs, recall, .. } =
            Selection::new(cx, designs, model, seed)?;
        let budgets = (!picks.is_empty())
            .then(|| {
                Budgets::new(cx, designs, &Search::by_model(cx, designs, model, seed)?, options)
            })
            .transpose()?;
        Ok(Self { picked: picks.len(), adrs, random_adrs, recall, budgets })
    }
}

/// The searches that a model's search is compared with.
pub struct Levels {
    pub perfect: Budgets,
    pub no_model: Budgets,
    without_model: Search,
    front_points: u64,
}

impl Levels {
    /// Returns None if no design works.
    pub fn new(
        cx: &Context,
        designs: &Designs,
        known: &[usize],
        options: SearchOptions,
    ) -> Result<Option<Self>> {
        if designs.working() == 0 {
            return Ok(None);
        }
        let perfect = Search::perfect(cx, designs, options.shuffling.seed)?;
        let without_model = Search::without_model(cx, designs, known, options.shuffling)?;
        Ok(Some(Self {
            perfect: Budgets::new(cx, designs, &perfect, options)?,
            no_model: Budgets::new(cx, designs, &without_model, options)?,
            without_model,
            front_points: designs.geometry.front.corners.len() as u64,
        }))
    }

    /// Returns about how likely a search with no model is to reach `recall` within `budget`. It
    /// takes the front points to be found independently, each with the same chance.
    pub fn chance_without_model(&self, budget: usize, recall: f64) -> f64 {
        let needed = (recall * (1.0 - ROUNDING) * self.front_points as f64).ceil() as u64;
        let found = Binomial::new(self.without_model.recall(budget).min(1.0), self.front_points);
        found.map_or(f64::NAN, |found| found.sf(needed.max(1) - 1))
    }
}

pub fn regret(
    cx: &Context,
    designs: &Designs,
    objective: usize,
    estimate: Estimate,
) -> Result<f64> {
    let model = [(objective, estimate)];
    let candidates = designs.candidates(&model)?;
    if candidates.count() == 0 || designs.working() == 0 {
        return Ok(f64::NAN);
    }
    let estimated = &designs.estimated(cx, &model, &candidates)?[0];
    let count = TOP.min(candidates.count());
    Ok(TopK::new(cx, &designs.points[objective], (&candidates, estimated), count)?.regret)
}
