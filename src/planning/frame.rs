//! A table of designs, of which some or none have been simulated.

use bytemuck::Zeroable;

use crate::Result;
use crate::order::{Column, Kind, Rows, check_lengths, complete_rows, lexicographic_order};
use crate::pareto::check_finite;
use crate::runtime::{Context, buffer};
use crate::scoring::{Admission, Groups, Members};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Zeroable)]
#[repr(u8)]
pub enum State {
    Unsimulated = 0,
    Working,
    Failed,
    /// The design lacks a known objective, so it is not in the space.
    Incomplete,
}

impl State {
    pub fn is_in_space(self) -> bool {
        matches!(self, Self::Unsimulated | Self::Working)
    }
}

pub struct Frame<'a> {
    /// The objectives that take a simulation.
    pub actual: &'a [Column<'a>],
    pub known: &'a [Column<'a>],
    /// Model after model, each with a column for every one of `actual`.
    pub estimates: &'a [Column<'a>],
    pub states: Vec<State>,
}

impl<'a> Frame<'a> {
    /// The first `estimated` objectives take a simulation.
    pub fn new(
        cx: &Context,
        (objectives, estimates): (&'a [Column<'a>], &'a [Column<'a>]),
        estimated: usize,
        admission: Admission,
    ) -> Result<Self> {
        let (actual, known) = objectives.split_at(estimated);
        let len = estimates[0].len();
        for columns in [estimates, known].into_iter().filter(|columns| !columns.is_empty()) {
            check_lengths(columns, len)?;
            complete_rows(cx, columns, admission.policy)?;
        }
        check_lengths(actual, len)?;
        let lacks = |columns: &[Column], row| columns.iter().any(|each| each.is_missing(row));
        let state = |row| match () {
            () if admission.has_failed(row) => State::Failed,
            () if lacks(known, row) => State::Incomplete,
            () if lacks(actual, row) || !admission.works(row) => State::Unsimulated,
            () => State::Working,
        };
        let states = cx.build(len, |rows, states| {
            states.iter_mut().zip(rows).for_each(|(each, row)| *each = state(row));
        })?;
        let frame = Self { actual, known, estimates, states };
        check_finite(
            cx,
            objectives,
            &Rows::Only(frame.having(&Rows::All(len), State::is_in_space)?),
        )?;
        Ok(frame)
    }

    /// Calls `task` with all the rows of each group.
    pub fn map_groups<T: Send>(
        &self,
        cx: &Context,
        groups: Groups,
        task: impl Fn(Rows) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let total = self.states.len();
        let table = Members { rows: Rows::All(total), failed: Vec::new(), total };
        groups.map(cx, table, |members| task(members.rows))
    }

    pub fn state(&self, row: u32) -> State {
        self.states[row as usize]
    }

    /// Returns those of `rows` whose state passes `test`.
    pub fn having(&self, rows: &Rows, test: impl Fn(State) -> bool) -> Result<Vec<u32>> {
        let mut kept = buffer::collect(rows.iter())?;
        kept.retain(|&row| test(self.state(row)));
        Ok(kept)
    }

    /// Returns all that is known of `rows` without simulating: the estimates, and then the known
    /// objectives. Smaller keys are better, and a missing value is the worst.
    pub fn believed(&self, cx: &Context, rows: &[u32]) -> Result<Vec<Column<'static>>> {
        let estimates = self.estimates.iter().zip(self.actual.iter().cycle());
        let estimates = estimates.map(|(estimate, actual)| match actual.descending {
            true => estimate.reversed(),
            false => estimate.view(),
        });
        let columns = estimates.chain(self.known.iter().map(Column::view));
        columns.map(|column| column.take_or_worst(cx, rows)).collect()
    }

    /// Sorts `rows` by all their values and then by `tag`, so that no later random draw depends on
    /// the order of the table.
    pub fn sorted(
        &self,
        cx: &Context,
        rows: &[u32],
        tag: impl Fn(usize) -> u64 + Sync,
    ) -> Result<Vec<u32>> {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let mut keys = self.believed(cx, rows)?;
        // Most tables have no results yet, and sorting by blank columns would double the time.
        if rows.iter().any(|&row| self.state(row) != State::Unsimulated || tag(row as usize) > 0) {
            for actual in self.actual {
                keys.push(actual.take_or_worst(cx, rows)?);
            }
            let tags = cx.gather(rows, |row| tag(row) << 2 | self.states[row] as u64)?;
            keys.push(Column::strided(Kind::Unsigned, tags.into(), 1));
        }
        cx.gather(&lexicographic_order(cx, &keys)?, |index| rows[index])
    }
}
