//! Deals items into buckets in a stable order, on many threads.
//!
//! This is one pass of a counting sort. The items are cut into segments, and each bucket into one
//! piece for each segment, so that every task writes to memory of its own.

use crate::Result;
use crate::runtime::batch::{three_stages, two_stages};
use crate::runtime::{Context, buffer};

const MIN_SEGMENT: usize = 1 << 14;
const MAX_SEGMENTS: usize = 256;
/// Each bucket is prefetched this many bytes in advance.
const AHEAD: usize = 128;

pub struct Distribution<'a, T, F> {
    items: &'a [T],
    bucket_of: F,
    buckets: usize,
    segment_len: usize,
    /// How many items each segment but the last has in each bucket. The last takes what is left.
    counts: Vec<Vec<u32>>,
}

impl<'a, T: Copy + Sync, F: Fn(&T) -> usize + Copy + Sync> Distribution<'a, T, F> {
    pub fn new(cx: &Context, items: &'a [T], buckets: usize, bucket_of: F) -> Result<Self> {
        let segment_len = (items.len() / MAX_SEGMENTS).max(MIN_SEGMENT).max(64 * buckets);
        let mut this = Self { items, bucket_of, buckets, segment_len, counts: Vec::new() };
        let whole = items.len().saturating_sub(1) / segment_len;
        this.counts = cx.map(whole, items.len(), |segment| this.count(segment))?;
        Ok(this)
    }

    pub fn sizes(&self) -> Result<Vec<u32>> {
        let mut sizes = self.count(self.counts.len())?;
        for counts in &self.counts {
            sizes.iter_mut().zip(counts).for_each(|(size, count)| *size += count);
        }
        Ok(sizes)
    }

    /// Writes `convert(index, item)` for each item to its bucket, which must have room for it.
    pub fn scatter<'b, U: Send + 'b>(
        &self,
        cx: &Context,
        buckets: impl Iterator<Item = &'b mut [U]>,
        convert: impl Fn(usize, &T) -> U + Copy + Sync,
    ) -> Result<()> {
        let mut tasks = buffer::collect(self.pieces(buckets)?.into_iter().enumerate())?;
        cx.map_mut(&mut tasks, self.items.len(), |(segment, pieces)| {
            let (pieces, bucket_of, convert) = (&mut pieces[..], self.bucket_of, convert);
            let start = *segment * self.segment_len;
            three_stages(
                self.segment(*segment),
                |index, item| (start + index, *item, bucket_of(item)),
                |(index, item, bucket)| (index, item, next_slot(&mut pieces[bucket])),
                |(index, item, slot)| *slot = convert(index, &item),
            );
            Ok(())
        })?;
        Ok(())
    }

    /// Reverses [`Self::scatter`]: combines each item's entry of `out` with its one in the buckets.
    pub fn gather<'b, U: Copy + Send + 'b>(
        &self,
        cx: &Context,
        buckets: impl Iterator<Item = &'b mut [U]>,
        out: &mut [U],
        combine: impl Fn(U, U) -> U + Sync,
    ) -> Result<()> {
        let tasks = self.pieces(buckets)?.into_iter().zip(out.chunks_mut(self.segment_len));
        let mut tasks = buffer::collect(tasks.enumerate())?;
        cx.map_mut(&mut tasks, self.items.len(), |(segment, (pieces, out))| {
            let (pieces, bucket_of) = (&mut pieces[..], self.bucket_of);
            let out = &mut **out;
            three_stages(
                self.segment(*segment),
                |index, item| (index, bucket_of(item)),
                |(index, bucket)| (index, *next_slot(&mut pieces[bucket])),
                |(index, found)| out[index] = combine(out[index], found),
            );
            Ok(())
        })?;
        Ok(())
    }

    fn segment(&self, segment: usize) -> &'a [T] {
        self.items.chunks(self.segment_len).nth(segment).unwrap_or_default()
    }

    fn count(&self, segment: usize) -> Result<Vec<u32>> {
        let (mut counts, bucket_of) = (buffer::zeroed(self.buckets)?, self.bucket_of);
        let slots = &mut counts[..];
        two_stages(self.segment(segment), |_, item| bucket_of(item), |bucket| slots[bucket] += 1);
        Ok(counts)
    }

    /// Returns each segment's piece of each bucket.
    fn pieces<'b, U: 'b>(
        &self,
        buckets: impl Iterator<Item = &'b mut [U]>,
    ) -> Result<Vec<Vec<std::slice::IterMut<'b, U>>>> {
        let mut rests = buffer::with_capacity(self.buckets)?;
        rests.extend(buckets);
        let mut pieces = buffer::with_capacity(self.counts.len() + 1)?;
        for counts in &self.counts {
            let cut = rests.iter_mut().zip(counts).map(|(rest, &count)| cut(rest, count));
            pieces.push(buffer::collect(cut.map(<[U]>::iter_mut))?);
        }
        pieces.push(buffer::collect(rests.into_iter().map(<[U]>::iter_mut))?);
        Ok(pieces)
    }
}

#[inline(always)]
fn next_slot<'a, T>(piece: &mut std::slice::IterMut<'a, T>) -> &'a mut T {
    let slot = piece.next().expect("a bucket has a slot for each of its items");
    // The CPU cannot follow so many streams of addresses by itself.
    buffer::prefetch(std::ptr::from_ref(slot).wrapping_byte_add(AHEAD));
    slot
}

/// Cuts `items` into consecutive slices of these sizes.
pub fn split_sizes<'a, T>(
    mut items: &'a mut [T],
    sizes: &[u32],
) -> impl ExactSizeIterator<Item = &'a mut [T]> {
    sizes.iter().map(move |&size| cut(&mut items, size))
}

fn cut<'a, T>(items: &mut &'a mut [T], len: u32) -> &'a mut [T] {
    items.split_off_mut(..len as usize).expect("the sizes add up to at most the length")
}
