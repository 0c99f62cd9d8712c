//! What is lost by building only the designs with the best estimates of one objective.
//!
//! The simple algorithm copies all rows and selects the `count` smallest. For speed, we first rule
//! out most rows with [`shortlist`], and copy only those up to the largest estimate that is picked.

use std::cmp::Reverse;

use crate::metrics::relative_error;
use crate::order::{Column, NanPolicy, Rows, complete_rows, key_at_rank, shortlist};
use crate::runtime::{Context, buffer};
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
    /// Picks `count` candidates, given as their actual and estimated values with nothing missing.
    /// `known` holds the actual values of all rows, including those that cannot be picked.
    pub fn new(
        cx: &Context,
        known: &Column,
        (actual, estimated): (&Column, &Column),
        count: usize,
    ) -> Result<Self> {
        let (best_rows, pool) =
            (shortlist(cx, known, count - 1)?, shortlist(cx, estimated, count - 1)?);
        let (known, actual, estimated) =
            (&best_rows.of(cx, known)?, &pool.of(cx, actual)?, &pool.of(cx, estimated)?);
        let cutoff = |column: &Column| {
            key_at_rank(
                cx,
                column.len(),
                count - 1,
                #[inline(always)]
                |start, keys| column.read_keys(start, keys),
            )
        };
        let (estimate_cutoff, actual_cutoff) = (cutoff(estimated)?, cutoff(known)?);
        let mut picks = buffer::with_capacity(count)?;
        for row in (0..actual.len()).filter(|&row| estimated.key(row) <= estimate_cutoff) {
            // Among equal estimates, the worse actual value is picked first.
            buffer::push(&mut picks, (estimated.key(row), Reverse(actual.key(row))))?;
        }
        picks.select_nth_unstable(count - 1);
        let picked_keys = picks[..count].iter().map(|&(_, Reverse(key))| key);

        let hits = picked_keys.clone().filter(|&key| key <= actual_cutoff).count();
        let best = actual.value_of_key(known.key_range(cx)?.0);
        let best_picked = actual.value_of_key(picked_keys.fold(i64::MAX, i64::min));
        let regret = relative_error(best, best_picked);
        Ok(Self {
            precision: hits as f64 / count as f64,
            regret: if regret.is_nan() { f64::INFINITY } else { regret },
            best,
            best_picked,
        })
    }
}
