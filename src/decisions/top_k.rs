//! What is lost by building only the designs with the best estimates of one objective.

use std::ops::Range;

use fearless_simd::dispatch;

use crate::metrics::relative_error;
use crate::order::{Column, NanPolicy, Rows, complete_rows, key_at_rank, shortlist};
use crate::runtime::Context;
use crate::runtime::sum::BLOCK;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug)]
pub struct TopK {
    pub precision: f64,
    pub regret: f64,
    pub best: f64,
    pub best_picked: f64,
}

/// Smaller keys are better. A row without an estimate cannot be picked, but may be the best.
pub fn top_k(cx: &Context, columns: &[Column; 2], count: usize, policy: NanPolicy) -> Result<TopK> {
    let [actual, estimated] = columns;
    let candidates = complete_rows(cx, columns, policy)?;
    if !(1..=candidates.count()).contains(&count) {
        return Err(Error::TooFewRows { column: estimated.id, rows: candidates.count() });
    }
    let known = match candidates {
        Rows::All(len) => Rows::All(len),
        Rows::Only(_) => complete_rows(cx, &columns[..1], policy)?,
    };
    let pool = (&candidates.of(cx, actual)?, &candidates.of(cx, estimated)?);
    TopK::new(cx, &known.of(cx, actual)?, pool, count)
}

impl TopK {
    /// Picks `count` of the pool's rows, which are among those of `known` and lack no value.
    pub fn new(
        cx: &Context,
        known: &Column,
        (actual, estimated): (&Column, &Column),
        count: usize,
    ) -> Result<Self> {
        let (best_rows, picks) =
            (shortlist(cx, known, count - 1)?, shortlist(cx, estimated, count - 1)?);
        let (known, actual, estimated) =
            (&best_rows.of(cx, known)?, &picks.of(cx, actual)?, &picks.of(cx, estimated)?);
        let at_rank = |column: &Column| {
            key_at_rank(
                cx,
                column.len(),
                count - 1,
                #[inline(always)]
                |start, keys| column.read_keys(start, keys),
            )
        };
        let (cut, good) = (at_rank(estimated)?, at_rank(known)?);
        let tally = |rows| dispatch!(cx.level(), _ => bands((actual, estimated), rows, cut, good));
        let [under, at] = cx.reduce(0..actual.len(), &tally, &add)?;

        // Of the rows at the cut, the worst are picked first.
        let wanted = count - under.count;
        let best_at = if wanted == at.count {
            at.best
        } else {
            !key_at_rank(
                cx,
                actual.len(),
                wanted - 1,
                #[inline(always)]
                |start, keys| {
                    let estimates = &mut [0; 2 * BLOCK][..keys.len()];
                    estimated.read_keys(start, estimates);
                    actual.read_keys(start, keys);
                    for (key, &estimate) in keys.iter_mut().zip(&*estimates) {
                        *key = if estimate == cut { !*key } else { i64::MAX };
                    }
                },
            )?
        };
        let hits = under.good + wanted.saturating_sub(at.count - at.good);
        let best = known.key_range(cx)?.0;
        let [best, best_picked] =
            [best, under.best.min(best_at)].map(|key| actual.value_of_key(key));
        let regret = relative_error(best, best_picked);
        Ok(Self {
            precision: hits as f64 / count as f64,
            regret: if regret.is_nan() { f64::INFINITY } else { regret },
            best,
            best_picked,
        })
    }
}

/// Of some rows: how many there are, how many of them are good, and their least actual key.
#[derive(Clone, Copy)]
struct Band {
    count: usize,
    good: usize,
    best: i64,
}

impl Band {
    const EMPTY: Self = Self { count: 0, good: 0, best: i64::MAX };

    #[inline(always)]
    fn of(keys: &[i64], estimates: &[i64], good: i64, holds: impl Fn(i64) -> bool) -> Self {
        let mut band = Self::EMPTY;
        for (&key, &estimate) in keys.iter().zip(estimates) {
            // Masks keep the loop free of branches.
            let member = -i64::from(holds(estimate));
            band.count += (member & 1) as usize;
            band.good += (member & i64::from(key <= good)) as usize;
            band.best = band.best.min(key.max(i64::MAX ^ member));
        }
        band
    }
}

/// The rows whose estimates are under the cut, and those at it.
#[inline(always)]
fn bands(columns: (&Column, &Column), rows: Range<usize>, cut: i64, good: i64) -> [Band; 2] {
    let (mut bands, mut keys, mut estimates) = ([Band::EMPTY; 2], [0; BLOCK], [0; BLOCK]);
    for start in rows.clone().step_by(BLOCK) {
        let len = BLOCK.min(rows.end - start);
        let (keys, estimates) = (&mut keys[..len], &mut estimates[..len]);
        columns.0.read_keys(start, keys);
        columns.1.read_keys(start, estimates);
        let under = Band::of(keys, estimates, good, |each| each < cut);
        bands = add(bands, [under, Band::of(keys, estimates, good, |each| each == cut)]);
    }
    bands
}

#[inline(always)]
fn add(first: [Band; 2], second: [Band; 2]) -> [Band; 2] {
    [0, 1].map(|band| Band {
        count: first[band].count + second[band].count,
        good: first[band].good + second[band].good,
        best: first[band].best.min(second[band].best),
    })
}
