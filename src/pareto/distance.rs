//! Each point's distance from the front, and the weight that follows from it.

use fearless_simd::dispatch;

use super::Front;
use super::nearest::{BATCH, LeastCosts, Nearest};
use super::polyline::Polyline;
use super::shapes::{Euclidean, Segment};
use crate::order::{Column, Kind, Rows};
use crate::runtime::{Context, buffer};
use crate::{Error, Result};

/// The weight function `1 / (1 + s · distance^k)`, which is Eq. 5.1 of Javaid and Parameswaran.
#[derive(Clone, Copy, Debug)]
pub struct Falloff {
    pub s: f64,
    pub k: f64,
}

impl Falloff {
    /// Turns distances into weights, in place.
    pub fn apply(self, cx: &Context, distances: &mut [f64]) -> Result<()> {
        cx.update(distances, |_, values| {
            if self.k != 1.0 {
                values.iter_mut().for_each(|value| *value = value.powf(self.k));
            }
            dispatch!(cx.level(), _ => for value in values {
                *value = 1.0 / self.divisor(*value);
            });
        })
    }

    /// Returns the reciprocal of the weight, given `distance^k`, which may be infinite.
    #[inline(always)]
    pub fn divisor(self, power: f64) -> f64 {
        if self.s == 0.0 { 1.0 } else { 1.0 + self.s * power }
    }
}

/// Fails at the first infinite value among `rows`. The columns are those of the whole table.
pub fn check_finite(cx: &Context, objectives: &[Column], rows: &Rows) -> Result<()> {
    for objective in objectives.iter().filter(|objective| objective.kind() == Kind::Float) {
        let (least, greatest) = objective.key_range(cx)?;
        if [least, greatest].iter().all(|&key| objective.value_of_key(key).is_finite()) {
            continue;
        }
        let mut rows = (0..rows.count()).map(|index| rows.row(index));
        if let Some(row) = rows.find(|&row| objective.value(row).is_infinite()) {
            return Err(Error::InfiniteObjective { column: objective.id, row });
        }
    }
    Ok(())
}

/// Returns each row's distance from the front, with the objectives, which must be finite, scaled to
/// 0-1. In two objectives the front is a polyline, and otherwise it is a set of points.
pub fn distances(cx: &Context, objectives: &[Column], front: &Front) -> Result<Vec<f64>> {
    if front.size == front.mask.len() {
        return buffer::zeroed(front.size);
    }
    let scaled = objectives.iter().filter_map(|objective| Scaled::new(cx, objective).transpose());
    let scaled: Vec<_> = scaled.collect::<Result<_>>()?;
    let corners = in_records(&front.corners, scaled.len(), |row, at| scaled[at].value(row))?;
    if scaled.len() != 2 || front.corners.len() == 1 {
        let nearest = Nearest::new(cx, Euclidean { objectives: scaled.len() }, corners)?;
        return measure(cx, &scaled, front, nearest);
    }
    let segments =
        corners.windows(4).step_by(2).map(|ends| Segment::between(&ends[..2], &ends[2..]));
    let segments = buffer::collect(segments)?;
    drop(corners);
    match Polyline::new(cx, &segments, front.mask.len()) {
        Some(polyline) => measure(cx, &scaled, front, polyline),
        None => measure(cx, &scaled, front, Nearest::new(cx, Segment, segments.into_flattened())?),
    }
}

/// Lays out `rows` in row-major order.
pub(super) fn in_records(
    rows: &[u32],
    fields: usize,
    value: impl Fn(usize, usize) -> f64,
) -> Result<Vec<f64>> {
    let mut records = buffer::with_capacity(rows.len() * fields)?;
    for &row in rows {
        records.extend((0..fields).map(|field| value(row as usize, field)));
    }
    Ok(records)
}

fn measure(
    cx: &Context,
    objectives: &[Scaled],
    front: &Front,
    nearest: impl LeastCosts,
) -> Result<Vec<f64>> {
    cx.build(front.mask.len(), |rows, distances| {
        let mut queries = vec![[0.0; BATCH]; objectives.len()];
        let batches = distances.chunks_mut(BATCH).zip(front.mask[rows.clone()].chunks(BATCH));
        let batches = rows.step_by(BATCH).zip(batches);
        dispatch!(cx.level(), simd => for (start, (distances, on_front)) in batches {
            for (objective, queries) in objectives.iter().zip(&mut queries) {
                objective.read(start, &mut queries[..distances.len()]);
            }
            let is_off_front = |query| on_front.get(query) == Some(&false);
            let found = nearest.least_costs(simd, &queries, is_off_front);
            for ((distance, found), &on_front) in distances.iter_mut().zip(&found).zip(on_front) {
                *distance = if on_front { 0.0 } else { found.sqrt() };
            }
        });
    })
}

