//! Planned samples: which designs to simulate, so that the same simulations find the front and
//! measure fidelity over the whole space. `docs/planning.md` gives the method and its evidence.

mod allocation;
mod draws;
mod estimation;
mod frame;
mod imputation;
mod sample;
mod search_order;
mod strata;
mod survey;

pub use allocation::{Allocation, CERTAIN, LEFT_OUT, Planned, RESERVE};
pub use draws::plan;
pub use estimation::{Estimated, Findings, Scoring, estimate};
pub use frame::Frame;
