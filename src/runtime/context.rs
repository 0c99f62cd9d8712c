//! The state of one call, and the methods that split its work between threads.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use fearless_simd::Level;
use rayon::prelude::*;

use super::batch::two_stages;
use super::{buffer, isa};
use crate::{Error, Result};

/// The number of rows in the smallest task that is worth handing to another thread.
pub const CHUNK: usize = 1 << 12;
const PROGRESS_SCALE: f64 = (1u64 << 48) as f64;
pub const WATCH_INTERVAL: Duration = Duration::from_millis(50);

/// A callback that receives a job's progress periodically, and returns true to cancel the job.
pub type Watcher = Box<dyn FnMut(f64) -> bool + Send>;

/// Holds a call's instruction set, progress and cancellation flag. Work is split at the same rows
/// for any thread count, so sums give the same bits. Every split also checks for cancellation.
pub struct Context {
    level: Level,
    threaded: bool,
    cancelled: AtomicBool,
    /// The completed fraction of the job, in fixed point.
    progress: AtomicU64,
    is_nested: AtomicBool,
    /// The watcher and the time of its next call, if the job runs on the caller's thread.
    watch: Option<Mutex<(Watcher, Instant)>>,
}

impl Context {
    pub fn serial(level: Level) -> Self {
        Self {
            level,
            threaded: false,
            cancelled: AtomicBool::new(false),
            progress: AtomicU64::new(0),
            is_nested: AtomicBool::new(false),
            watch: None,
        }
    }

    /// Creates a serial context in which [`Self::poll`] calls `watcher` periodically.
    pub fn watched(level: Level, watcher: Watcher) -> Self {
        let watch = Mutex::new((watcher, Instant::now() + WATCH_INTERVAL));
        Self { watch: Some(watch), ..Self::serial(level) }
    }

    /// Creates a context that shares work with the rayon pool in which the call runs.
    pub fn threaded(level: Level) -> Self {
        Self { threaded: true, ..Self::serial(level) }
    }

    pub fn level(&self) -> Level {
        self.level
    }

