//! Counts the pairs within one bucket, with the kernel that scores a space in memory.

use bytemuck::{Pod, Zeroable};

use super::PartialSums;
use crate::Result;
use crate::metrics::{EarlierPairs, Weights};
use crate::order::{Column, Kind, Ranking, argsort};
use crate::runtime::{Context, buffer};

/// A row in stages 1 and 2, with sort keys in place of its values.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct KeyedRow {
    /// After stage 1, the high half is the row's bucket and the low half its centred rank there.
    pub(super) actual: i64,
    pub(super) estimate: i64,
    pub(super) weight: f64,
}

pub struct BucketPairs {
    pub keyed: Vec<KeyedRow>,
    pub weights: Weights,
    /// The ranking by the field that defines the bucket, or `None` if all rows tie in it.
    ranking: Option<Ranking>,
    pub partial: PartialSums,
}

impl BucketPairs {
    /// `by` is the field that defines the bucket. Actual values are compared after `coarsen`.
    pub fn new(
        cx: &Context,
        keyed: &[KeyedRow],
        is_one_value: bool,
        by: usize,
        coarsen: impl Fn(i64) -> i64 + Sync,
    ) -> Result<Self> {
        let weights_of = |keyed: &[KeyedRow]| {
            buffer::collect(keyed.iter().map(|row| row.weight)).map(Weights::unscaled)
        };
        if is_one_value || keyed.len() < 2 {
            let (keyed, weights) = (buffer::copy(keyed)?, weights_of(keyed)?);
            return Ok(Self { keyed, weights, ranking: None, partial: PartialSums::zeroed() });
        }
        let order = argsort(cx, &heaviest_first(field(keyed, WEIGHT)))?.order;
        let keyed = cx.gather(&order, |row| keyed[row])?;
        drop(order);
        let keys = buffer::collect(keyed.iter().map(|row| coarsen(row.actual) as u64))?;
        let actual = Ranking::new(cx, &Column::strided(Kind::Signed, keys.into(), 1))?;
        let estimate = Ranking::new(cx, &field(&keyed, ESTIMATE))?;
        let (pairs, weights) = (EarlierPairs::new(cx, &actual, &estimate)?, weights_of(&keyed)?);
        let partial = PartialSums::of_pairs(pairs.counted(cx), pairs.weighted(cx, &weights)?);
        let ranking = Some(if by == ACTUAL { actual } else { estimate });
        Ok(Self { keyed, weights, ranking, partial })
    }

    /// Returns twice the difference between the row's rank in the bucket and the mean rank.
    pub fn centred_rank(&self, row: usize) -> i32 {
        self.ranking.as_ref().map_or(0, |ranking| ranking.centred(row) as i32)
    }
}

pub const ACTUAL: usize = 0;
pub const ESTIMATE: usize = 1;
pub const WEIGHT: usize = 2;

pub fn field(keyed: &[KeyedRow], at: usize) -> Column<'_> {
    let kind = if at == WEIGHT { Kind::Float } else { Kind::Signed };
    let words: &[u64] = bytemuck::cast_slice(keyed);
    Column::strided(kind, words.get(at..).unwrap_or_default().into(), 3)
}

pub fn heaviest_first(mut weights: Column) -> Column {
    weights.descending = true;
    weights
}
