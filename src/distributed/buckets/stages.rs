//! The work on each partition before the first shuffle, and on each bucket after a shuffle.

use bytemuck::Zeroable;

use super::pairs::{ACTUAL, BucketPairs, ESTIMATE, WEIGHT, field, heaviest_first};
use super::reference_points::WeightedRows;
use super::{Bucketed, CoarseRow, ContingencyTable, KeyedRow, PartialSums, SpaceRows, Splitters};
use crate::Result;
use crate::metrics::{PairSums, PercentErrors, WeightedRankSums, Weights};
use crate::order::Column;
use crate::pareto::Falloff;
use crate::runtime::{Context, buffer};

/// The splitters of one space. They decide how evenly the work is shared, but not the answer.
pub struct Partitioner {
    pub actual: Splitters,
    pub estimate: Splitters,
    /// These buckets run from the heaviest rows to the lightest.
    pub weight: Splitters,
}

impl Partitioner {
    /// Chooses the splitters from a random sample of the rows.
    pub fn new(cx: &Context, columns: SpaceRows, falloff: Falloff, quota: usize) -> Result<Self> {
        let WeightedRows { actual, estimate, weights, .. } =
            WeightedRows::new(cx, columns, falloff)?;
        let weight = heaviest_first(Column::from_floats(&weights));
        let split = |column| Splitters::from_sample(cx, column, quota);
        Ok(Self { actual: split(&actual)?, estimate: split(&estimate)?, weight: split(&weight)? })
    }

    /// Sorts a partition's rows into buckets of actual values. It also returns the sums that need
    /// no ranks, and the number of rows in each bucket of estimates.
    pub fn distribute(
        &self,
        cx: &Context,
        columns: SpaceRows,
        falloff: Falloff,
    ) -> Result<(Bucketed<KeyedRow>, PartialSums, Vec<u64>)> {
        let WeightedRows { actual, estimate, weights, front_size } =
            WeightedRows::new(cx, columns, falloff)?;
        let keyed = self.actual.group(&self.actual.assign(cx, &actual)?, |row| KeyedRow {
            actual: actual.key(row),
            estimate: estimate.key(row),
            weight: weights[row],
        })?;
        let mut partial = PartialSums {
            rows: weights.len() as u64,
            front_size: front_size as u64,
            ..PartialSums::zeroed()
        };
        if !weights.is_empty() {
            let PercentErrors { mean, max } = PercentErrors::new(cx, &actual, &estimate)?;
            (partial.error_sum, partial.max_error) = (mean * weights.len() as f64, max);
            partial.moments = Weights::unscaled(weights).moments(cx)?;
        }
        Ok((keyed, partial, self.estimate.sizes(&self.estimate.assign(cx, &estimate)?)))
    }

    /// Runs stage 1 on all rows of a bucket, or on any subset if the bucket has only one value.
    pub fn actual_stage(
        &self,
        cx: &Context,
        bucket: usize,
        keyed: &[KeyedRow],
    ) -> Result<(Bucketed<KeyedRow>, PartialSums)> {
        let wanted = PairSums { concordance: true, untied_actual: true, ..PairSums::default() };
        let pairs =
            BucketPairs::new(cx, keyed, self.actual.is_one_value(bucket), ACTUAL, |key| key)?;
        let buckets = self.estimate.assign(cx, &field(&pairs.keyed, ESTIMATE))?;
        let bucketed = self.estimate.group(&buckets, |row| KeyedRow {
            actual: (bucket as i64) << 32 | i64::from(pairs.centred_rank(row) as u32),
            ..pairs.keyed[row]
        })?;
        Ok((bucketed, pairs.partial.only(wanted)))
    }

