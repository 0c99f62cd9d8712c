//! Scores one design space exactly on many machines.
//!
//! The actual values, the estimates and the weights are each range-partitioned into buckets, and
//! equal values always share a bucket. The rows are then shuffled three times, and each pair of
//! rows adds to the concordance in only one of those stages:
//!
//! 1. By actual value. The pairs within a bucket count here.
//! 2. By estimate, with each actual value replaced by its bucket. The pairs of stage 1 now tie, so
//!    they do not count again.
//! 3. By weight, with both values replaced by their buckets. The pairs of stages 1 and 2 now tie.
//!    The pairs between two buckets of weights are counted from [`ContingencyTable`]s.
//!
//! Each stage calls the kernel that scores a space in memory, and no sum is ever subtracted. All
//! pairs tie in a bucket that has only one value, so its rows need not be gathered in one task.

mod contingency;
mod pairs;
mod partial_sums;
mod reference_points;
mod splitters;
mod stages;

pub use contingency::{CoarseRow, ContingencyTable};
pub use pairs::KeyedRow;
pub use partial_sums::PartialSums;
pub use reference_points::reference_points;
pub use splitters::{Bucketed, Splitters};
pub use stages::Partitioner;

use crate::order::Column;

/// The objectives and the estimate of some rows of a space. The objectives are finite, have no
/// missing values, and are followed by the space's [`reference_points`].
pub type SpaceRows<'a> = (&'a [Column<'a>], &'a Column<'a>);

#[cfg(test)]
mod tests;
