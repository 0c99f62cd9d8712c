//! Columns, and the order of their values: sort keys, sorting, ranks and ties.

mod argsort;
mod buckets;
mod column;
mod counting;
mod distribution;
mod missing;
mod network;
mod numbering;
mod partition;
mod quantiles;
mod quicksort;
mod ranking;
mod select;
mod sort;
mod sorted;

pub use argsort::{MAX_ROWS, argsort};
pub use buckets::Buckets;
pub use column::{Column, Kind};
pub use counting::Codes;
pub use distribution::{Distribution, split_sizes};
pub use missing::{NanPolicy, Rows, check_lengths, complete_rows, refuse_missing};
pub use numbering::number_values;
pub(crate) use partition::{MAX_LANES, lane_indices, load, partition};
pub use quantiles::Quantiles;
pub use ranking::{Ranking, earlier_equals, lexicographic_order};
pub use select::{key_at_rank, shortlist};
pub use sorted::Sorted;
