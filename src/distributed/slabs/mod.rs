//! The steps that score one design space on many machines, exactly.
//!
//! The actual values, the estimates and the weights are each cut into slabs, which never part equal
//! values. The rows then meet three times, and each pair of rows counts in one of those meetings:
//!
//! 1. By actual value. The pairs within a slab count here.
//! 2. By estimate, with each actual value replaced by its slab. The pairs of step 1 now tie, and so
//!    add nothing again.
//! 3. By weight, with both replaced by their slabs. The pairs of steps 1 and 2 now tie. Those
//!    between two slabs of weight come from tables of counts, in [`Cells`].
//!
//! Each meeting calls the kernel that scores a space in memory, and no sum is ever subtracted.
//! All pairs tie in a slab of one value, so its rows need not meet, however many they are.

mod cells;
mod cuts;
mod landmarks;
mod meeting;
mod partial;
mod plan;

pub use cells::{Cells, Mark};
pub use cuts::{Cuts, Dealt};
pub use landmarks::landmarks;
pub use meeting::Point;
pub use partial::Partial;
pub use plan::Plan;

use crate::order::Column;

/// Some rows of a space: their objectives, which are whole and finite, and their estimate. The
/// objectives go on with the space's [`landmarks`].
pub type Columns<'a> = (&'a [Column<'a>], &'a Column<'a>);

#[cfg(test)]
mod tests;
