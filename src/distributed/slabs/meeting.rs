//! The pairs among rows that have come together, by the kernel that scores a space in memory.

use bytemuck::{Pod, Zeroable};

use super::Partial;
use crate::Result;
use crate::metrics::{EarlierPairs, Weights};
use crate::order::{Column, Kind, Ranking, argsort};
use crate::runtime::{Context, buffer};

/// A row in the first two meetings.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Point {
    /// A sort key. After the first meeting: its slab, and in the low half its centred rank there.
    pub(super) actual: i64,
    pub(super) estimate: i64,
    pub(super) weight: f64,
}

/// The pairs among some points.
pub struct Meeting {
    pub points: Vec<Point>,
    pub weights: Weights,
    /// Of the field that they meet by, unless all have the same value there.
    ranking: Option<Ranking>,
    pub partial: Partial,
}

impl Meeting {
    /// Pairs compare their actual values after `coarsen`.
    pub fn new(
        cx: &Context,
        points: &[Point],
        is_one_value: bool,
        by: usize,
        coarsen: impl Fn(i64) -> i64 + Sync,
    ) -> Result<Self> {
        let weights_of = |points: &[Point]| {
            buffer::collect(points.iter().map(|point| point.weight)).map(Weights::unscaled)
        };
        if is_one_value || points.len() < 2 {
            let (points, weights) = (buffer::copy(points)?, weights_of(points)?);
            return Ok(Self { points, weights, ranking: None, partial: Partial::zeroed() });
        }
        let order = argsort(cx, &heaviest_first(field(points, WEIGHT)))?.order;
        let points = cx.gather(&order, |row| points[row])?;
        drop(order);
        let keys = buffer::collect(points.iter().map(|point| coarsen(point.actual) as u64))?;
        let actual = Ranking::new(cx, &Column::strided(Kind::Signed, keys.into(), 1))?;
        let estimate = Ranking::new(cx, &field(&points, ESTIMATE))?;
        let (pairs, weights) = (EarlierPairs::new(cx, &actual, &estimate)?, weights_of(&points)?);
        let partial = Partial::of_pairs(pairs.counted(cx), pairs.weighted(cx, &weights)?);
        let ranking = Some(if by == ACTUAL { actual } else { estimate });
        Ok(Self { points, weights, ranking, partial })
    }

    /// Twice the row's rank in the slab, less the mean of those.
    pub fn centred_rank(&self, row: usize) -> i32 {
        self.ranking.as_ref().map_or(0, |ranking| ranking.centred(row) as i32)
    }
}

pub const ACTUAL: usize = 0;
pub const ESTIMATE: usize = 1;
pub const WEIGHT: usize = 2;

pub fn field(points: &[Point], at: usize) -> Column<'_> {
    let kind = if at == WEIGHT { Kind::Float } else { Kind::Signed };
    let words: &[u64] = bytemuck::cast_slice(points);
    Column::strided(kind, words.get(at..).unwrap_or_default().into(), 3)
}

pub fn heaviest_first(mut weights: Column) -> Column {
    weights.descending = true;
    weights
}
