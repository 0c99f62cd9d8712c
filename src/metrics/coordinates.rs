//! Two ranked columns as points, whose coordinates disagree exactly where a pair is discordant.

use super::discordance::{Grid, MAX_SIDE, One, Point};
use crate::Result;
use crate::order::{Ranking, earlier_equals};
use crate::runtime::Context;

pub struct Coordinates {
    pub points: Vec<Point<One>>,
    /// If both columns have few values, the points are cells of this grid. Otherwise each
    /// coordinate is a permutation, in which the other column and then the row break ties.
    pub grid: Option<Grid>,
    /// A number under the count of rows, which rows share if they are tied in both columns. It is
    /// empty if no rows are.
    pub joint_ties: Vec<u32>,
}

impl Coordinates {
    pub fn new(cx: &Context, actual: &Ranking, estimated: &Ranking) -> Result<Self> {
        let (rows, columns) = (actual.rows(), [actual, estimated]);
        if let [Some(x), Some(y)] = columns.map(|each| each.codes.as_ref())
            && let grid = (Grid { sides: [x.values(), y.values()], shifts: [0; 2] })
            && grid.sides.iter().all(|&side| side <= MAX_SIDE)
            && grid.cells() <= rows
        {
            let points = points(cx, [&x.by_row, &y.by_row], u32::from)?;
            let joint_ties = cx.build(rows, |rows, cells| {
                let points = cells.iter_mut().zip(&points[rows]);
                points.for_each(|(cell, point)| *cell = grid.cell(point) as u32);
            })?;
            return Ok(Self { points, grid: Some(grid), joint_ties });
        }
        if columns.iter().all(|each| !each.has_ties()) {
            let points = points(cx, [&actual.doubled, &estimated.doubled], |doubled| doubled / 2)?;
            return Ok(Self { points, grid: None, joint_ties: Vec::new() });
        }
        let (joint, positions) = actual.pair_with(cx, estimated)?;
        let x = cx.scatter(&joint.order, |position| position as u32)?;
        let points = cx.gather(&x, |x| Point { x: x as u32, y: positions[x], weight: One })?;
        let joint_ties = match joint.has_ties() {
            true => cx.gather(&x, |x| joint.starts[x])?,
            false => Vec::new(),
        };
        Ok(Self { points, grid: None, joint_ties })
    }

    /// Counts, for each row, the earlier rows that are tied with it in both columns, if any are.
    pub fn tied_with_earlier(&self) -> Result<Vec<u32>> {
        earlier_equals(&self.joint_ties, self.grid.map_or(self.joint_ties.len(), Grid::cells))
    }
}

fn points<T: Copy + Sync>(
    cx: &Context,
    [x, y]: [&[T]; 2],
    coordinate: impl Fn(T) -> u32 + Sync,
) -> Result<Vec<Point<One>>> {
    cx.build(x.len(), |rows, points| {
        for ((point, &x), &y) in points.iter_mut().zip(&x[rows.clone()]).zip(&y[rows]) {
            *point = Point { x: coordinate(x), y: coordinate(y), weight: One };
        }
    })
}
