//! Design spaces, and the fidelity of estimates on them.

mod fidelity;
mod groups;
mod members;
mod space;

pub use fidelity::{Counts, Fidelity};
pub use groups::{front_by_group, layers_by_group, map_spaces, score_by_group};
pub use members::{Admission, Groups, Members};
pub use space::{Geometry, Objective, Space};
