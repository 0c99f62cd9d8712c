//! Dominance in three or more objectives, by Bentley's multidimensional divide and conquer. The
//! front takes O(n log^(d-1) n).
//!
//! Points are in lexicographic order, so only the first half can dominate the second. To compare
//! two sets, we split both at one rank of one objective. The low part of the first set then beats
//! the high part of the second in that objective, so their comparison can ignore it. For speed,
//! small sets compare all pairs with vector instructions.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::tile::Tile;
use crate::Result;
use crate::order::{MAX_LANES, load, partition};
use crate::runtime::{Context, buffer};

/// Sets up to this size are compared pair by pair.
const LEAF: usize = 256;
/// Two sets are also compared pair by pair if either is this small.
const FEW: usize = 64;
const _: () = assert!(FEW >= MAX_LANES);

/// A set of points in any order, stored by column.
struct PointSet<'a> {
    /// Each point's position in lexicographic order.
    places: &'a mut [u32],
    /// The lower bound found so far on each point's layer.
    layers: &'a mut [u32],
    ranks: Vec<&'a mut [u32]>,
    spill: &'a mut [u32],
}

/// Returns a non-zero flag for each dominated point, and overwrites `ranks`.
pub fn dominated(cx: &Context, ranks: &mut [Vec<u32>]) -> Result<Vec<u32>> {
    let len = ranks[0].len();
    let [mut places, mut layers, mut spill] = working_columns(len)?;
    let ranks = ranks.iter_mut().map(Vec::as_mut_slice).collect();
    let points = PointSet { places: &mut places, layers: &mut layers, ranks, spill: &mut spill };
    let size = keep_front(cx, points)?;
    layers.fill(1);
    places[..size].iter().for_each(|&place| layers[place as usize] = 0);
    Ok(layers)
}

/// Returns each point's layer, and overwrites `ranks`.
pub fn layers(cx: &Context, ranks: &mut [Vec<u32>]) -> Result<Vec<u32>> {
    let [mut places, mut layers, mut spill] = working_columns(ranks[0].len())?;
    let ranks = ranks.iter_mut().map(Vec::as_mut_slice).collect();
    let points = PointSet { places: &mut places, layers: &mut layers, ranks, spill: &mut spill };
    find_layers(cx, points, 0)?;
    cx.scatter(&places, |point| layers[point])
}

fn working_columns(len: usize) -> Result<[Vec<u32>; 3]> {
    Ok([buffer::collect(0..len as u32)?, buffer::zeroed(len)?, buffer::zeroed(len)?])
}

/// Takes points in lexicographic order, moves their front to the start, and returns its size.
fn keep_front(cx: &Context, mut points: PointSet) -> Result<usize> {
    let len = points.len();
    if len <= LEAF {
        dispatch!(cx.level(), simd => compare_within(simd, &mut points))?;
        return Ok(points.keep_undominated(0, 0..len));
    }
    let (half, objectives) = (len / 2, points.ranks.len());
    let (first, second) = points.split_at(half);
    let sizes = cx.join(len, || keep_front(cx, first), || keep_front(cx, second))?;
    let (mut first, mut second) = points.split_at(half);
    compare::<true>(cx, first.split_at(sizes.0).0, second.split_at(sizes.1).0, objectives)?;
    Ok(points.keep_undominated(sizes.0, half..half + sizes.1))
}

/// Finds the layers of points whose `places` are consecutive from `start`, in any order.
fn find_layers(cx: &Context, mut points: PointSet, start: u32) -> Result<()> {
    let (len, objectives) = (points.len(), points.ranks.len());
    if len <= LEAF {
        points.sort_by_place(start);
        return dispatch!(cx.level(), simd => compare_within(simd, &mut points));
    }
    let middle = start + len as u32 / 2;
    let half = points.partition(cx, None, middle);
    find_layers(cx, points.split_at(half).0, start)?;
    let (first, second) = points.split_at(half);
    compare::<false>(cx, first, second, objectives)?;
    find_layers(cx, points.split_at(half).1, middle)
}

/// Raises the layer of each `later` point above that of every `earlier` point that is no worse in
/// the first `objectives` ranks. With `ANY`, the layer only records whether there is such a point.
fn compare<const ANY: bool>(
    cx: &Context,
    mut earlier: PointSet,
    mut later: PointSet,
    objectives: usize,
) -> Result<()> {
    let (sizes, rows) = ((earlier.len(), later.len()), earlier.len() + later.len());
    if sizes.0 == 0 || sizes.1 == 0 {
        return Ok(());
    }
    let Some(last) = objectives.checked_sub(1) else {
        let forced = range(cx, earlier.layers).1 + 1;
        later.layers.iter_mut().for_each(|layer| *layer = forced.max(*layer));
        return Ok(());
    };
    let (earlier_range, later_range) =
        (range(cx, earlier.ranks[last]), range(cx, later.ranks[last]));
    if earlier_range.0 > later_range.1 {
        return Ok(());
    }
    if earlier_range.1 <= later_range.0 {
        return compare::<ANY>(cx, earlier, later, last);
    }
    if sizes.0.min(sizes.1) <= FEW || rows <= 2 * LEAF {
        return dispatch!(cx.level(), simd => {
            compare_pairs::<_, ANY>(simd, &earlier, &mut later, objectives)
        });
    }

    let pivot = later_range.0.midpoint(earlier_range.1) + 1;
    let lows = (earlier.partition(cx, Some(last), pivot), later.partition(cx, Some(last), pivot));
    compare::<ANY>(cx, earlier.split_at(lows.0).0, later.split_at(lows.1).1, last)?;
    let (earlier, later) = (earlier.split_at(lows.0), later.split_at(lows.1));
    cx.join(
        rows * objectives,
        || compare::<ANY>(cx, earlier.0, later.0, objectives),
        || compare::<ANY>(cx, earlier.1, later.1, objectives),
    )?;
    Ok(())
}

