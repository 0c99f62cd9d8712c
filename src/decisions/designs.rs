//! The designs that a model can choose from, and how they look to it.

use std::borrow::Cow;
use std::sync::OnceLock;

use crate::Result;
use crate::metrics::Estimate;
use crate::order::{Column, Rows, lexicographic_order};
use crate::pareto::Coverage;
use crate::runtime::{Context, buffer, cached};
use crate::scoring::Geometry;

/// Some estimates, each with the index of the objective that it estimates. The other objectives are
/// known, and keep their actual values.
pub type Model<'a> = [(usize, Estimate<'a>)];

/// What all picks and searches in one space share. The working designs are numbered as in the
/// geometry, and the failed ones follow them.
pub struct Designs<'a> {
    pub geometry: &'a Geometry,
    /// The objectives of the working designs.
    pub points: &'a [Column<'a>],
    pub coverage: Coverage<'a>,
    /// The objectives of the whole table.
    objectives: &'a [Column<'a>],
    /// Each design's row in the table.
    rows: Cow<'a, Rows>,
    canonical: &'a OnceLock<Vec<u32>>,
}

impl<'a> Designs<'a> {
    /// `points` must be the geometry's rows of `objectives`.
    pub fn new(
        cx: &Context,
        geometry: &'a Geometry,
        (objectives, points): (&'a [Column<'a>], &'a [Column<'a>]),
        canonical: &'a OnceLock<Vec<u32>>,
    ) -> Result<Self> {
        let coverage = Coverage::new(cx, points, &geometry.front)?;
        let rows = geometry.members.working_then_failed()?;
        Ok(Self { geometry, points, coverage, objectives, rows, canonical })
    }

    pub fn count(&self) -> usize {
        self.rows.count()
    }

    pub fn working(&self) -> usize {
        self.geometry.members.rows.count()
    }

    pub fn is_on_front(&self, design: usize) -> bool {
        self.geometry.front.mask.get(design) == Some(&true)
    }

    pub fn row(&self, design: usize) -> usize {
        self.rows.row(design)
    }

    /// Returns the designs for which the model has all its estimates, in rising order.
    pub fn candidates(&self, model: &Model) -> Result<Rows> {
        let estimates: Vec<_> = model.iter().map(|&(_, estimate)| estimate).collect();
        let complete = Estimate::complete_indices(&estimates, &self.rows)?;
        Ok(complete.map_or(Rows::All(self.count()), Rows::Only))
    }

    /// Returns the candidates' estimates, oriented so that smaller keys are better.
    pub fn estimated<'b>(
        &self,
        cx: &Context,
        model: &Model<'b>,
        candidates: &Rows,
    ) -> Result<Vec<Column<'b>>> {
        let rows = self.rows_of(cx, candidates)?;
        let oriented = |&(objective, estimate): &(usize, Estimate<'b>)| {
            let mut column = rows.of(cx, estimate.column)?;
            column.descending ^= self.objectives[objective].descending;
            Ok(column)
        };
        model.iter().map(oriented).collect()
    }

    /// Returns the candidates' actual values in `objectives`. A value that a failed design lacks
    /// becomes the worst possible, so that only its estimates can bring the design forward.
    pub fn actual(
        &self,
        cx: &Context,
        objectives: &[usize],
        candidates: &Rows,
    ) -> Result<Vec<Column<'a>>> {
        let rows = self.rows_of(cx, candidates)?;
        let is_just_working = matches!(candidates, Rows::All(count) if *count == self.working());
        let actual = |&objective: &usize| match &*rows {
            Rows::Only(rows) if !is_just_working => {
                self.objectives[objective].take_or_worst(cx, rows)
            }
            _ => Ok(self.points[objective].view()),
        };
        objectives.iter().map(actual).collect()
    }

    /// Returns the objectives that the model does not estimate.
    pub fn known(&self, model: &Model) -> Vec<usize> {
        let is_known = |objective: &usize| model.iter().all(|(own, _)| own != objective);
        (0..self.objectives.len()).filter(is_known).collect()
    }

    /// Returns the candidates as the model sees them, in the estimated and the known objectives.
    pub fn believed(
        &self,
        cx: &Context,
        model: &Model<'a>,
        candidates: &Rows,
    ) -> Result<Vec<Column<'a>>> {
        let mut columns = self.actual(cx, &self.known(model), candidates)?;
        columns.extend(self.estimated(cx, model, candidates)?);
        Ok(columns)
    }

    /// Lists all designs in an order that does not depend on the order of the table's rows, for
    /// random draws to start from.
    pub fn canonical(&self, cx: &Context) -> Result<&'a [u32]> {
        let sorted = || buffer::collect(self.sorted_by(cx, &[])?.iter());
        Ok(cached(self.canonical, sorted)?)
    }

    /// Sorts the working designs by the `known` objectives and then by the others. The failed
    /// designs follow, and only the known objectives can tell those apart.
    pub fn sorted_by(&self, cx: &Context, known: &[usize]) -> Result<Rows> {
        let others = (0..self.points.len()).filter(|objective| !known.contains(objective));
        let keys = known.iter().copied().chain(others).map(|each| self.points[each].view());
        let mut order = lexicographic_order(cx, &Vec::from_iter(keys))?;
        let mut failed = Rows::Only(buffer::collect(self.working() as u32..self.count() as u32)?);
        if failed.count() > 1 && !known.is_empty() {
            failed =
                failed.pick(cx, lexicographic_order(cx, &self.actual(cx, known, &failed)?)?)?;
        }
        buffer::extend_once(&mut order, failed.iter())?;
        Ok(Rows::Only(order))
    }

    fn rows_of(&self, cx: &Context, candidates: &Rows) -> Result<Cow<'_, Rows>> {
        Ok(match candidates {
            Rows::All(_) => Cow::Borrowed(&self.rows),
            Rows::Only(designs) => Cow::Owned(self.rows.pick(cx, buffer::copy(designs)?)?),
        })
    }
}
