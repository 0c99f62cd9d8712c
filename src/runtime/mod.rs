//! What kernels run on: memory, threads, cancellation and the CPU's vector instructions.

pub mod batch;
pub mod buffer;
mod context;
mod isa;
pub mod pool;
pub(crate) mod sum;

pub use context::{CHUNK, Context};
use context::{WATCH_INTERVAL, Watcher};
pub use isa::{chosen_level, supported_levels};

/// Returns the value in `cell`, computing it first if needed. `make` runs outside the lock so that
/// pool threads never wait for each other, which means that two threads may both run it.
pub fn cached<T>(
    cell: &std::sync::OnceLock<T>,
    make: impl FnOnce() -> crate::Result<T>,
) -> crate::Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}
