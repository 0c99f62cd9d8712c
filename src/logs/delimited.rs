//! Searches the bytes of delimited text, such as CSV, far sooner than a search of each cell could.

use fearless_simd::{Level, dispatch};

/// Whether any cell after the first may start with 0 and another digit, as the ID 007 does.
pub fn has_leading_zeros(level: Level, text: &[u8], separator: u8) -> bool {
    any_window(level, text, |[before, first, second]| {
        // The quote, and all that can pad a cell or end a line, sort before any part of a number.
        let starts_cell = (before == separator) | (before <= b'"');
        starts_cell & (first == b'0') & second.is_ascii_digit()
    })
}

/// Whether UTF-8 that ends with a line break has any control character but that and the tab.
pub fn has_controls(level: Level, text: &[u8]) -> bool {
    any_window(level, text, |[first, second]| {
        let is_ascii_control =
            (first < b' ') & (first != b'\t') & (first != b'\n') | (first == 0x7f);
        is_ascii_control | (first == 0xc2) & (second < 0xa0)
    })
}

/// A test without branches makes this loop vector code.
#[inline(always)]
fn any_window<const N: usize>(level: Level, text: &[u8], test: impl Fn([u8; N]) -> bool) -> bool {
    dispatch!(level, _ => text.array_windows().fold(0, |found, &each| found | u8::from(test(each))))
        != 0
}
