//! Decides which rows of a table make up each design space.

use std::borrow::Cow;

use crate::Result;
use crate::order::{Buckets, Column, NanPolicy, Rows, complete_rows};
use crate::runtime::{Context, buffer};

const WORKING: u8 = 0;
const FAILED: u8 = 1;

/// The rows of one design space.
pub struct Members {
    /// The working designs, which have a value for every objective.
    pub rows: Rows,
    /// The designs that failed or break a constraint. They may lack any value.
    pub failed: Vec<u32>,
    /// The number of rows, including those that are neither working nor failed.
    pub total: usize,
}

impl Members {
    pub fn working_then_failed(&self) -> Result<Cow<'_, Rows>> {
        if self.failed.is_empty() {
            return Ok(Cow::Borrowed(&self.rows));
        }
        let mut rows = buffer::with_capacity(self.rows.count() + self.failed.len())?;
        rows.extend(self.rows.iter().chain(self.failed.iter().copied()));
        Ok(Cow::Owned(Rows::Only(rows)))
    }
}

/// The rules that tell working designs from the other rows.
#[derive(Clone, Copy)]
pub struct Admission<'a> {
    pub policy: NanPolicy,
    /// For each row, 0 if it works, 1 if it failed, and anything else if that is not known.
    pub outcomes: Option<&'a [u8]>,
}

impl Admission<'_> {
    pub fn has_failed(self, row: usize) -> bool {
        self.outcomes.is_some_and(|outcomes| outcomes[row] == FAILED)
    }

    /// Whether the row is known to have run and to keep the constraints.
    pub fn works(self, row: usize) -> bool {
        self.outcomes.is_none_or(|outcomes| outcomes[row] == WORKING)
    }

    /// Returns the members of the space that the whole table makes.
    pub fn members(self, cx: &Context, objectives: &[Column]) -> Result<Members> {
        let (rows, total) = (complete_rows(cx, objectives, self.policy)?, objectives[0].len());
        let Some(outcomes) = self.outcomes else {
            return Ok(Members { rows, failed: Vec::new(), total });
        };
        let mut working = buffer::collect(rows.iter())?;
        working.retain(|&row| outcomes[row as usize] == WORKING);
        let mut failed = Vec::new();
        for row in (0..total).filter(|&row| outcomes[row] == FAILED) {
            buffer::push(&mut failed, row as u32)?;
        }
        Ok(Members { rows: Rows::Only(working), failed, total })
    }
}

/// Each row's group and the number of groups, or None if the whole table is one group.
#[derive(Clone, Copy)]
pub struct Groups<'a>(pub Option<(&'a [u32], usize)>);

impl Groups<'_> {
    /// Splits the members of the whole table, and calls `task` with those of each group.
    pub fn map<T: Send>(
        self,
        cx: &Context,
        table: Members,
        task: impl Fn(Members) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let Some((numbers, count)) = self.0 else { return Ok(vec![task(table)?]) };
        let mut totals = buffer::zeroed::<usize>(count)?;
        numbers.iter().for_each(|&number| totals[number as usize] += 1);
        let working = Buckets::of_rows(cx, &table.rows, numbers, count)?;
        let failed = Buckets::new(cx, &table.failed, numbers, count)?;
        cx.map(count, table.total, |group| {
            let rows = Rows::Only(buffer::copy(working.get(group))?);
            task(Members { rows, failed: buffer::copy(failed.get(group))?, total: totals[group] })
        })
    }
}