#[simd]
fn compare_pairs<S: Simd, const ANY: bool>(
    simd: S,
    earlier: &PointSet,
    later: &mut PointSet,
    objectives: usize,
) -> Result<()> {
    let tile = Tile::new(simd, &earlier.ranks[..objectives], earlier.layers)?;
    for (point, layer) in later.layers.iter_mut().enumerate() {
        if !ANY || *layer == 0 {
            let forced = tile.forced_layer::<ANY>(
                earlier.len(),
                #[inline(always)]
                |objective| later.ranks[objective][point],
            );
            *layer = forced.max(*layer);
        }
    }
    Ok(())
}

/// Finds the layers within a small set, which must be in lexicographic order.
#[simd]
fn compare_within<S: Simd>(simd: S, points: &mut PointSet) -> Result<()> {
    let mut tile = Tile::new(simd, &points.ranks, &[])?;
    for (point, layer) in points.layers.iter_mut().enumerate() {
        let forced = tile.forced_layer::<false>(
            point,
            #[inline(always)]
            |objective| points.ranks[objective][point],
        );
        *layer = forced.max(*layer);
        tile.set_layer(point, *layer);
    }
    Ok(())
}

fn range(cx: &Context, values: &[u32]) -> (u32, u32) {
    let widen = |(low, high), &value: &u32| (value.min(low), value.max(high));
    dispatch!(cx.level(), _ => values.iter().fold((u32::MAX, 0), widen))
}

impl PointSet<'_> {
    fn len(&self) -> usize {
        self.places.len()
    }

    fn split_at(&mut self, middle: usize) -> (PointSet<'_>, PointSet<'_>) {
        let (places, layers) = (self.places.split_at_mut(middle), self.layers.split_at_mut(middle));
        let ranks: (Vec<_>, Vec<_>) =
            self.ranks.iter_mut().map(|ranks| ranks.split_at_mut(middle)).unzip();
        let spill = self.spill.split_at_mut(middle);
        (
            PointSet { places: places.0, layers: layers.0, ranks: ranks.0, spill: spill.0 },
            PointSet { places: places.1, layers: layers.1, ranks: ranks.1, spill: spill.1 },
        )
    }

    /// Returns all columns, with `places` last, and the scratch column.
    fn columns(&mut self) -> (Vec<&mut [u32]>, &mut [u32]) {
        let ranks = self.ranks.iter_mut().map(|ranks| &mut **ranks);
        (ranks.chain([&mut *self.layers, &mut *self.places]).collect(), self.spill)
    }

    /// Partitions the points at `pivot` by their rank in `objective`, or by `places` if that is
    /// None. Returns the number of low points.
    fn partition(&mut self, cx: &Context, objective: Option<usize>, pivot: u32) -> usize {
        let (mut columns, spill) = self.columns();
        let keys = columns.swap_remove(objective.unwrap_or(columns.len() - 1));
        dispatch!(cx.level(), simd => partition_columns(simd, keys, columns, spill, pivot))
    }

    fn sort_by_place(&mut self, start: u32) {
        let (mut columns, spill) = self.columns();
        let places = columns.pop().expect("the places are a column");
        for column in columns {
            places
                .iter()
                .zip(&*column)
                .for_each(|(place, &item)| spill[(place - start) as usize] = item);
            column.copy_from_slice(spill);
        }
        places.iter_mut().zip(start..).for_each(|(place, sorted)| *place = sorted);
    }

    /// Packs the undominated points in the range `points` from `start` on, and returns their end.
    fn keep_undominated(&mut self, start: usize, points: std::ops::Range<usize>) -> usize {
        let mut end = start;
        for column in self.ranks.iter_mut().chain([&mut self.places]) {
            end = start;
            for point in points.clone() {
                column[end] = column[point];
                end += usize::from(self.layers[point] == 0);
            }
        }
        self.layers[start..end].fill(0);
        end
    }
}

#[simd]
fn partition_columns<S: Simd>(
    simd: S,
    keys: &mut [u32],
    others: Vec<&mut [u32]>,
    spill: &mut [u32],
    pivot: u32,
) -> usize {
    for column in others {
        partition(
            simd,
            column,
            spill,
            #[inline(always)]
            |offset, items: S::u32s| (items, load(simd, keys, offset).simd_lt(pivot)),
        );
    }
    partition(
        simd,
        keys,
        spill,
        #[inline(always)]
        |_, keys: S::u32s| (keys, keys.simd_lt(pivot)),
    )
}
