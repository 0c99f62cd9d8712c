//! Why a call can fail.

pub type Result<T> = std::result::Result<T, Error>;

/// `column` is the [`id`](crate::order::Column::id) that the caller gave the column at fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("column {column} has {rows} rows, not {expected}")]
    Length { column: usize, rows: usize, expected: usize },
    #[error("column {column} has {rows} rows, past the limit of {limit}")]
    TooManyRows { column: usize, rows: usize, limit: usize },
    #[error("column {column} has {count} missing values, the first at row {row}")]
    Missing { column: usize, row: usize, count: usize },
    #[error("column {column} leaves only {rows} usable rows")]
    TooFewRows { column: usize, rows: usize },
    #[error("objective column {column} is infinite at row {row}")]
    InfiniteObjective { column: usize, row: usize },
    #[error("weight column {column} is negative or infinite at row {row}")]
    BadWeight { column: usize, row: usize },
    #[error("weight column {column} has only {count} positive weights")]
    TooFewWeights { column: usize, count: usize },
    #[error("column {column} is infinite at row {row}")]
    Infinite { column: usize, row: usize },
    #[error("{rows} rows of {of} do not determine a fit of rank {rank}")]
    Underdetermined { rows: usize, of: usize, rank: usize },
    #[error("the fit needs a number for column {column} that no float holds")]
    OutOfRange { column: usize },
    #[error("line {line}: {why}")]
    Damaged { line: usize, why: &'static str },
    #[error("the table passes the limit of {limit} {what}")]
    TooLarge { what: &'static str, limit: usize },
    #[error("could not allocate {bytes} bytes")]
    OutOfMemory { bytes: usize },
    #[error("the call was cancelled")]
    Cancelled,
}
