//! What is lost by building only the designs with the best estimates of one objective.
//!
//! The simple algorithm copies all rows and selects the `count` smallest. For speed, we first rule
//! out most rows with [`shortlist`], and copy only those up to the largest estimate that is picked.

use std::cmp::Reverse;

use crate::metrics::{Estimate, relative_error};
use crate::order::{Column, NanPolicy, Rows, check_lengths, key_at_rank, shortlist};
use crate::runtime::{Context, buffer};
use crate::scoring::{Admission, Groups, Members};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug)]
pub struct TopK {
    pub precision: f64,
    pub regret: f64,
    pub best: f64,
    pub best_picked: f64,
}

/// Smaller keys are better. A row without an estimate cannot be picked, but may be the best.
pub fn top_k(
    cx: &Context,
    columns: &[Column; 2],
    count: usize,
    admission: Admission,
) -> Result<TopK> {
    let [actual, estimated] = columns;
    check_lengths(columns, actual.len())?;
    let members = admission.members(cx, &columns[..1])?;
    let rows = members.working_then_failed()?;
    let estimate = Estimate::check_each(cx, &columns[1..], admission.policy)?;
    let candidates = Estimate::complete_indices(&estimate, &rows)?;
    let candidates = candidates.map_or(Rows::All(rows.count()), Rows::Only);
    let usable = if members.rows.count() == 0 { 0 } else { candidates.count() };
    if !(1..=usable).contains(&count) {
        return Err(Error::TooFewRows { column: estimated.id, rows: usable });
    }
    let estimated = rows.of(cx, estimated)?;
    let pool = (&candidates, &candidates.of(cx, &estimated)?);
    TopK::new(cx, &members.rows.of(cx, actual)?, pool, count)
}

/// Returns the mean regret over the groups that have rows. A group smaller than `count` has all its
/// rows picked. No value may be missing.
pub fn mean_regret(
    cx: &Context,
    columns: &[Column; 2],
    count: usize,
    groups: Groups,
) -> Result<f64> {
    let all = Admission { policy: NanPolicy::Raise, outcomes: None }.members(cx, columns)?;
    let regrets = groups.map(cx, all, |Members { rows, .. }| {
        let (size, estimated) = (rows.count(), rows.of(cx, &columns[1])?);
        let pick = |actual| TopK::new(cx, &actual, (&Rows::All(size), &estimated), count.min(size));
        (size > 0).then(|| Ok(pick(rows.of(cx, &columns[0])?)?.regret)).transpose()
    })?;
    Ok(regrets.iter().flatten().sum::<f64>() / regrets.iter().flatten().count() as f64)
}

impl TopK {
    /// Picks `count` of the candidates, which come with their estimates. They are indices into
    /// `actual`, which holds the values of all working designs, and those past its end have failed.
    pub fn new(
        cx: &Context,
        actual: &Column,
        (candidates, estimated): (&Rows, &Column),
        count: usize,
    ) -> Result<Self> {
        let last_hit = count.min(actual.len()) - 1;
        let (best_rows, pool) =
            (shortlist(cx, actual, last_hit)?, shortlist(cx, estimated, count - 1)?);
        let (known, estimated) = (&best_rows.of(cx, actual)?, &pool.of(cx, estimated)?);
        let cutoff = |column: &Column, rank| {
            key_at_rank(
                cx,
                column.len(),
                rank,
                #[inline(always)]
                |start, keys| column.read_keys(start, keys),
            )
        };
        let (estimate_cutoff, actual_cutoff) =
            (cutoff(estimated, count - 1)?, cutoff(known, last_hit)?);
        let mut picks = buffer::with_capacity(count)?;
        for index in (0..pool.count()).filter(|&index| estimated.key(index) <= estimate_cutoff) {
            // Among equal estimates, a failed design is picked first, and then the worst.
            let design = candidates.row(pool.row(index));
            let outcome = (design < actual.len()).then(|| Reverse(actual.key(design)));
            buffer::push(&mut picks, (estimated.key(index), outcome))?;
        }
        picks.select_nth_unstable(count - 1);
        let picked_keys = picks[..count].iter().filter_map(|&(_, outcome)| Some(outcome?.0));

        let hits = picked_keys.clone().filter(|&key| key <= actual_cutoff).count();
        let best = actual.value_of_key(known.key_range(cx)?.0);
        let best_picked = picked_keys.min().map_or(f64::NAN, |key| actual.value_of_key(key));
        let regret = relative_error(best, best_picked);
        Ok(Self {
            precision: hits as f64 / count as f64,
            regret: if regret.is_nan() { f64::INFINITY } else { regret },
            best,
            best_picked,
        })
    }
}
