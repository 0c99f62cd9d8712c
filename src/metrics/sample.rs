//! The rows on which estimates are compared with the actual values.

use super::Weights;
use crate::Result;
use crate::order::{Column, NanPolicy, Ranking, Rows, complete_rows};
use crate::runtime::{Context, buffer};

/// Rankings made for a sample number its rows from 0, in its order.
pub struct Sample {
    pub rows: Rows,
    /// One for each of `rows`, or none at all for the unweighted metrics.
    pub weights: Weights,
}

#[derive(Clone, Copy)]
pub struct Estimate<'a> {
    pub column: &'a Column<'a>,
    has_gaps: bool,
}

impl<'a> Estimate<'a> {
    pub fn check_each(
        cx: &Context,
        columns: &'a [Column<'a>],
        policy: NanPolicy,
    ) -> Result<Vec<Self>> {
        cx.map(columns.len(), columns.iter().map(Column::len).sum(), |index| {
            let rows = complete_rows(cx, &columns[index..=index], policy)?;
            Ok(Self { column: &columns[index], has_gaps: matches!(rows, Rows::Only(_)) })
        })
    }

    /// For a sample that is already without its gaps.
    pub fn assumed_whole(&self) -> Self {
        Self { has_gaps: false, ..*self }
    }

    /// The places among `rows` where all `estimates` have a value, or None if that is everywhere.
    pub fn places_without_gaps(estimates: &[Self], rows: &Rows) -> Result<Option<Vec<u32>>> {
        if !estimates.iter().any(|estimate| estimate.has_gaps) {
            return Ok(None);
        }
        let mut kept = buffer::collect(0..rows.count() as u32)?;
        for Self { column, .. } in estimates.iter().filter(|estimate| estimate.has_gaps) {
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

    /// `finish` of each estimate. Those without gaps share one ranking of `actual`, which the
    /// caller may bring.
    pub fn compare<T: Send>(
        &self,
        cx: &Context,
        (actual, ranking): (&Column, Option<&Ranking>),
        estimates: &[Estimate],
        finish: impl Fn(Ranked) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let worth_sharing =
            ranking.is_none() && estimates.iter().filter(|each| !each.has_gaps).count() > 1;
        let made = worth_sharing.then(|| self.rank(cx, actual)).transpose()?;
        let shared = ranking.or(made.as_ref());
        cx.map(estimates.len(), estimates.len() * self.rows.count(), |index| {
            let estimate = estimates[index].column;
            let reduced = self.without_gaps_of(cx, &estimates[index..=index])?;
            let sample = reduced.as_ref().unwrap_or(self);
            if let Some(actual) = shared.filter(|shared| shared.rows() == sample.rows.count()) {
                return finish(Ranked {
                    sample,
                    actual,
                    estimated: &sample.rank(cx, estimate)?,
                    estimate,
                });
            }
            let (actual, estimated) = &cx.join(
                sample.rows.count(),
                || sample.rank(cx, actual),
                || sample.rank(cx, estimate),
            )?;
            finish(Ranked { sample, actual, estimated, estimate })
        })
    }

    /// None if there are no gaps.
    pub fn without_gaps_of(&self, cx: &Context, estimates: &[Estimate]) -> Result<Option<Self>> {
        let Some(kept) = Estimate::places_without_gaps(estimates, &self.rows)? else {
            return Ok(None);
        };
        let weights = self.weights.take(cx, &kept)?;
        Ok(Some(Self { rows: self.rows.pick(cx, kept)?, weights }))
    }
}
