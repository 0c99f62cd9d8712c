//! Design spaces, and the fidelity of estimates on them.

mod fidelity;
mod groups;
mod space;

pub use fidelity::Fidelity;
pub use groups::{Groups, front_by_group, map_spaces, score_by_group};
pub use space::{Geometry, Objective, Space};
