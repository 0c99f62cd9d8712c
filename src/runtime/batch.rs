//! Loops whose stores go to addresses that depend on the data.
//!
//! A CPU may not let a load pass a store whose address is not yet known, for instance to guard
//! against speculative attacks. Such a loop then runs one iteration at a time, unless each stage is
//! done for a batch of items before the next stage.

const BATCH: usize = 8;

/// Calls `finish(prepare(index, item))` for each item. `prepare` must not depend on `finish`.
#[inline(always)]
pub fn two_stages<T, A>(items: &[T], prepare: impl FnMut(usize, &T) -> A, finish: impl FnMut(A)) {
    three_stages(items, prepare, |prepared| prepared, finish);
}

/// Passes each item through three stages, none of which may depend on a later one.
#[inline(always)]
pub fn three_stages<T, A, B>(
    items: &[T],
    mut first: impl FnMut(usize, &T) -> A,
    mut second: impl FnMut(A) -> B,
    mut third: impl FnMut(B),
) {
    // `array::map` would be left as a call, with its arrays in memory.
    macro_rules! unrolled {
        ($start:ident, $batch:ident, $($name:ident $at:literal)*) => {
            $(let $name = first($start + $at, &$batch[$at]);)*
            $(let $name = second($name);)*
            $(third($name);)*
        };
    }
    let (batches, rest) = items.as_chunks::<BATCH>();
    for (start, batch) in (0..).step_by(BATCH).zip(batches) {
        unrolled!(start, batch, a 0 b 1 c 2 d 3 e 4 f 5 g 6 h 7);
    }
    for (index, item) in (items.len() - rest.len()..).zip(rest) {
        third(second(first(index, item)));
    }
}

#[inline(always)]
pub fn post_increment(count: &mut u32) -> u32 {
    std::mem::replace(count, *count + 1)
}
