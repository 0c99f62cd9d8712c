//! Maps sort keys to buckets of about equal size, with one look-up in a table.

use crate::Result;
use crate::runtime::buffer;

pub const MAX_BUCKETS: usize = 1 << u8::BITS;
const CELLS_PER_BUCKET: usize = 64;

/// A greater key never gets a lower bucket. The sample decides only how even the buckets are.
pub struct Quantiles {
    least: i64,
    greatest: i64,
    shift: u32,
    /// The bucket of each cell. The cells cut the range of the keys into equal parts.
    table: Vec<u8>,
}

impl Quantiles {
    /// `sample` must be sorted, and have at least two keys for each bucket.
    pub fn new(sample: &[i64], buckets: usize) -> Result<Self> {
        // A few outliers must not take most of the cells.
        let skipped = sample.len() / buckets / 2;
        let (least, greatest) = (sample[skipped], sample[sample.len() - skipped]);
        let cells = (buckets * CELLS_PER_BUCKET).next_power_of_two();
        let bits = u64::BITS - greatest.abs_diff(least).leading_zeros();
        let shift = bits.saturating_sub(cells.ilog2());
        let (mut this, mut start) =
            (Self { least, greatest, shift, table: buffer::zeroed(cells)? }, 0);
        for bucket in 0..buckets {
            let next = sample.get((bucket + 1) * sample.len() / buckets);
            let end = next.map_or(cells, |&key| this.cell(key).into());
            this.table[start..end].fill(bucket as u8);
            start = end;
        }
        Ok(this)
    }

    #[inline(always)]
    pub fn read(&self, keys: &[i64], buckets: &mut [u8]) {
        // The cells have a loop of their own, since that one can be vectorised.
        let mut cells = [0; 256];
        for (keys, buckets) in keys.chunks(cells.len()).zip(buckets.chunks_mut(cells.len())) {
            cells.iter_mut().zip(keys).for_each(|(cell, &key)| *cell = self.cell(key));
            let table = &self.table[..];
            buckets
                .iter_mut()
                .zip(&cells)
                .for_each(|(bucket, &cell)| *bucket = table[usize::from(cell)]);
        }
    }

    #[inline(always)]
    fn cell(&self, key: i64) -> u16 {
        (key.max(self.least).min(self.greatest).wrapping_sub(self.least) as u64 >> self.shift)
            as u16
    }
}
