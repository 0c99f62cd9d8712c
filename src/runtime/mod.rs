//! What kernels run on: memory, threads, cancellation and the CPU's vector instructions.

pub mod buffer;
mod context;
mod isa;
pub mod pool;
pub(crate) mod sum;

pub use context::{CHUNK, Context};
pub use isa::{chosen_level, supported_levels};
