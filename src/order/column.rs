//! A view of 64-bit numbers, read as sort keys or as floats.

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::dispatch;

use crate::Result;
use crate::runtime::{Context, buffer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Float,
    Signed,
    Unsigned,
}

#[derive(Clone)]
pub struct Column<'a> {
    /// The number that identifies this column in errors.
    pub id: usize,
    /// Whether keys fall as values rise, as they do for a maximised objective.
    pub descending: bool,
    /// A non-zero flag marks a row as missing. Integer columns need this, since they have no NaN.
    pub masked: Option<&'a [u8]>,
    kind: Kind,
    bits: Cow<'a, [u64]>,
    stride: usize,
    len: usize,
}

impl<'a> Column<'a> {
    /// Creates a column from every `stride`-th element of `bits`, starting with the first.
    pub fn strided(kind: Kind, bits: Cow<'a, [u64]>, stride: usize) -> Self {
        let len = if stride == 1 { bits.len() } else { bits.len().div_ceil(stride) };
        Self { id: 0, descending: false, masked: None, kind, bits, stride, len }
    }

    pub fn from_floats(values: &'a [f64]) -> Self {
        Self::strided(Kind::Float, Cow::Borrowed(bytemuck::cast_slice(values)), 1)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn view(&self) -> Column<'_> {
        Column { bits: Cow::Borrowed(&self.bits), ..*self }
    }

