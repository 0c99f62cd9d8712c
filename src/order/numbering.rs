//! Numbers a column's distinct values, as the labels of groups.

use super::{Column, argsort};
use crate::Result;
use crate::runtime::{Context, buffer};

/// Each row's place among the distinct values in rising order, and a row that has each of those.
pub fn number_values(cx: &Context, column: &Column) -> Result<(Vec<u32>, Vec<u32>)> {
    let (len, (least, greatest)) = (column.len(), column.key_range(cx)?);
    if greatest.abs_diff(least) >= 2 * len as u64 {
        let (sorted, mut numbers) = (argsort(cx, column)?, buffer::zeroed(len)?);
        let mut examples = Vec::new();
        for (position, &row) in (0..).zip(&sorted.order) {
            if sorted.starts.get(position as usize).is_none_or(|&start| start == position) {
                buffer::push(&mut examples, row)?;
            }
            numbers[row as usize] = examples.len() as u32 - 1;
        }
        return Ok((numbers, examples));
    }
    // Whole numbers that lie close together index a table, first of rows and then of places.
    let mut numbers = cx.build(len, |rows, offsets| {
        column.map_keys(rows.start, offsets, |key| key.wrapping_sub(least) as u32);
    })?;
    let mut table = buffer::zeroed::<u32>(greatest.abs_diff(least) as usize + 1)?;
    (1..).zip(&numbers).for_each(|(row, &offset)| table[offset as usize] = row);
    let mut examples = Vec::new();
    for entry in table.iter_mut().filter(|entry| **entry > 0) {
        buffer::push(&mut examples, *entry - 1)?;
        *entry = examples.len() as u32 - 1;
    }
    cx.update(&mut numbers, |_, own| {
        own.iter_mut().for_each(|each| *each = table[*each as usize])
    })?;
    Ok((numbers, examples))
}
