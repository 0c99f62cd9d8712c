//! Nearest-neighbour search: for each query point, the least cost of any site (a point or segment).
//!
//! The simple algorithm tries every site, which we do for few sites, with one query in each vector
//! lane. Many sites go into a bounding volume hierarchy with eight children for each node, where
//! the lanes hold bounding volumes (hulls) or sites. The search skips any hull whose lower bound on
//! the cost is no better than the best so far.

use fearless_simd::{f64x8, prelude::*};
use fearless_simd_macros::simd;

use super::distance::in_records;
use super::shapes::Shape;
use crate::Result;
use crate::linalg::lanes::LANES;
use crate::runtime::{Context, buffer};

const LEAF_VECTORS: usize = 4;
const LEAF: usize = LEAF_VECTORS * LANES;
/// The number of queries that are answered together.
pub const BATCH: usize = 4 * LANES;

pub trait LeastCosts: Sync {
    /// `queries` has one array for each objective. Queries that are not `wanted` may get any cost.
    fn least_costs<S: Simd>(
        &self,
        simd: S,
        queries: &[[f64; BATCH]],
        wanted: impl Fn(usize) -> bool,
    ) -> [f64; BATCH];
}

/// Records in groups of eight. Each group has one vector for each field.
struct Transposed {
    values: Vec<f64>,
    fields: usize,
    count: usize,
}

impl Transposed {
    /// Pads the records to a multiple of `multiple` with copies of the last one.
    fn transpose(mut values: Vec<f64>, fields: usize, multiple: usize) -> Result<Self> {
        let count = values.len() / fields;
        let padding =
            values[values.len() - fields..].repeat(count.next_multiple_of(multiple) - count);
        buffer::extend_once(&mut values, padding.into_iter())?;
        let mut records = vec![0.0; LANES * fields];
        for vector in values.chunks_exact_mut(LANES * fields) {
            records.copy_from_slice(vector);
            for (field, lanes) in vector.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
                *lanes = std::array::from_fn(|lane| records[lane * fields + field]);
            }
        }
        Ok(Self { values, fields, count })
    }

    #[inline(always)]
    fn vector(&self, vector: usize) -> &[[f64; LANES]] {
        &self.values.as_chunks().0[vector * self.fields..][..self.fields]
    }
}

pub struct Nearest<T> {
    shape: T,
    /// The sites, one record after another, if there are too few for a tree.
    few: Vec<f64>,
    /// Level 0 holds the sites, level 1 the leaves' hulls, and so on up to the root's children.
    levels: Vec<Transposed>,
}

impl<T: Shape> Nearest<T> {
    /// `sites` must hold at least one site, with each site's fields adjacent.
    pub fn new(cx: &Context, shape: T, mut sites: Vec<f64>) -> Result<Self> {
        let (fields, objectives) = (shape.fields(), shape.objectives());
        let count = sites.len() / fields;
        // Hulls prune less as objectives are added.
        if count <= 64 * objectives * objectives.min(16) {
            return Ok(Self { shape, few: sites, levels: Vec::new() });
        }
        if !T::IS_PATH {
            let mut order = buffer::collect((0..count as u32).map(|site| (0.0, site)))?;
            arrange(cx, shape, &sites, &mut order)?;
            let order = buffer::collect(order.into_iter().map(|(_, site)| site))?;
            sites = in_records(&order, fields, |site, field| sites[site * fields + field])?;
        }
        let mut levels = Vec::new();
        for run in std::iter::successors(Some(LEAF), |run| Some(run * LANES))
            .take_while(|&run| run < count)
        {
            let mut hulls = buffer::zeroed(count.div_ceil(run) * shape.hull_fields())?;
            cx.for_chunks(&mut hulls, shape.hull_fields(), count, |node, hull| {
                shape.enclose(
                    &sites[node * run * fields..count.min((node + 1) * run) * fields],
                    hull,
                );
            })?;
            levels.push(Transposed::transpose(hulls, shape.hull_fields(), LANES)?);
        }
        levels.insert(0, Transposed::transpose(sites, fields, LEAF)?);
        Ok(Self { shape, few: Vec::new(), levels })
    }