    pub fn reversed(&self) -> Column<'_> {
        Column { descending: !self.descending, ..self.view() }
    }

    /// Copies the given rows, none of which may be masked.
    pub fn take(&self, cx: &Context, rows: &[u32]) -> Result<Column<'static>> {
        let (bits, stride) = (&*self.bits, self.stride);
        Ok(self.with_bits(cx.gather(rows, |row| bits[row * stride])?))
    }

    /// Copies the given rows, with the value that has the greatest key in place of a missing one.
    pub fn take_or_worst(&self, cx: &Context, rows: &[u32]) -> Result<Column<'static>> {
        let [greatest, least] = match self.kind {
            Kind::Float => [f64::INFINITY, f64::NEG_INFINITY].map(f64::to_bits),
            Kind::Signed => [i64::MAX, i64::MIN].map(i64::cast_unsigned),
            Kind::Unsigned => [u64::MAX, u64::MIN],
        };
        let worst = if self.descending { least } else { greatest };
        let bits = |row| if self.is_missing(row) { worst } else { self.bits[row * self.stride] };
        Ok(self.with_bits(cx.gather(rows, bits)?))
    }

    fn with_bits(&self, bits: Vec<u64>) -> Column<'static> {
        let copy = Column::strided(self.kind, Cow::Owned(bits), 1);
        Column { id: self.id, descending: self.descending, ..copy }
    }

    /// Returns the row's sort key: an integer that orders as the value does, with -0 equal to 0.
    #[inline(always)]
    pub fn key(&self, row: usize) -> i64 {
        self.to_key()(self.bits[row * self.stride])
    }

    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        buffer::prefetch(self.bits.as_ptr().wrapping_add(row * self.stride));
    }

    #[inline(always)]
    pub fn value(&self, row: usize) -> f64 {
        to_float(self.kind, self.bits[row * self.stride])
    }

    #[inline(always)]
    pub fn is_missing(&self, row: usize) -> bool {
        self.value(row).is_nan() || self.masked.is_some_and(|masked| masked[row] != 0)
    }

    /// Fills `keys` with the keys of the rows from `start` on.
    #[inline(always)]
    pub fn read_keys(&self, start: usize, keys: &mut [i64]) {
        self.read(start, keys, self.to_key());
    }

    /// Fills `values` with the values of the rows from `start` on.
    #[inline(always)]
    pub fn read_values(&self, start: usize, values: &mut [f64]) {
        self.read(start, values, f64::from_bits);
        self.decode(values);
    }

    /// Returns `spare.len()` values from row `start` on, without a copy for contiguous floats.
    #[inline(always)]
    pub fn values<'b>(&'b self, start: usize, spare: &'b mut [f64]) -> &'b [f64] {
        if self.kind == Kind::Float && self.stride == 1 {
            return bytemuck::cast_slice(&self.bits[start..start + spare.len()]);
        }
        self.read_values(start, spare);
        spare
    }

    /// If `columns` are adjacent in one row-major array more than three wide, returns that array
    /// from row `start` on, and its row length. The slice ends at the first word of the last row.
    pub fn side_by_side(columns: &[Self], start: usize) -> Option<(&[u64], usize)> {
        let first = columns.first()?;
        let follows = |(at, each): (usize, &Self)| {
            each.stride == first.stride
                && each.bits.as_ptr() == first.bits.as_ptr().wrapping_add(at)
        };
        let bits = first.bits.get(start * first.stride..)?;
        (first.stride > 3 && columns.iter().enumerate().all(follows))
            .then_some((bits, first.stride))
    }

    /// Converts raw words of this column, stored bit for bit in floats, into their values.
    #[inline(always)]
    pub fn decode(&self, words: &mut [f64]) {
        match self.kind {
            Kind::Float => {}
            Kind::Signed => words.iter_mut().for_each(|word| *word = word.to_bits() as i64 as f64),
            Kind::Unsigned => words.iter_mut().for_each(|word| *word = word.to_bits() as f64),
        }
    }

    /// Fills `out` with `convert(key)` for the rows from `start` on.
    #[inline(always)]
    pub fn map_keys<T>(&self, start: usize, out: &mut [T], convert: impl Fn(i64) -> T) {
        let to_key = self.to_key();
        self.read(start, out, |bits| convert(to_key(bits)));
    }

    #[inline(always)]
    pub fn any_missing(&self, rows: Range<usize>) -> bool {
        let masked = self.masked.map_or(&[][..], |masked| &masked[rows.clone()]);
        masked.iter().fold(0, |any, flag| any | flag) != 0
            || self.kind == Kind::Float
                && self
                    .fold(rows, 0, |count, bits| count + u64::from(f64::from_bits(bits).is_nan()))
                    > 0
    }

    #[inline(always)]
    pub fn least_key(&self, rows: Range<usize>) -> i64 {
        let to_key = self.to_key();
        self.fold(rows, i64::MAX, |least, bits| least.min(to_key(bits)))
    }

    pub fn key_range(&self, cx: &Context) -> Result<(i64, i64)> {
        let to_key = self.to_key();
        let widen =
            |(low, high): (i64, i64), (least, most): (i64, i64)| (low.min(least), high.max(most));
        let summarise = |rows| {
            dispatch!(cx.level(), _ => self.fold(rows, (i64::MAX, i64::MIN), |range, bits| {
                widen(range, (to_key(bits), to_key(bits)))
            }))
        };
        cx.reduce(0..self.len, &summarise, &widen)
    }

    pub fn value_of_key(&self, key: i64) -> f64 {
        let key = key ^ self.flipped_bits();
        match self.kind {
            Kind::Float => f64::from_bits(key.unsigned_abs()).copysign(key as f64),
            kind => to_float(kind, key as u64),
        }
    }

    /// A float is a sign and a magnitude, so negating the magnitude of a negative float gives an
    /// integer in the same order. Masks replace branches, so that one loop serves every kind.
    #[inline(always)]
    fn to_key(&self) -> impl Fn(u64) -> i64 + Copy + use<> {
        let float = -i64::from(self.kind == Kind::Float);
        let flipped = self.flipped_bits();
        move |bits| {
            let negative = (bits as i64 >> 63) & float;
            ((bits as i64 ^ (negative & i64::MAX)) - negative) ^ flipped
        }
    }

    #[inline(always)]
    fn flipped_bits(&self) -> i64 {
        let offset = if self.kind == Kind::Unsigned { i64::MIN } else { 0 };
        offset ^ -i64::from(self.descending)
    }

    #[inline(always)]
    fn read<T>(&self, start: usize, out: &mut [T], convert: impl Fn(u64) -> T) {
        self.visit(
            start..start + out.len(),
            #[inline(always)]
            |index, bits| out[index] = convert(bits),
        );
    }

    #[inline(always)]
    fn fold<T: Copy>(&self, rows: Range<usize>, mut state: T, step: impl Fn(T, u64) -> T) -> T {
        self.visit(
            rows,
            #[inline(always)]
            |_, bits| state = step(state, bits),
        );
        state
    }

    /// Common strides have their own loops, since a constant stride compiles to vector loads.
    #[inline(always)]
    fn visit(&self, rows: Range<usize>, visit: impl FnMut(usize, u64)) {
        if rows.is_empty() {
            return;
        }
        let bits = &self.bits[rows.start * self.stride..=(rows.end - 1) * self.stride];
        match self.stride {
            1 => walk(bits, 1, visit),
            2 => walk(bits, 2, visit),
            3 => walk(bits, 3, visit),
            stride => walk(bits, stride, visit),
        }
    }
}

#[inline(always)]
fn walk(bits: &[u64], stride: usize, mut visit: impl FnMut(usize, u64)) {
    for index in 0..bits.len().div_ceil(stride) {
        // SAFETY: `index` is under the length divided by `stride`, rounded up.
        visit(index, unsafe { *bits.get_unchecked(index * stride) });
    }
}

#[inline(always)]
fn to_float(kind: Kind, bits: u64) -> f64 {
    match kind {
        Kind::Float => f64::from_bits(bits),
        Kind::Signed => bits as i64 as f64,
        Kind::Unsigned => bits as f64,
    }
}
