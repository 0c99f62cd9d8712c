//! FM_τ and WFM_τ.
//!
//! The definition compares all pairs of rows. Like Knight's algorithm, we instead sort by the
//! actual values and count the inversions of the estimates. Ties in each column are broken by the
//! other column and then by row, so a pair is inverted only if it is discordant. Tied pairs are
//! counted from the runs of equal values, and the remaining pairs are concordant. If both columns
//! have few values, a contingency table gives the same counts.

use super::discordance::discordant_with_cells;
use super::inversions::count_inversions;
use super::{Ties, correlation};
use crate::Result;
use crate::order::{Codes, Ranking};
use crate::runtime::batch::two_stages;
use crate::runtime::{CHUNK, Context, buffer};

/// Sums over pairs of rows, in which a pair counts as 1 or as the smaller of its two weights.
#[derive(Clone, Copy, Debug, Default)]
pub struct PairSums<T> {
    pub all: T,
    /// The concordant pairs minus the discordant pairs.
    pub concordance: T,
    pub untied_actual: T,
    pub untied_estimate: T,
}

impl<T> From<[T; 4]> for PairSums<T> {
    #[inline(always)]
    fn from([all, concordance, untied_actual, untied_estimate]: [T; 4]) -> Self {
        Self { all, concordance, untied_actual, untied_estimate }
    }
}

impl<T> From<PairSums<T>> for [T; 4] {
    fn from(sums: PairSums<T>) -> Self {
        [sums.all, sums.concordance, sums.untied_actual, sums.untied_estimate]
    }
}

impl<T> PairSums<T> {
    #[inline(always)]
    pub fn zip_with(self, other: Self, combine: impl Fn(T, T) -> T) -> Self {
        Self {
            all: combine(self.all, other.all),
            concordance: combine(self.concordance, other.concordance),
            untied_actual: combine(self.untied_actual, other.untied_actual),
            untied_estimate: combine(self.untied_estimate, other.untied_estimate),
        }
    }
}

impl PairSums<f64> {
    /// The published form is Eq. 4.2 of Javaid and Parameswaran (FM_τ) if the sums are counts, and
    /// their Eq. 5.3 (WFM_τ) if the sums are weighted. The adjusted form is τ-b.
    #[inline(always)]
    pub fn tau(&self, ties: Ties) -> f64 {
        match ties {
            Ties::Adjusted => {
                correlation(self.concordance, self.untied_actual, self.untied_estimate)
            }
            Ties::Published => self.concordance / self.all,
        }
    }
}

impl PairSums<i128> {
    pub fn count(cx: &Context, actual: &Ranking, estimated: &Ranking) -> Result<Self> {
        let [discordant, tied_in_both] = match (&actual.codes, &estimated.codes) {
            (Some(x), Some(y)) if x.values() * y.values() <= actual.rows() => by_table(cx, x, y)?,
            _ => {
                let (joint, positions) = actual.pair_with(cx, estimated)?;
                [count_inversions(cx, positions)?, joint.tied_pairs(cx)?]
            }
        }
        .map(i128::from);
        let rows = actual.rows() as i128;
        let all = rows * (rows - 1) / 2;
        let untied_actual = all - i128::from(actual.tied_pairs(cx)?);
        let untied_estimate = all - i128::from(estimated.tied_pairs(cx)?);
        let untied = untied_actual + untied_estimate - all + tied_in_both;
        Ok(Self { all, concordance: untied - 2 * discordant, untied_actual, untied_estimate })
    }

    pub fn rounded(&self) -> PairSums<f64> {
        <[i128; 4]>::from(*self).map(|sum| sum as f64).into()
    }
}

/// Counts the discordant pairs and those tied in both columns, from a contingency table.
fn by_table(cx: &Context, x: &Codes, y: &Codes) -> Result<[u64; 2]> {
    let (rows, width, cells) = (x.by_row.len(), y.values(), x.values() * y.values());
    let segment_len = (8 * cells).max(8 * CHUNK);
    let mut tables = cx.map(rows.div_ceil(segment_len), rows, |segment| {
        let mut table = buffer::zeroed::<i32>(cells)?;
        let own = segment * segment_len..rows.min((segment + 1) * segment_len);
        let (x, y, counts) = (&x.by_row[own.clone()], &y.by_row[own], &mut table[..]);
        two_stages(
            x,
            |row, &x| usize::from(x) * width + usize::from(y[row]),
            |cell| counts[cell] += 1,
        );
        Ok(table)
    })?;
    let mut table = tables.swap_remove(0);
    for more in tables {
        table.iter_mut().zip(more).for_each(|(count, more)| *count += more);
    }
    let discordant = discordant_with_cells(&table, width)?;
    let twice = table.iter().zip(discordant).fold([0; 2], |[opposed, tied], (&count, others)| {
        [
            opposed + i64::from(count) * i64::from(others),
            tied + i64::from(count) * i64::from(count - 1),
        ]
    });
    Ok(twice.map(|pairs| pairs as u64 / 2))
}
