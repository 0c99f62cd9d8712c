//! Computes each row's [`PairSums`], in which a pair takes the weight of the other row.

use super::crossings::weigh_crossings;
use crate::Result;
use crate::metrics::PairSums;
use crate::metrics::coordinates::Coordinates;
use crate::metrics::crossings::count_crossings;
use crate::metrics::discordance::{Point, discordant_with_cells, discordant_with_earlier};
use crate::metrics::inversions::LEAF;
use crate::order::Ranking;
use crate::runtime::{Context, buffer};

/// Which other rows a row is paired with, and their weights.
#[derive(Clone, Copy)]
pub enum Partners<'a> {
    /// All other rows, each with a weight of 1.
    Counted,
    All(&'a [f64]),
    Later(&'a [f64]),
}

impl Partners<'_> {
    #[inline(always)]
    fn weight(self, row: usize) -> f64 {
        match self {
            Self::Counted => 1.0,
            Self::All(weights) | Self::Later(weights) => weights[row],
        }
    }

    /// Returns, for the first `rows` rows, the weight of their partners in the same run. A run's
    /// number must be under `runs`.
    #[inline(always)]
    fn in_runs(
        self,
        rows: usize,
        runs: usize,
        run_of: impl Fn(usize) -> usize,
    ) -> Result<Vec<f64>> {
        let (mut sums, mut totals) = (buffer::zeroed(rows)?, buffer::zeroed(runs.min(rows))?);
        for (row, sum) in sums.iter_mut().enumerate().rev() {
            let total = &mut totals[run_of(row)];
            (*sum, *total) = (*total, *total + self.weight(row));
        }
        if !matches!(self, Self::Later(_)) {
            for (row, sum) in sums.iter_mut().enumerate() {
                *sum = totals[run_of(row)] - self.weight(row);
            }
        }
        Ok(sums)
    }
}

pub struct RowPairs {
    all: Vec<f64>,
    concordance: Vec<f64>,
    /// The weight tied with each row in each column. A column without ties has no entries.
    tied: [Vec<f64>; 2],
}

impl RowPairs {
    #[inline(always)]
    pub fn of_row(&self, row: usize) -> PairSums<f64> {
        let all = self.all[row];
        let untied = |column: usize| all - self.tied[column].get(row).copied().unwrap_or(0.0);
        [all, self.concordance[row], untied(0), untied(1)].into()
    }
}

/// Two columns, prepared for sums over their pairs.
pub struct Pairing<'a> {
    pub columns: [&'a Ranking; 2],
    pub at: &'a Coordinates,
}

impl Pairing<'_> {
    /// Concordance is the weight of the untied pairs minus twice that of the discordant pairs.
    pub fn sums(&self, cx: &Context, partners: Partners) -> Result<RowPairs> {
        let ([actual, estimated], rows) = (self.columns, self.at.points.len());
        let tied_in = |ranking: &Ranking| {
            let run_of = |row: usize| ranking.doubled[row] as usize / 2;
            partners.in_runs(if ranking.has_ties() { rows } else { 0 }, rows, run_of)
        };
        let joint = &self.at.joint_ties;
        let in_both = || partners.in_runs(joint.len(), rows, |row| joint[row] as usize);
        let in_each = || cx.join(rows, || tied_in(actual), || tied_in(estimated));
        let scans = || {
            cx.join(rows, || partners.in_runs(rows, 1, |_| 0), || cx.join(rows, in_both, in_each))
        };
        let ((all, (tied_in_both, tied)), mut concordance) =
            cx.join(rows, scans, || self.discordant(cx, partners))?;
        cx.update(&mut concordance, |rows, sums| {
            sums.iter_mut().zip(&all[rows.clone()]).for_each(|(sum, all)| *sum = all - 2.0 * *sum);
            // Pairs tied in both columns are subtracted twice, so they are added back once.
            for (tied, sign) in [(&tied.0, -1.0), (&tied.1, -1.0), (&tied_in_both, 1.0)] {
                let tied = tied.get(rows.clone()).unwrap_or_default();
                sums.iter_mut().zip(tied).for_each(|(sum, tied)| *sum += sign * tied);
            }
        })?;
        Ok(RowPairs { all, concordance, tied: tied.into() })
    }

    /// Returns the weight of the partners that each row is discordant with.
    fn discordant(&self, cx: &Context, partners: Partners) -> Result<Vec<f64>> {
        let Coordinates { points, grid, joint_ties } = self.at;
        let len = points.len();
        if let Partners::Later(weights) = partners {
            let backwards = cx.tabulate(len, |index| {
                let Point { x, y, .. } = points[len - 1 - index];
                Point { x, y, weight: weights[len - 1 - index] }
            })?;
            let sums = discordant_with_earlier(cx, &backwards, *grid)?;
            drop(backwards);
            return cx.tabulate(len, |row| sums[len - 1 - row]);
        }
        if let Some(grid) = grid {
            let mut cells = vec![0.0; grid.cells()];
            (0..len).for_each(|row| cells[joint_ties[row] as usize] += partners.weight(row));
            let by_cell = discordant_with_cells(&cells, grid.sides[1])?;
            return cx.gather(joint_ties, |cell| by_cell[cell]);
        }
        let (x, y) =
            (cx.tabulate(len, |row| points[row].x)?, cx.tabulate(len, |row| points[row].y)?);
        let mut y_by_x = cx.scatter(&x, |row| y[row])?;
        if let Partners::All(weights) = partners {
            let weights = cx.gather(&cx.scatter(&y, |row| row as u32)?, |row| weights[row])?;
            let by_x = weigh_crossings(cx, &y_by_x, &weights)?;
            return cx.gather(&x, |x| by_x[x]);
        }
        buffer::pad_permutation(&mut y_by_x, LEAF)?;
        let (mut by_y, mut spill) = (buffer::zeroed(y_by_x.len())?, buffer::zeroed(y_by_x.len())?);
        count_crossings(cx, &mut y_by_x, &mut by_y, &mut spill)?;
        cx.gather(&y, |y| f64::from(by_y[y]))
    }
}
