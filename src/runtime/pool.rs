//! The private thread pool, started on the first long call of each process.

use std::num::NonZero;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::{Context, chosen_level};
use crate::Result;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

struct ProcessPool {
    process: u32,
    pool: ThreadPool,
}

/// Runs `job` on the pool while this thread tells `interrupted` of its progress; true cancels it.
/// If the system refuses threads, the job runs here instead.
pub fn run<T: Send>(
    job: impl FnOnce(&Context) -> Result<T> + Send,
    mut interrupted: impl FnMut(f64) -> bool,
) -> Result<T> {
    let (_, level) = chosen_level();
    let Some(pool) = pool() else {
        return job(&Context::serial(level));
    };
    let cx = &Context::threaded(level);
    let (sender, receiver) = mpsc::sync_channel(1);
    let outcome = pool.in_place_scope(|scope| {
        scope.spawn(move |_| drop(sender.send(job(cx))));
        loop {
            match receiver.recv_timeout(POLL_INTERVAL) {
                Err(RecvTimeoutError::Timeout) if interrupted(cx.progress()) => cx.cancel(),
                Err(RecvTimeoutError::Timeout) => {}
                finished => return finished,
            }
        }
    });
    outcome.expect("the scope passes on the panic of a job that sent nothing")
}

/// A forked child inherits the pool without its threads, and any lock in whatever state it was
/// in. So the pool is tagged with its process, swapped without a lock, and never freed.
fn pool() -> Option<&'static ThreadPool> {
    static CURRENT: AtomicPtr<ProcessPool> = AtomicPtr::new(ptr::null_mut());
    let process = std::process::id();
    loop {
        let seen = CURRENT.load(Ordering::Acquire);
        // SAFETY: the pointer is null or comes from a box below that is never freed.
        if let Some(current) = unsafe { seen.as_ref() }
            && current.process == process
        {
            return Some(&current.pool);
        }
        let builder = ThreadPoolBuilder::new().thread_name(|index| format!("fidcore-{index}"));
        let pool = builder.num_threads(thread_count()).build().ok()?;
        let fresh = Box::into_raw(Box::new(ProcessPool { process, pool }));
        if CURRENT.compare_exchange(seen, fresh, Ordering::AcqRel, Ordering::Acquire).is_err() {
            // SAFETY: another thread's pool won, so nothing else has seen this box.
            drop(unsafe { Box::from_raw(fresh) });
        }
    }
}

fn thread_count() -> usize {
    ["FIDCORE_NUM_THREADS", "OMP_NUM_THREADS"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok()?.trim().parse().ok())
        .or_else(|| std::thread::available_parallelism().ok())
        .map_or(1, NonZero::get)
}

#[cfg(test)]
mod tests {
    use crate::Error;

    #[test]
    fn an_interrupt_cancels_the_job_and_the_next_one_runs() {
        let endless = |cx: &super::Context| loop {
            cx.poll()?;
        };
        assert_eq!(super::run::<()>(endless, |_| true), Err(Error::Cancelled));
        assert_eq!(super::run(|cx| cx.poll().map(|()| 7), |_| false), Ok(7));
    }
}
