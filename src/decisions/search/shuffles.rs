//! The search with no model, in which the estimates are shuffled among the designs.
//!
//! The simple algorithm draws each shuffle afresh. We give each design a key that steps through
//! evenly spaced values from one shuffle to the next, from a random start and by a random stride.
//! Each shuffle is still uniform, but every design gets its share of good and poor estimates, so
//! the mean needs far fewer shuffles.

use std::borrow::Cow;

use super::recall::Finds;
use super::walk::Order;
use super::{Layering, Search, front_copies};
use crate::Result;
use crate::decisions::{Designs, Model};
use crate::order::{Buckets, Column, Kind, Rows, argsort, lexicographic_order};
use crate::pareto::layers;
use crate::runtime::{Context, buffer};

/// The shuffles total about this many rows of the table.
const SHUFFLED_ROWS: usize = 1 << 18;
/// These are powers of two, so that an odd stride visits every step.
const MIN_SHUFFLES: usize = 2;
const MAX_SHUFFLES: usize = 128;

/// How the random orders are drawn.
#[derive(Clone, Copy)]
pub struct Shuffling {
    pub seed: u64,
    /// The rows of the whole table. With many groups, each gets fewer shuffles.
    pub table_rows: usize,
}

impl Search {
    /// Shuffles the model's own estimates, with their ties and gaps.
    pub fn shuffled(
        cx: &Context,
        designs: &Designs,
        model: &Model,
        how: Shuffling,
    ) -> Result<Self> {
        if model.is_empty() {
            return Self::by_model(cx, designs, model, how.seed);
        }
        let estimates = designs.estimated(cx, model, &designs.candidates(model)?)?;
        let sorted = Rows::Only(lexicographic_order(cx, &estimates)?);
        deal(cx, designs, Some(&sorted.of_each(cx, &estimates)?), &designs.known(model), how)
    }

    /// Shuffles estimates that are all different, in place of every objective but the `known` ones.
    pub fn without_model(
        cx: &Context,
        designs: &Designs,
        known: &[usize],
        how: Shuffling,
    ) -> Result<Self> {
        deal(cx, designs, None, known, how)
    }
}

/// Deals the rows of `estimates`, which are sorted, to the designs in the order of random keys.
/// Without `estimates`, the keys themselves serve.
///
/// The work is done on positions in the order of the known objectives, which keeps it in the cache.
fn deal(
    cx: &Context,
    designs: &Designs,
    estimates: Option<&[Column]>,
    known: &[usize],
    how: Shuffling,
) -> Result<Search> {
    let count = designs.count();
    if known.is_empty() {
        // Nothing tells the designs apart, so every order is equally likely.
        let one_layer = Layering { numbers: buffer::zeroed(count)?, count: 1 };
        return Search::layered(cx, designs, &one_layer, how.seed);
    }
    let sorted = designs.sorted_by(cx, known)?;
    let known = designs.actual(cx, known, &sorted)?;
    let front = positions_of(cx, designs, front_copies(cx, designs)?, &sorted)?;
    let bits = (SHUFFLED_ROWS / how.table_rows).clamp(MIN_SHUFFLES, MAX_SHUFFLES).ilog2();
    let drawn = cx.map(1 << bits, count << bits, |shuffle| {
        let mut rng = fastrand::Rng::with_seed(how.seed);
        let keys = buffer::collect((0..count).map(|_| {
            let (start, stride) = (rng.u64(..), (rng.u64(..) | 1) << (u64::BITS - bits));
            start.wrapping_add(stride.wrapping_mul(shuffle as u64))
        }))?;
        let keys = [Column::strided(Kind::Unsigned, Cow::Owned(keys), 1)];
        let mut dealt = Rows::All(count);
        if let Some(estimates) = estimates {
            let mut order = argsort(cx, &keys[0])?.order;
            order.truncate(estimates[0].len());
            dealt = Rows::Only(order);
        }
        let mut believed = dealt.of_each(cx, &known)?;
        believed.extend(estimates.unwrap_or(&keys).iter().map(Column::view));
        let layering = Layering::new(layers(cx, &believed)?, &dealt, count)?;
        let layers = layering.sort(cx, |position| sorted.row(position) as u32)?;
        let finds = Finds::new(&front, designs.working(), &layering, &layers)?;
        let needed = finds.complete_at();
        Ok((Order::drawn(&layers, needed, rng.u64(..).wrapping_add(shuffle as u64))?, finds))
    })?;
    let (orders, finds) = drawn.into_iter().unzip();
    Ok(Search { finds, orders })
}

/// Replaces each design of `front` by its position in `sorted`.
fn positions_of(cx: &Context, designs: &Designs, front: Buckets, sorted: &Rows) -> Result<Buckets> {
    let mut positions = buffer::zeroed::<u32>(designs.working())?;
    for (position, design) in (0..).zip(sorted.iter().take(positions.len())) {
        if designs.is_on_front(design as usize) {
            positions[design as usize] = position;
        }
    }
    Ok(Buckets { items: cx.gather(&front.items, |design| positions[design])?, ..front })
}
