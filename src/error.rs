//! The reasons why a call can fail. `fidcore._input.errors` has the message for each.

pub type Result<T> = std::result::Result<T, Error>;

/// `column` is the [`id`](crate::order::Column::id) that the caller gave the column at fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    Length { column: usize, rows: usize, expected: usize },
    Missing { column: usize, row: usize, count: usize },
    TooFewRows { column: usize, rows: usize },
    TooManyPicks { count: usize, rows: usize },
    SmallBudget { least: usize, spent: usize },
    InfiniteObjective { column: usize, row: usize },
    BadWeight { column: usize, row: usize },
    TooFewWeights { column: usize, count: usize },
    Infinite { column: usize, row: usize },
    Underdetermined { rows: usize, of: usize, rank: usize },
    OutOfRange { column: usize },
    Damaged { line: usize, why: &'static str },
    TooLarge { what: &'static str, limit: usize },
    OutOfMemory { bytes: usize },
    Cancelled,
}
