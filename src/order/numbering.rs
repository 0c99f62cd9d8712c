//! Numbers the distinct values of a column of group labels.

use super::{Column, argsort};
use crate::Result;
use crate::runtime::{Context, buffer};

/// Returns each row's dense rank, counted from 0, and a representative row for each distinct value.
pub fn number_values(cx: &Context, column: &Column) -> Result<(Vec<u32>, Vec<u32>)> {
    let (len, (least, greatest)) = (column.len(), column.key_range(cx)?);
    if greatest.abs_diff(least) >= 2 * len as u64 {
        let (sorted, mut numbers) = (argsort(cx, column)?, buffer::zeroed(len)?);
        let mut representatives = Vec::new();
        for (position, &row) in (0..).zip(&sorted.order) {
            if sorted.starts.get(position as usize).is_none_or(|&start| start == position) {
                buffer::push(&mut representatives, row)?;
            }
            numbers[row as usize] = representatives.len() as u32 - 1;
        }
        return Ok((numbers, representatives));
    }
    // Keys in a narrow range index a table, so no sort is needed. An entry first holds a row plus
    // 1, and then the dense rank.
    let mut numbers = cx.build(len, |rows, offsets| {
        column.map_keys(rows.start, offsets, |key| key.wrapping_sub(least) as u32);
    })?;
    let mut table = buffer::zeroed::<u32>(greatest.abs_diff(least) as usize + 1)?;
    (1..).zip(&numbers).for_each(|(row, &offset)| table[offset as usize] = row);
    let mut representatives = Vec::new();
    for entry in table.iter_mut().filter(|entry| **entry > 0) {
        buffer::push(&mut representatives, *entry - 1)?;
        *entry = representatives.len() as u32 - 1;
    }
    cx.update(&mut numbers, |_, own| {
        own.iter_mut().for_each(|each| *each = table[*each as usize])
    })?;
    Ok((numbers, representatives))
}