/// An objective mapped onto 0 to 1, from its best value to its worst.
pub(super) struct Scaled<'a> {
    column: &'a Column<'a>,
    best_key: i64,
    /// This is 0.5 if the range of the values would overflow, and 1 otherwise.
    pub shrink: f64,
    best: f64,
    range: f64,
}

impl<'a> Scaled<'a> {
    /// Returns None for a constant objective.
    pub fn new(cx: &Context, column: &'a Column<'a>) -> Result<Option<Self>> {
        let (best_key, worst_key) = column.key_range(cx)?;
        let (best, worst) = (column.value_of_key(best_key), column.value_of_key(worst_key));
        let shrink = if (worst - best).is_finite() { 1.0 } else { 0.5 };
        let (best, worst) = (best * shrink, worst * shrink);
        let range = match column.kind() {
            Kind::Float => (worst - best).abs(),
            _ => worst_key.abs_diff(best_key) as f64,
        };
        Ok((best_key != worst_key).then_some(Self { column, best_key, shrink, best, range }))
    }

    pub fn value(&self, row: usize) -> f64 {
        let mut value = [0.0];
        self.read(row, &mut value);
        value[0]
    }

    /// Integers are subtracted before conversion to floats, so large ones keep their precision.
    #[inline(always)]
    fn read(&self, start: usize, values: &mut [f64]) {
        if self.column.kind() == Kind::Float {
            self.column.read_values(start, values);
            values
                .iter_mut()
                .for_each(|value| *value = (*value * self.shrink - self.best).abs() / self.range);
        } else {
            self.column
                .map_keys(start, values, |key| key.abs_diff(self.best_key) as f64 / self.range);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{clouds, contexts};

    fn naive_distances(points: &[Vec<f64>], front: &Front) -> Vec<f64> {
        let scale = |values: &Vec<f64>| {
            let low = values.iter().copied().fold(f64::MAX, f64::min);
            let high = values.iter().copied().fold(f64::MIN, f64::max);
            values.iter().map(|value| (value - low) / (high - low)).collect::<Vec<_>>()
        };
        let points: Vec<_> = points.iter().map(scale).collect();
        let dot = |a: usize, b: usize, from: usize| {
            points.iter().map(|p| (p[a] - p[from]) * (p[b] - p[from])).sum::<f64>()
        };
        let corners: Vec<usize> = front.corners.iter().map(|&row| row as usize).collect();
        let distance = |row: usize| {
            let to_corners = corners.iter().map(|&corner| dot(row, row, corner).sqrt());
            let to_lines = corners.windows(2).filter(|_| points.len() == 2).filter_map(|ends| {
                let (a, b, x, y) = (ends[0], ends[1], &points[0], &points[1]);
                let area = (x[b] - x[a]) * (y[row] - y[a]) - (y[b] - y[a]) * (x[row] - x[a]);
                (dot(row, b, a) > 0.0 && dot(row, a, b) > 0.0)
                    .then(|| area.abs() / dot(b, b, a).sqrt())
            });
            to_corners.chain(to_lines).fold(f64::MAX, f64::min)
        };
        (0..front.mask.len()).map(distance).collect()
    }

    #[test]
    fn match_a_search_of_the_whole_front() {
        for len in [40, 4201] {
            for points in [2, 3, 4].into_iter().flat_map(|objectives| clouds(len, objectives)) {
                let columns: Vec<_> =
                    points.iter().map(|values| Column::from_floats(values)).collect();
                let front = Front::new(&contexts()[0], &columns).unwrap();
                let expected = naive_distances(&points, &front);
                for cx in contexts() {
                    let found = distances(&cx, &columns, &front).unwrap();
                    assert!(
                        found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-12),
                        "{len} by {}",
                        points.len()
                    );
                }
            }
        }
    }
}
