//! Runs long jobs on a private thread pool, started when first needed, or on the caller's thread.

use std::num::NonZero;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, TryLockError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::{Context, WATCH_INTERVAL, Watcher, buffer, chosen_level};
use crate::Result;

pub const MAX_THREADS: usize = 1024;
/// Each job gets its own pool, so that no job waits for another. Further concurrent jobs run on
/// their callers' threads, which by then are enough to keep the CPUs busy.
const POOLS: usize = 4;
/// The address space that glibc reserves for each thread's heap. If a memory limit prevents that,
/// every small allocation takes a page and a system call, and the caller's thread is faster.
const HEAP_BYTES: usize = 64 << 20;

struct Process {
    id: u32,
    cpus: usize,
    pools: [Mutex<Option<ThreadPool>>; POOLS],
}

/// Runs `job` on up to `threads` threads, while the calling thread reports progress to `watcher`.
pub fn run<T: Send>(
    threads: usize,
    job: impl FnOnce(&Context) -> Result<T> + Send,
    mut watcher: Watcher,
) -> Result<T> {
    let (_, level) = chosen_level();
    let slot = if threads > 1 { free_pool(threads) } else { None };
    let Some(pool) = slot.as_deref().and_then(Option::as_ref) else {
        return job(&Context::watched(level, watcher));
    };
    let cx = &Context::threaded(level);
    let (sender, receiver) = mpsc::sync_channel(1);
    let outcome = pool.in_place_scope(|scope| {
        scope.spawn(move |_| drop(sender.send(job(cx))));
        loop {
            match receiver.recv_timeout(WATCH_INTERVAL) {
                Err(RecvTimeoutError::Timeout) if watcher(cx.progress()) => cx.cancel(),
                Err(RecvTimeoutError::Timeout) => {}
                finished => return finished,
            }
        }
    });
    outcome.expect("the scope passes on the panic of a job that sent nothing")
}

/// Returns the thread count set in the environment, or else the number of available CPUs.
pub fn default_threads(variable: impl Fn(&str) -> Option<String>) -> usize {
    // OpenMP allows a list, with a count for each level of nesting.
    let asked = |name| variable(name)?.split(',').next()?.trim().parse().ok();
    let asked = ["FIDCORE_NUM_THREADS", "OMP_NUM_THREADS"].into_iter().find_map(asked);
    asked.map_or_else(|| process().cpus, NonZero::get).min(MAX_THREADS)
}

/// Locks an unused pool slot, if any. The slot is empty if the system lacks threads or memory.
fn free_pool(threads: usize) -> Option<MutexGuard<'static, Option<ThreadPool>>> {
    let mut slot = process().pools.iter().find_map(|slot| match slot.try_lock() {
        Ok(slot) => Some(slot),
        // A pool is still usable after a job panics.
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    })?;
    if slot.as_ref().is_none_or(|pool| pool.current_num_threads() != threads) {
        let builder = ThreadPoolBuilder::new().thread_name(|index| format!("fidcore-{index}"));
        let has_room = buffer::check_room((threads + 2).min(16) * HEAP_BYTES).is_ok();
        *slot = has_room.then(|| builder.num_threads(threads).build().ok()).flatten();
    }
    Some(slot)
}

/// A forked child inherits the pools without their threads, and may inherit a held lock. The state
/// is therefore tagged with its process id, replaced without a lock, and never freed.
fn process() -> &'static Process {
    static CURRENT: AtomicPtr<Process> = AtomicPtr::new(ptr::null_mut());
    let id = std::process::id();
    loop {
        let seen = CURRENT.load(Ordering::Acquire);
        // SAFETY: the pointer is null or comes from a box below that is never freed.
        if let Some(current) = unsafe { seen.as_ref() }
            && current.id == id
        {
            return current;
        }
        let cpus = std::thread::available_parallelism().map_or(1, NonZero::get);
        let fresh = Box::into_raw(Box::new(Process { id, cpus, pools: Default::default() }));
        if CURRENT.compare_exchange(seen, fresh, Ordering::AcqRel, Ordering::Acquire).is_err() {
            // SAFETY: another thread's state won, so nothing else has seen this box.
            drop(unsafe { Box::from_raw(fresh) });
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;
    use std::time::Instant;

    use super::*;
    use crate::Error;

    /// Polls until `is_done`, and returns false if that takes a minute.
    fn wait(cx: &Context, is_done: impl Fn() -> bool) -> Result<bool> {
        let start = Instant::now();
        while !is_done() && start.elapsed().as_secs() < 60 {
            cx.poll().map(|()| std::thread::yield_now())?;
        }
        Ok(is_done())
    }

    #[test]
    fn an_interrupt_cancels_the_job_and_the_next_one_runs() {
        for threads in [1, 2] {
            let endless = |cx: &Context| wait(cx, || false);
            assert_eq!(run(threads, endless, Box::new(|_| true)), Err(Error::Cancelled));
            assert_eq!(run(threads, |cx| cx.poll().map(|()| 7), Box::new(|_| false)), Ok(7));
        }
    }

    #[test]
    fn no_job_waits_for_another() {
        for threads in [1, 2] {
            let running = AtomicUsize::new(0);
            let job = |cx: &Context| {
                running.fetch_add(1, Ordering::Relaxed);
                wait(cx, || running.load(Ordering::Relaxed) == 3 * POOLS)
            };
            std::thread::scope(|scope| {
                for _ in 0..3 * POOLS {
                    scope.spawn(|| assert_eq!(run(threads, job, Box::new(|_| false)), Ok(true)));
                }
            });
        }
    }
}