    /// Whether to use the kernels built on vector partitions instead of their portable versions.
    pub fn prefers_partitions(&self) -> bool {
        isa::compresses_fast(self.level)
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    #[inline]
    pub fn poll(&self) -> Result<()> {
        if self.watch.is_some() {
            self.call_watcher();
        }
        if self.cancelled.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Records that `share` of a long loop is done. It has no effect after [`Self::nest`].
    pub fn advance(&self, share: f64) {
        if !self.is_nested.load(Ordering::Relaxed) {
            self.complete(share);
        }
    }

    /// Declares that the job has many long loops, so only [`Self::complete`] records progress.
    pub fn nest(&self) {
        self.is_nested.store(true, Ordering::Relaxed);
    }

    /// Records that `share` of the whole job is done.
    pub fn complete(&self, share: f64) {
        self.progress.fetch_add((share * PROGRESS_SCALE) as u64, Ordering::Relaxed);
    }

    /// Returns the completed fraction of the job, from 0 to 1.
    pub fn progress(&self) -> f64 {
        (self.progress.load(Ordering::Relaxed) as f64 / PROGRESS_SCALE).min(1.0)
    }

    /// Runs two tasks, in parallel if `rows`, their total size, makes that worthwhile.
    pub fn join<A: Send, B: Send>(
        &self,
        rows: usize,
        first: impl FnOnce() -> Result<A> + Send,
        second: impl FnOnce() -> Result<B> + Send,
    ) -> Result<(A, B)> {
        self.poll()?;
        if self.threaded && rows > CHUNK {
            let (first, second) = rayon::join(first, second);
            Ok((first?, second?))
        } else {
            Ok((first()?, second()?))
        }
    }

    /// Runs `count` tasks of total size `rows`. If several fail, it returns the first one's error.
    pub fn map<T: Send>(
        &self,
        count: usize,
        rows: usize,
        task: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let task = |index| self.poll().and_then(|()| task(index));
        let mut results = buffer::with_capacity(count)?;
        if self.threaded && count > 1 && rows > CHUNK {
            let mut outcomes = buffer::with_capacity(count)?;
            (0..count).into_par_iter().map(task).collect_into_vec(&mut outcomes);
            for outcome in outcomes {
                results.push(outcome?);
            }
        } else {
            for index in 0..count {
                results.push(task(index)?);
            }
        }
        Ok(results)
    }

    /// Like [`Self::map`], but each task gets one of `items` to change.
    pub fn map_mut<I: Send, T: Send>(
        &self,
        items: &mut [I],
        rows: usize,
        task: impl Fn(&mut I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let task = |item| self.poll().and_then(|()| task(item));
        if self.threaded && items.len() > 1 && rows > CHUNK {
            items.par_iter_mut().map(task).collect()
        } else {
            items.iter_mut().map(task).collect()
        }
    }

    /// Calls `task` with the index and contents of each chunk of `len` items. `rows` is the total
    /// size of the work.
    pub fn for_chunks<T: Send>(
        &self,
        items: &mut [T],
        len: usize,
        rows: usize,
        task: impl Fn(usize, &mut [T]) + Sync,
    ) -> Result<()> {
        let task = |(number, chunk)| self.poll().map(|()| task(number, chunk));
        if self.threaded && items.len() > len && rows > CHUNK {
            items.par_chunks_mut(len).enumerate().try_for_each(task)
        } else {
            items.chunks_mut(len).enumerate().try_for_each(task)
        }
    }

    /// Summarises each chunk of `rows`, and combines the summaries pairwise, in order.
    pub fn reduce<T: Send>(
        &self,
        rows: Range<usize>,
        summarise: &(impl Fn(Range<usize>) -> T + Sync),
        combine: &(impl Fn(T, T) -> T + Sync),
    ) -> Result<T> {
        if rows.len() <= CHUNK {
            return Ok(summarise(rows));
        }
        let middle = rows.start + first_half(rows.len());
        let (first, second) = self.join(
            rows.len(),
            || self.reduce(rows.start..middle, summarise, combine),
            || self.reduce(middle..rows.end, summarise, combine),
        )?;
        Ok(combine(first, second))
    }

    /// Calls `update` with the range and contents of each chunk of `items`.
    pub fn update<T: Send>(
        &self,
        items: &mut [T],
        update: impl Fn(Range<usize>, &mut [T]) + Sync,
    ) -> Result<()> {
        self.update_from(0, items, &update)
    }

    /// Allocates a buffer and calls `fill` to write each chunk of it.
    pub fn build<T: Send + bytemuck::Zeroable>(
        &self,
        len: usize,
        fill: impl Fn(Range<usize>, &mut [T]) + Sync,
    ) -> Result<Vec<T>> {
        let mut items = buffer::with_capacity(len)?;
        // Each chunk is zeroed by the thread that fills it, and while it is in that thread's cache.
        self.update(&mut items.spare_capacity_mut()[..len], |rows, chunk| {
            chunk.fill_with(MaybeUninit::zeroed);
            // SAFETY: all zeros are a valid `T`.
            fill(rows, unsafe { chunk.assume_init_mut() });
        })?;
        // SAFETY: `update` succeeded, so it has visited all `len` items.
        unsafe { items.set_len(len) };
        Ok(items)
    }

    /// Works like [`buffer::zeroed`], but on all threads.
    pub fn zeroed<T: Send + bytemuck::Zeroable>(&self, len: usize) -> Result<Vec<T>> {
        self.build(len, |_, _| ())
    }

    /// Returns `value(index)` for each index under `len`.
    pub fn tabulate<T: Send + bytemuck::Zeroable>(
        &self,
        len: usize,
        value: impl Fn(usize) -> T + Sync,
    ) -> Result<Vec<T>> {
        self.build(len, |indices, items| {
            items.iter_mut().zip(indices).for_each(|(item, index)| *item = value(index));
        })
    }

    /// Returns `value(index)` for each of `indices`.
    pub fn gather<T: Send + bytemuck::Zeroable>(
        &self,
        indices: &[u32],
        value: impl Fn(usize) -> T + Sync,
    ) -> Result<Vec<T>> {
        self.build(indices.len(), |rows, items| {
            for (item, &index) in items.iter_mut().zip(&indices[rows]) {
                *item = value(index as usize);
            }
        })
    }

    /// Returns a buffer with `value(index)` at `places[index]`. `places` must be a permutation.
    pub fn scatter(&self, places: &[u32], value: impl Fn(usize) -> u32 + Sync) -> Result<Vec<u32>> {
        let mut items = self.zeroed(places.len())?;
        // A relaxed store is a plain store, which threads may aim at one buffer.
        let slots = &*AtomicU32::from_mut_slice(&mut items);
        let store = |indices: Range<usize>| {
            two_stages(
                &places[indices.clone()],
                |index, &place| (place as usize, value(indices.start + index)),
                |(place, value)| slots[place].store(value, Ordering::Relaxed),
            );
        };
        self.reduce(0..places.len(), &store, &|(), ()| ())?;
        Ok(items)
    }

    #[inline(never)]
    fn call_watcher(&self) {
        if let Some(Ok(mut watch)) = self.watch.as_ref().map(Mutex::lock)
            && Instant::now() >= watch.1
        {
            if watch.0(self.progress()) {
                self.cancel();
            }
            watch.1 = Instant::now() + WATCH_INTERVAL;
        }
    }

    fn update_from<T: Send>(
        &self,
        start: usize,
        items: &mut [T],
        update: &(impl Fn(Range<usize>, &mut [T]) + Sync),
    ) -> Result<()> {
        let len = items.len();
        if len <= CHUNK {
            update(start..start + len, items);
            return Ok(());
        }
        let middle = first_half(len);
        let (first, second) = items.split_at_mut(middle);
        self.join(
            len,
            || self.update_from(start, first, update),
            || self.update_from(start + middle, second, update),
        )?;
        Ok(())
    }
}

/// Returns about half of `len`, rounded up to a whole number of vectors.
fn first_half(len: usize) -> usize {
    (len / 2).next_multiple_of(64)
}
