//! Numbers the distinct values of a column of group labels.

use super::{Column, argsort};
use crate::Result;
use crate::runtime::{Context, buffer};

/// Returns each row's dense rank, counted from 0, and a representative row for each distinct value.
pub fn number_values(cx: &Context, column: &Column) -> Result<(Vec<u32>, Vec<u32>)> {
    let (sorted, mut numbers) = (argsort(cx, column)?, buffer::zeroed(column.len())?);
    let mut representatives = Vec::new();
    for (position, &row) in (0..).zip(&sorted.order) {
        if sorted.starts.get(position as usize).is_none_or(|&start| start == position) {
            buffer::push(&mut representatives, row)?;
        }
        numbers[row as usize] = representatives.len() as u32 - 1;
    }
    Ok((numbers, representatives))
}