    #[inline(always)]
    fn try_all<S: Simd>(&self, simd: S, queries: &[[f64; BATCH]], costs: &mut [f64; BATCH]) {
        let queries = &queries[..self.shape.objectives()];
        let mut least = [f64x8::splat(simd, f64::INFINITY); BATCH / LANES];
        for site in self.few.chunks_exact(self.shape.fields()) {
            for (vector, least) in least.iter_mut().enumerate() {
                *least = least.min(self.shape.cost(
                    #[inline(always)]
                    |objective: usize| {
                        f64x8::from_slice(simd, &queries[objective][vector * LANES..][..LANES])
                    },
                    #[inline(always)]
                    |field: usize| f64x8::splat(simd, site[field]),
                ));
            }
        }
        for (least, costs) in least.iter().zip(costs.as_chunks_mut().0) {
            least.store_array(costs);
        }
    }
}

impl<T: Shape> LeastCosts for Nearest<T> {
    #[inline(always)]
    fn least_costs<S: Simd>(
        &self,
        simd: S,
        queries: &[[f64; BATCH]],
        wanted: impl Fn(usize) -> bool,
    ) -> [f64; BATCH] {
        let mut costs = [f64::INFINITY; BATCH];
        if self.levels.is_empty() {
            self.try_all(simd, queries, &mut costs);
        } else {
            for (query, cost) in costs.iter_mut().enumerate().filter(|&(query, _)| wanted(query)) {
                *cost = search(simd, self, (queries, query), self.levels.len() - 1, 0, *cost);
            }
        }
        costs
    }
}

/// Returns the least cost of a site under `node`, or `best` if that is less.
#[simd]
fn search<S: Simd, T: Shape>(
    simd: S,
    tree: &Nearest<T>,
    query: (&[[f64; BATCH]], usize),
    level: usize,
    node: usize,
    mut best: f64,
) -> f64 {
    let (queries, index) = (&query.0[..tree.shape.objectives()], query.1 % BATCH);
    let hulls = tree.levels[level].vector(node);
    let bounds = tree.shape.hull_cost(
        #[inline(always)]
        |objective: usize| f64x8::splat(simd, queries[objective][index]),
        #[inline(always)]
        |field: usize| f64x8::load_array_ref(simd, &hulls[field]),
    );
    let children = (1 << LANES.min(tree.levels[level].count - node * LANES)) - 1;
    let mut open = bounds.simd_lt(best).to_bitmask() & children;
    // The nearest hull goes first, since it is likeliest to rule out the others.
    let mut next = bounds.simd_eq(bounds.reduce_min()).to_bitmask();
    while open != 0 {
        let lane = next.trailing_zeros() as usize;
        let child = node * LANES + lane;
        if level > 1 {
            best = search(simd, tree, query, level - 1, child, best);
        } else {
            let mut least = f64x8::splat(simd, best);
            for vector in child * LEAF_VECTORS..(child + 1) * LEAF_VECTORS {
                let sites = tree.levels[0].vector(vector);
                least = least.min(tree.shape.cost(
                    #[inline(always)]
                    |objective: usize| f64x8::splat(simd, queries[objective][index]),
                    #[inline(always)]
                    |field: usize| f64x8::load_array_ref(simd, &sites[field]),
                ));
            }
            best = least.reduce_min();
        }
        open &= bounds.simd_lt(best).to_bitmask() & !(1 << lane);
        next = open;
    }
    best
}

/// Orders points as in a k-d tree, splitting the widest objective, so that each node is compact.
fn arrange(
    cx: &Context,
    shape: impl Shape,
    points: &[f64],
    order: &mut [(f64, u32)],
) -> Result<()> {
    let (len, objectives) = (order.len(), shape.objectives());
    if len <= LEAF {
        return Ok(());
    }
    let coordinate = |point: u32, objective: usize| points[point as usize * objectives + objective];
    let width = |objective: usize| {
        let sample =
            order.iter().step_by(len / LEAF).map(|&(_, point)| coordinate(point, objective));
        let (low, high) = sample
            .fold((f64::MAX, f64::MIN), |(low, high), value| (value.min(low), value.max(high)));
        shape.width(low, high).abs().to_bits()
    };
    let widest = (0..objectives).max_by_key(|&objective| width(objective)).unwrap_or(0);
    order.iter_mut().for_each(|(key, point)| *key = coordinate(*point, widest));
    let middle = len.next_power_of_two() / 2;
    order.select_nth_unstable_by(middle, |(first, _), (second, _)| first.total_cmp(second));
    let (low, high) = order.split_at_mut(middle);
    cx.join(len, || arrange(cx, shape, points, low), || arrange(cx, shape, points, high))?;
    Ok(())
}
