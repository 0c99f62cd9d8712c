//! What kernels run on: memory, threads, cancellation and the CPU's vector instructions.

pub mod buffer;
mod context;
mod isa;
pub mod pool;
pub(crate) mod sum;

pub use context::{CHUNK, Context};
use context::{WATCH_INTERVAL, Watcher};
pub use isa::{chosen_level, supported_levels};

/// What `cell` holds, made if need be. It is made outside the lock, so that no pool thread ever
/// waits for another; two may then both make it.
pub fn cached<T>(
    cell: &std::sync::OnceLock<T>,
    make: impl FnOnce() -> crate::Result<T>,
) -> crate::Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}
