//! The arithmetic of fidcore. `docs/architecture.md` shows how the modules fit together.

pub mod decisions;
pub mod diagnosis;
pub mod distributed;
mod error;
pub mod linalg;
pub mod logs;
pub mod metrics;
pub mod order;
pub mod pareto;
pub mod planning;
#[cfg(feature = "python")]
mod python;
pub mod regression;
pub mod runtime;
pub mod scoring;

mod student;
#[cfg(test)]
mod testing;

pub use error::{Error, Result};
