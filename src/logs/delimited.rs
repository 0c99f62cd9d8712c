//! Searches the bytes of delimited text, such as CSV, far sooner than a search of each cell could.
//!
//! The loops have no branches, and take shifted slices rather than windows, so that they vectorise.

use fearless_simd::{Level, dispatch};

/// Whether any cell after the first may start with 0 and another digit, as the ID 007 does.
pub fn has_leading_zeros(level: Level, text: &[u8], separator: u8) -> bool {
    let triples = text.iter().zip(from(text, 1)).zip(from(text, 2));
    dispatch!(level, _ => triples.fold(0, |found, ((&before, &first), &second)| {
        // The quote, and all that can pad a cell or end a line, sort before any part of a number.
        let starts_cell = (before == separator) | (before <= b'"');
        found | u8::from(starts_cell & (first == b'0') & (second.wrapping_sub(b'0') < 10))
    })) != 0
}

/// Whether UTF-8 that ends with a line break has any control character but that and the tab.
pub fn has_controls(level: Level, text: &[u8]) -> bool {
    dispatch!(level, _ => text.iter().zip(from(text, 1)).fold(0, |found, (&first, &second)| {
        let is_low = (first < b' ') & (first != b'\t') & (first != b'\n');
        found | u8::from(is_low | (first == 0x7f) | (first == 0xc2) & (second < 0xa0))
    })) != 0
}

fn from(text: &[u8], start: usize) -> &[u8] {
    text.get(start..).unwrap_or_default()
}
