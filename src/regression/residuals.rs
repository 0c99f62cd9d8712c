//! Summaries of any model's errors. `columns` are the target and the predictions.

use fearless_simd::dispatch;

use crate::metrics::percent_error;
use crate::order::{Column, NanPolicy, check_lengths, complete_rows, refuse_missing};
use crate::runtime::sum::{BLOCK, sums};
use crate::runtime::{Context, buffer};
use crate::{Error, Result};

/// Below this sum of squares, terms that underflowed could affect the result.
const LEAST_SQUARES: f64 = 1e-200;

/// Eq. 14 of Li and Zhou. A row whose flag in `inliers` is 0 is ignored, whatever it holds.
pub fn inlier_error(
    cx: &Context,
    columns: &[Column; 2],
    inliers: &[u8],
    policy: NanPolicy,
) -> Result<f64> {
    check_lengths(columns, inliers.len())?;
    let [target, predicted] = columns;
    let [squares, count] = sums(
        cx,
        inliers.len(),
        #[inline(always)]
        |rows, [squares, counts]| {
            target.read_values(rows.start, squares);
            predicted.read_values(rows.start, counts);
            for ((square, count), &flag) in squares.iter_mut().zip(counts).zip(&inliers[rows]) {
                let residual = if flag == 0 { 0.0 } else { *square - *count };
                (*square, *count) = (residual * residual, f64::from(flag != 0));
            }
        },
    )?;
    // A NaN or an infinity would show in the sum, so a finite sum needs no search for them.
    let is_masked = columns.iter().any(|column| column.masked.is_some());
    if (LEAST_SQUARES..f64::INFINITY).contains(&squares) && !is_masked {
        return Ok(squares.sqrt() / count);
    }
    let rows = || (0..inliers.len()).filter(|&row| inliers[row] != 0);
    for column in columns {
        if policy == NanPolicy::Raise {
            refuse_missing(column, rows())?;
        }
        refuse_infinite(column, rows())?;
    }
    let present = rows().filter(|&row| !target.is_missing(row) && !predicted.is_missing(row));
    // Halving keeps the difference of two huge values finite.
    let halves = present.map(|row| target.value(row) / 2.0 - predicted.value(row) / 2.0);
    Ok(2.0 * norm_over_count(halves).0)
}

fn refuse_infinite(column: &Column, mut rows: impl Iterator<Item = usize>) -> Result<()> {
    let infinite = rows.find(|&row| column.value(row).is_infinite());
    infinite.map_or(Ok(()), |row| Err(Error::Infinite { column: column.id, row }))
}

pub(super) fn norm_over_count(residuals: impl Iterator<Item = f64> + Clone) -> (f64, usize) {
    let widen = |(largest, count): (f64, usize), each: f64| (largest.max(each.abs()), count + 1);
    let (largest, count) = residuals.clone().fold((f64::MIN_POSITIVE, 0), widen);
    let squares: f64 = residuals.map(|each| (each / largest).powi(2)).sum();
    (squares.sqrt() / count as f64 * largest, count)
}

pub struct GroupErrors {
    pub group: usize,
    pub rows: usize,
    /// The share of the rows that are not inliers.
    pub set_aside: f64,
    /// The mean percent error of the inliers.
    pub mean_error: f64,
    /// The mean absolute error of all rows, in percent of their mean absolute target.
    pub error_of_all_rows: f64,
}

/// Summarises each group that has rows, by descending `set_aside` and then `mean_error`.
pub fn group_errors(
    cx: &Context,
    columns: &[Column; 2],
    inliers: &[u8],
    (groups, count): (&[u32], usize),
    policy: NanPolicy,
) -> Result<Vec<GroupErrors>> {
    let (usable, len) = (complete_rows(cx, columns, policy)?, inliers.len());
    let [target, predicted] = [usable.of(cx, &columns[0])?, usable.of(cx, &columns[1])?];
    check_lengths(columns, len)?;
    let mut totals = buffer::zeroed::<[f64; 5]>(count)?;
    let (mut actuals, mut estimates, mut percents) = ([0.0; BLOCK], [0.0; BLOCK], [0.0; BLOCK]);
    for start in (0..usable.count()).step_by(BLOCK) {
        cx.poll()?;
        let size = BLOCK.min(usable.count() - start);
        dispatch!(cx.level(), _ => {
            target.read_values(start, &mut actuals[..size]);
            predicted.read_values(start, &mut estimates[..size]);
            percents = std::array::from_fn(|at| percent_error(actuals[at], estimates[at]));
        });
        for at in 0..size {
            let (row, actual) = (usable.row(start + at), actuals[at]);
            let (is_kept, miss) = (inliers[row] != 0, (estimates[at] - actual).abs());
            let percent = std::hint::select_unpredictable(is_kept, percents[at], 0.0);
            let terms = [1.0, f64::from(is_kept), percent, miss, actual.abs()];
            let sums = &mut totals[groups[row] as usize];
            *sums = std::array::from_fn(|sum| sums[sum] + terms[sum]);
        }
    }
    if totals.iter().any(|[.., misses, _]| !misses.is_finite()) {
        let rows = || (0..usable.count()).map(|index| usable.row(index));
        columns.iter().try_for_each(|column| refuse_infinite(column, rows()))?;
    }
    let summarise =
        |(group, &[rows, kept, percents, misses, size]): (usize, &[f64; 5])| GroupErrors {
            group,
            rows: rows as usize,
            set_aside: (rows - kept) / rows,
            mean_error: percents / kept,
            error_of_all_rows: 100.0 * misses / size,
        };
    let mut found = buffer::collect(totals.iter().enumerate().map(summarise))?;
    found.retain(|each| each.rows > 0);
    // The bits of non-negative floats sort as their values do.
    let worst_first = |value: f64| std::cmp::Reverse(value.abs().to_bits());
    found.sort_unstable_by_key(|each| {
        (worst_first(each.set_aside), worst_first(each.mean_error), each.group)
    });
    Ok(found)
}
