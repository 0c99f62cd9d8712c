//! The rows on which estimates are compared with the actual values.

use super::Weights;
use crate::Result;
use crate::order::{Column, NanPolicy, Ranking, Rows, complete_rows};
use crate::runtime::{Context, buffer};

/// Selected rows and their weights. A sample's rankings are indexed by position in `rows`.
pub struct Sample {
    pub rows: Rows,
    /// There is one weight for each of `rows`, or none for the unweighted metrics.
    pub weights: Weights,
}

#[derive(Clone, Copy)]
pub struct Estimate<'a> {
    pub column: &'a Column<'a>,
    has_missing: bool,
}

impl<'a> Estimate<'a> {
    pub fn check_each(
        cx: &Context,
        columns: &'a [Column<'a>],
        policy: NanPolicy,
    ) -> Result<Vec<Self>> {
        cx.map(columns.len(), columns.iter().map(Column::len).sum(), |index| {
            let rows = complete_rows(cx, &columns[index..=index], policy)?;
            Ok(Self { column: &columns[index], has_missing: matches!(rows, Rows::Only(_)) })
        })
    }

    pub fn has_missing(&self) -> bool {
        self.has_missing
    }

    pub fn has_values(&self) -> bool {
        (0..self.column.len()).any(|row| !self.column.is_missing(row))
    }

    /// Marks the estimate as complete, for a sample that already omits its missing rows.
    pub fn assumed_complete(&self) -> Self {
        Self { has_missing: false, ..*self }
    }

    /// Returns the indices of the `rows` that all `estimates` have, or None if all are complete.
    pub fn complete_indices(estimates: &[Self], rows: &Rows) -> Result<Option<Vec<u32>>> {
        if !estimates.iter().any(|estimate| estimate.has_missing) {
            return Ok(None);
        }
        let mut kept = buffer::collect(0..rows.count() as u32)?;
        for Self { column, .. } in estimates.iter().filter(|estimate| estimate.has_missing) {
            kept.retain(|&place| !column.is_missing(rows.row(place as usize)));
        }
        Ok(Some(kept))
    }
}

/// An estimate and the actual values, ranked over the rows that both have.
pub struct Ranked<'a> {
    pub sample: &'a Sample,
    pub actual: &'a Ranking,
    pub estimated: &'a Ranking,
    pub estimate: &'a Column<'a>,
}

impl Sample {
    pub fn rank(&self, cx: &Context, column: &Column) -> Result<Ranking> {
        match &self.rows {
            Rows::Only(rows) if rows.len() == column.len() => Ranking::reordered(cx, column, rows),
            rows => Ranking::new(cx, &rows.of(cx, column)?),
        }
    }

    /// Ranks each estimate and `actual` on the rows that both have, and calls `finish` on them.
    /// Complete estimates share one ranking of `actual`, which the caller may supply.
    pub fn compare<T: Send>(
        &self,
        cx: &Context,
        (actual, ranking): (&Column, Option<&Ranking>),
        estimates: &[Estimate],
        finish: impl Fn(Ranked) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let worth_sharing =
            ranking.is_none() && estimates.iter().filter(|each| !each.has_missing).count() > 1;
        let made = worth_sharing.then(|| self.rank(cx, actual)).transpose()?;
        let shared = ranking.or(made.as_ref());
        cx.map(estimates.len(), estimates.len() * self.rows.count(), |index| {
            let estimate = estimates[index].column;
            let reduced = self.drop_missing(cx, &estimates[index..=index])?;
            let sample = reduced.as_ref().unwrap_or(self);
            if let Some(actual) = shared.filter(|shared| shared.rows() == sample.rows.count()) {
                let estimated = &sample.rank(cx, estimate)?;
                return finish(Ranked { sample, actual, estimated, estimate });
            }
            let (actual, estimated) = &cx.join(
                sample.rows.count(),
                || sample.rank(cx, actual),
                || sample.rank(cx, estimate),
            )?;
            finish(Ranked { sample, actual, estimated, estimate })
        })
    }

    /// Drops the rows that any of `estimates` lacks. Returns None if they have no missing values.
    pub fn drop_missing(&self, cx: &Context, estimates: &[Estimate]) -> Result<Option<Self>> {
        let Some(kept) = Estimate::complete_indices(estimates, &self.rows)? else {
            return Ok(None);
        };
        let weights = self.weights.take(cx, &kept)?;
        Ok(Some(Self { rows: self.rows.pick(cx, kept)?, weights }))
    }
}
