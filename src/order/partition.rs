//! The stable vector partition that sorting, inversion counting and dominance tests share.

use fearless_simd::prelude::*;

/// The most lanes that a partitioned vector has on any instruction set.
pub const MAX_LANES: usize = 16;

#[inline(always)]
pub fn lane_indices<S: Simd>(simd: S) -> S::u32s {
    S::u32s::from_fn(simd, |lane| lane as u32)
}

#[inline(always)]
pub fn load<S: Simd>(simd: S, items: &[u32], offset: usize) -> S::u32s {
    S::u32s::from_slice(simd, &items[offset..offset + S::u32s::LEN])
}

/// Stably moves the items classified as low to the front, and returns their number.
///
/// `classify` receives each vector with its offset, and returns the values to store and a mask of
/// the low lanes. Low lanes are packed in place, which only overwrites items already read. High
/// lanes go to `spill` and are copied back at the end. If the length is not a whole number of
/// vectors, the last vector overlaps the one before it.
///
/// `items` must fill at least one vector, and `spill` must be at least as long as `items`.
#[inline(always)]
pub fn partition<S: Simd, V: SimdBase<S>>(
    simd: S,
    items: &mut [V::Element],
    spill: &mut [V::Element],
    mut classify: impl FnMut(usize, V) -> (V, V::Mask),
) -> usize {
    let len = items.len();
    let spill = &mut spill[..len];
    let last = V::from_slice(simd, &items[len - V::LEN..]);
    let whole = len - len % V::LEN;
    let mut lows = 0;
    let mut read = 0;
    // Several vectors are classified before any is stored, as `runtime::batch` explains.
    macro_rules! step {
        ($($name:ident $at:literal)*) => {
            // SAFETY: the loops leave room for these vectors from `read` on. `lows` grows by at
            // most `V::LEN` for each, so neither it nor `read - lows` passes `read`.
            unsafe {
                $(let offset = read + $at * V::LEN;
                let vector = V::from_slice(simd, items.get_unchecked(offset..offset + V::LEN));
                let $name = classify(offset, vector);)*
                $(let ((vector, low), highs) = ($name, read - lows);
                vector.compress(low).store_slice(items.get_unchecked_mut(lows..lows + V::LEN));
                vector.compress(!low).store_slice(spill.get_unchecked_mut(highs..highs + V::LEN));
                lows += low.to_bitmask().count_ones() as usize;
                read += V::LEN;)*
            }
        };
    }
    while read + 4 * V::LEN <= whole {
        step!(a 0 b 1 c 2 d 3);
    }
    while read < whole {
        step!(a 0);
    }
    if whole < len {
        let (vector, low) = classify(len - V::LEN, last);
        let unread = V::Mask::from_bitmask(simd, u64::MAX << (V::LEN - (len - whole)));
        store_what_fits(vector.compress(low & unread), &mut items[lows..]);
        store_what_fits(vector.compress(!low & unread), &mut spill[whole - lows..]);
        lows += (low & unread).to_bitmask().count_ones() as usize;
    }
    items[lows..].copy_from_slice(&spill[..len - lows]);
    lows
}

#[inline(always)]
fn store_what_fits<S: Simd, V: SimdBase<S>>(vector: V, slots: &mut [V::Element]) {
    match slots.get_mut(..V::LEN) {
        Some(slots) => vector.store_slice(slots),
        None => slots.copy_from_slice(&vector.as_slice()[..slots.len()]),
    }
}