    /// Runs stage 2. `sizes` counts the rows in every bucket of actual values and of estimates.
    pub fn estimate_stage(
        &self,
        cx: &Context,
        bucket: usize,
        keyed: &[KeyedRow],
        sizes: [&[u64]; 2],
    ) -> Result<(Bucketed<CoarseRow>, PartialSums)> {
        let wanted = PairSums { concordance: true, untied_estimate: true, ..PairSums::default() };
        let is_one_value = self.estimate.is_one_value(bucket);
        let pairs = BucketPairs::new(cx, keyed, is_one_value, ESTIMATE, |packed| packed >> 32)?;
        let (keyed, [actual, estimate]) = (&pairs.keyed, sizes.map(centred_ranks));
        let ranks = |row: usize| {
            let packed = keyed[row].actual;
            let u = actual[(packed >> 32) as usize] + i64::from(packed as i32);
            (u, estimate[bucket] + i64::from(pairs.centred_rank(row)))
        };
        let mut partial = pairs.partial.only(wanted);
        partial.ranks = (0..keyed.len()).map(ranks).fold([0; 3], |[uu, uv, vv], (u, v)| {
            let (u, v) = (i128::from(u), i128::from(v));
            [uu + u * u, uv + u * v, vv + v * v]
        });
        partial.weighted_ranks = pairs.weights.sums(cx, |rows, series| {
            WeightedRankSums::write(rows.map(ranks).map(|(u, v)| (u as f64, v as f64)), series);
        })?;
        let buckets = self.weight.assign(cx, &heaviest_first(field(keyed, WEIGHT)))?;
        let rows = self.weight.group(&buckets, |row| CoarseRow {
            actual: (keyed[row].actual >> 32) as u16,
            estimate: bucket as u16,
            copies: 1,
            weight: keyed[row].weight,
        })?;
        Ok((self.merge_copies(rows), partial))
    }

    /// Runs stage 3 on all rows of a bucket of weights.
    pub fn weight_stage(
        &self,
        cx: &Context,
        bucket: usize,
        rows: &[CoarseRow],
    ) -> Result<ContingencyTable> {
        let mut table = ContingencyTable::of(rows, self.actual.buckets(), self.estimate.buckets())?;
        table.partial = match rows {
            [first, ..] if self.weight.is_one_value(bucket) => table.pairs_within(first.weight),
            _ => {
                let keyed = buffer::collect(rows.iter().map(|row| KeyedRow {
                    actual: row.actual.into(),
                    estimate: row.estimate.into(),
                    weight: row.weight,
                }))?;
                BucketPairs::new(cx, &keyed, false, ACTUAL, |bucket| bucket)?.partial
            }
        };
        Ok(table)
    }

    /// Merges equal rows in each bucket of one weight, since such a bucket's size is unbounded.
    fn merge_copies(&self, rows: Bucketed<CoarseRow>) -> Bucketed<CoarseRow> {
        let Bucketed { mut items, mut sizes } = rows;
        let (mut read, mut written) = (0, 0);
        for (bucket, size) in sizes.iter_mut().enumerate() {
            let own = read..read + *size as usize;
            read = own.end;
            if own.is_empty() || !self.weight.is_one_value(bucket) {
                items.copy_within(own, written);
            } else {
                let (mut copies, first) = (vec![0; self.actual.buckets()], items[own.start]);
                items[own].iter().for_each(|row| copies[usize::from(row.actual)] += 1);
                let cells = (0..).zip(copies).filter(|&(_, copies)| copies > 0);
                let merged: Vec<_> =
                    cells.map(|(actual, copies)| CoarseRow { actual, copies, ..first }).collect();
                items[written..][..merged.len()].copy_from_slice(&merged);
                *size = merged.len() as u64;
            }
            written += *size as usize;
        }
        items.truncate(written);
        Bucketed { items, sizes }
    }
}

/// Returns twice the difference between each bucket's mean rank and the overall mean rank.
fn centred_ranks(sizes: &[u64]) -> Vec<i64> {
    let start = -(sizes.iter().sum::<u64>() as i64);
    let centre = |end: &mut i64, &size: &u64| {
        *end += 2 * size as i64;
        Some(*end - size as i64)
    };
    sizes.iter().scan(start, centre).collect()
}
