//! Numbers the distinct values of a column of group labels.

use super::{Column, Ranking};
use crate::Result;
use crate::runtime::{Context, buffer};

/// Returns each row's dense rank, counted from 0, and a representative row for each distinct value.
pub fn number_values(cx: &Context, column: &Column) -> Result<(Vec<u32>, Vec<u32>)> {
    let (len, (least, greatest)) = (column.len(), column.key_range(cx)?);
    // Each row gets a slot that rises with its value. Close whole numbers need no sort for that.
    let offset = |key: i64| key.wrapping_sub(least) as u32;
    let mut slots = match greatest.abs_diff(least) < 2 * len as u64 {
        true => cx.build(len, |rows, slots| column.map_keys(rows.start, slots, offset))?,
        false => Ranking::new(cx, column)?.doubled,
    };
    // The table first holds a row of each slot, counted from 1, and then the slot's dense rank.
    let mut table = buffer::zeroed::<u32>(slots.iter().max().map_or(0, |&top| top as usize + 1))?;
    (1..).zip(&slots).for_each(|(row, &slot)| table[slot as usize] = row);
    let mut representatives = Vec::new();
    for entry in table.iter_mut().filter(|entry| **entry > 0) {
        buffer::push(&mut representatives, *entry - 1)?;
        *entry = representatives.len() as u32 - 1;
    }
    cx.update(&mut slots, |_, own| own.iter_mut().for_each(|slot| *slot = table[*slot as usize]))?;
    Ok((slots, representatives))
}
