//! The order in which the models would have the designs simulated.
//!
//! The simple algorithm finds the Pareto layers of every design, which in three objectives takes
//! longer than scoring them. So a large space is first thinned to a random pool, to which we add
//! the designs that are likely to be in its first layers.

use fastrand::Rng;

use super::Frame;
use crate::Result;
use crate::order::{Buckets, Column, Rows};
use crate::pareto::{Front, layers};
use crate::runtime::{Context, buffer};

/// The pool has this many designs for each simulation, so thinning adds next to no variance.
const POOL_FOR_EACH_SIMULATION: usize = 64;
const MIN_POOL: usize = 1 << 13;

/// Designs are numbered by their position in the sorted rows that it was made from.
pub struct SearchOrder {
    /// The pool and the likely favourites, best first. Several models take turns.
    pub designs: Vec<u32>,
    pub is_pooled: Vec<bool>,
    /// A design at the far end of each objective and estimate, and at the near end of each known
    /// objective. They fix the ranges that distances from the front are scaled by.
    pub extremes: Vec<u32>,
}

impl SearchOrder {
    /// `rows` must come from [`Frame::sorted`].
    pub fn new(
        cx: &Context,
        frame: &Frame,
        rows: &[u32],
        budget: usize,
        rng: &mut Rng,
    ) -> Result<Self> {
        let believed = frame.believed(cx, rows)?;
        let (estimates, known) = believed.split_at(frame.estimates.len());
        let of_model = |model| Vec::from_iter(<[_]>::iter(model).chain(known).map(Column::view));
        let models = Vec::from_iter(estimates.chunks(frame.actual.len()).map(of_model));

        let stride = (rows.len() / MIN_POOL.max(POOL_FOR_EACH_SIMULATION * budget)).max(1);
        let mut is_pooled = buffer::zeroed(rows.len())?;
        for block in is_pooled.chunks_mut(stride) {
            block.get_mut(rng.usize(..stride)).into_iter().for_each(|chosen| *chosen = true);
        }
        let (mut is_listed, pool) = (buffer::copy(&is_pooled)?, Rows::Only(flagged(&is_pooled)?));
        for model in models.iter().filter(|_| stride > 1) {
            // A front that is wider than the budget is slow to find, and the pool's serves as well.
            if Front::new(cx, &pool.of_each(cx, model)?)?.corners.len() < budget {
                likely_favourites(cx, model, budget)?.iter().for_each(|&at| is_listed[at] = true);
            }
        }
        let mut listed = flagged(&is_listed)?;
        // The order within a layer is random.
        rng.shuffle(&mut listed);
        let listed = Rows::Only(listed);
        let orders = cx.map(models.len(), models.len() * listed.count(), |model| {
            let layers = layers(cx, &listed.of_each(cx, &models[model])?)?;
            Ok(Buckets::of_all(cx, &layers, layers.len(), |at| at as u32)?.items)
        })?;
        let mut designs = buffer::with_capacity(listed.count())?;
        for at in (0..listed.count()).flat_map(|turn| orders.iter().map(move |each| each[turn])) {
            let design = listed.row(at as usize);
            if std::mem::take(&mut is_listed[design]) {
                designs.push(design as u32);
            }
        }
        let ends = known.iter().flat_map(|each| [each.view(), each.reversed()]);
        let ends = ends.chain(estimates.iter().map(Column::reversed));
        let extremes = ends.map(|each| best_design(cx, &each)).collect::<Result<_>>()?;
        Ok(Self { designs, is_pooled, extremes })
    }
}

/// Deals the designs into parts, and returns the front of each. A design in the first layers has
/// few others that dominate it, and those are unlikely to be in its part.
fn likely_favourites(cx: &Context, points: &[Column], parts: usize) -> Result<Vec<usize>> {
    let len = points[0].len();
    let fronts = cx.map(parts, len, |part| {
        let rows = Rows::Only(buffer::collect((part as u32..len as u32).step_by(parts))?);
        let mask = Front::new(cx, &rows.of_each(cx, points)?)?.mask;
        let mut front = buffer::collect(rows.iter())?;
        front.retain(|&design| mask[design as usize / parts]);
        front.shrink_to_fit();
        Ok(front)
    })?;
    buffer::flatten(fronts, |design| design as usize)
}

fn flagged(flags: &[bool]) -> Result<Vec<u32>> {
    let mut designs = Vec::new();
    for (design, _) in (0..).zip(flags).filter(|&(_, &is_flagged)| is_flagged) {
        buffer::push(&mut designs, design)?;
    }
    Ok(designs)
}

fn best_design(cx: &Context, column: &Column) -> Result<u32> {
    let (best, _) = column.key_range(cx)?;
    Ok((0..column.len()).find(|&design| column.key(design) == best).unwrap_or(0) as u32)
}
