//! Where a model is wrong: by design parameter, and by the size of the difference between designs.

mod evidence;
mod findings;
mod inversions;
mod lines;
mod parameters;
mod rank_set;
mod resolution;
mod tally;

pub use findings::{Finding, Judged};
pub use inversions::Inversion;
pub use parameters::{Diagnosis, Parameter, Step, diagnose_by_group};
pub use resolution::{Band, resolution_by_group};
