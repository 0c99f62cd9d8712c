//! Passes over the features of new rows, for their intervals and for each term's part in them.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::Plane;
use super::blocks::{BLOCK, BlockReader, TASK};
use crate::Result;
use crate::linalg::lanes::{LANES, LaneBlock, splat};
use crate::linalg::transposed;
use crate::order::{Column, check_lengths};
use crate::runtime::{Context, buffer};

/// Up to this many groups, several copies of the sums keep a run of one group's rows from waiting
/// on each other.
const FEW_GROUPS: usize = 256;
const COPIES: usize = 4;

/// How far an interval reaches to each side of its prediction.
pub struct Reach<'a> {
    /// The reach of a row whose features are all within their training `ranges`.
    pub half_width: f64,
    /// Whether that is a share of the prediction, or of the least target if that is more.
    pub is_relative: bool,
    pub least_target: f64,
    pub ranges: &'a [[f64; 2]],
}

impl Reach<'_> {
    /// `extrapolated` is how much of the prediction rests on distances outside the ranges.
    #[inline(always)]
    fn ends(&self, predicted: f64, extrapolated: f64) -> (f64, f64) {
        let level = if predicted < self.least_target { self.least_target } else { predicted };
        let reach = extrapolated + self.half_width * if self.is_relative { level } else { 1.0 };
        let low = predicted - reach;
        let stops_at_zero = (self.least_target >= 0.0) & (predicted >= 0.0) & (low < 0.0);
        (if stops_at_zero { 0.0 } else { low }, predicted + reach)
    }
}

impl Plane {
    /// Returns the lower ends of the intervals around `predicted`, and then the upper ends. Nothing
    /// is known of a slope beyond its feature's range, so that part may be all error.
    pub fn intervals(
        &self,
        cx: &Context,
        features: &[Column],
        predicted: &[f64],
        reach: &Reach,
    ) -> Result<Vec<f64>> {
        check_lengths(features, predicted.len())?;
        let mut ends = buffer::zeroed(2 * predicted.len())?;
        let (lows, highs) = ends.split_at_mut(predicted.len());
        let tasks = lows.chunks_mut(TASK).zip(highs.chunks_mut(TASK)).enumerate();
        cx.map_mut(&mut buffer::collect(tasks)?, predicted.len(), |(task, (lows, highs))| {
            let mut reader = BlockReader::new();
            let blocks = lows.chunks_mut(BLOCK).zip(highs.chunks_mut(BLOCK));
            dispatch!(cx.level(), simd => for (start, (lows, highs)) in (*task * TASK..).step_by(BLOCK).zip(blocks) {
                let (rows, mut sums) = (start..start + lows.len(), [LaneBlock::default(); BLOCK / LANES]);
                let terms = self.coefficients.chunks(LANES).zip(reach.ranges.chunks(LANES));
                for (columns, (slopes, ranges)) in features.chunks(LANES).zip(terms) {
                    let block = reader.read(simd, columns, rows.clone());
                    for ((values, slope), &range) in block.iter().zip(slopes).zip(ranges) {
                        for (sum, &value) in sums.iter_mut().zip(*values) {
                            sum.set(sum.get(simd) + beyond(simd, value, range) * slope.abs());
                        }
                    }
                }
                let given = predicted[rows].iter().zip(bytemuck::cast_slice(&sums));
                for ((low, high), (&predicted, &sum)) in lows.iter_mut().zip(highs).zip(given) {
                    (*low, *high) = reach.ends(predicted, sum);
                }
            });
            Ok(())
        })?;
        Ok(ends)
    }

    /// For one of `count` groups after another, returns each term's sum, the intercept's sum and
    /// the number of rows. A row whose flag in `counted` is 0 is skipped.
    pub fn group_sums(
        &self,
        cx: &Context,
        features: &[Column],
        counted: &[u8],
        (groups, count): (&[u32], usize),
    ) -> Result<Vec<f64>> {
        check_lengths(features, groups.len())?;
        let copies = if count <= FEW_GROUPS { COPIES } else { 1 };
        // The rows that are skipped go to one more group.
        let place = |row: usize| {
            let group = if counted[row] != 0 { groups[row] as usize } else { count };
            copies * group + (row & (copies - 1))
        };
        let sums_of = |part: usize| {
            let (columns, mut reader) = (&features[part * LANES..], BlockReader::new());
            let mut sums = buffer::zeroed::<LaneBlock>((count + 1) * copies)?;
            for start in (0..groups.len()).step_by(BLOCK) {
                if start % TASK == 0 {
                    cx.poll()?;
                }
                let rows = start..groups.len().min(start + BLOCK);
                dispatch!(cx.level(), simd => {
                    let block = reader.read(simd, &columns[..LANES.min(columns.len())], rows.clone());
                    for (at, first) in rows.clone().step_by(LANES).enumerate() {
                        let square = transposed(simd, block.map(|values| &values[at]));
                        for (row, values) in (first..rows.end).zip(square) {
                            let sum = &mut sums[place(row)];
                            sum.set(sum.get(simd) + values);
                        }
                    }
                });
            }
            Ok(sums)
        };
        let sizes_of = || {
            let mut sizes = buffer::zeroed::<u32>((count + 1) * copies)?;
            (0..groups.len()).for_each(|row| sizes[place(row)] += 1);
            Ok(sizes)
        };
        let (width, rows) = (features.len(), groups.len());
        let (sums, sizes) =
            cx.join(rows, || cx.map(width.div_ceil(LANES), rows, sums_of), sizes_of)?;
        let mut totals = buffer::with_capacity(count * (width + 2))?;
        for own in (0..count).map(|group| group * copies..(group + 1) * copies) {
            totals.extend(self.coefficients.iter().enumerate().map(|(at, slope)| {
                sums[at / LANES][own.clone()].iter().map(|sum| sum.0[at % LANES]).sum::<f64>()
                    * slope
            }));
            let size = f64::from(sizes[own].iter().sum::<u32>());
            totals.extend([size * self.intercept, size]);
        }
        Ok(totals)
    }
}

/// Returns each value's distance from the range, which is 0 within it.
#[inline(always)]
fn beyond<S: Simd>(simd: S, values: [f64; LANES], [low, high]: [f64; 2]) -> f64x8<S> {
    let values = LaneBlock(values).get(simd);
    (splat(simd, low) - values).max(values - high).max(0.0)
}
