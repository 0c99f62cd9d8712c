//! Computes one metric for any number of estimates, starting from unchecked columns.

use super::{
    Caveat, EarlierPairs, Estimate, PairSums, RankSums, Ranked, Sample, Ties, WeightedRankSums,
    Weights, fidelity_error,
};
use crate::order::{Column, NanPolicy, Rows, argsort, check_lengths, complete_rows};
use crate::runtime::Context;
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Metric {
    Rho,
    Tau,
    FidelityError,
    WeightedRho,
    WeightedTau,
}

impl Metric {
    /// Checks the actual values and any weights after them, and returns the rows that have both.
    pub(super) fn usable_rows(cx: &Context, columns: &[Column], policy: NanPolicy) -> Result<Rows> {
        let rows = complete_rows(cx, columns, policy)?;
        columns[1..].iter().try_for_each(|weights| Weights::check(cx, weights))?;
        Ok(rows)
    }

    /// Puts the rows in the order that the metric's kernel needs, with their weights.
    pub(super) fn sample(
        self,
        cx: &Context,
        mut rows: Rows,
        weights: Option<&Column>,
    ) -> Result<Sample> {
        let Some(weights) = weights else { return Ok(Sample { rows, weights: Weights::NONE }) };
        if self == Self::WeightedTau {
            let mut heaviest_first = rows.of(cx, weights)?;
            heaviest_first.descending = true;
            rows = rows.pick(cx, argsort(cx, &heaviest_first)?.order)?;
        }
        let weights = cx.tabulate(rows.count(), |index| weights.value(rows.row(index)))?;
        Ok(Sample { rows, weights: Weights::new(cx, weights)? })
    }

    pub(super) fn value(self, cx: &Context, ranked: &Ranked, ties: Ties) -> Result<f64> {
        let (x, y, weights) = (ranked.actual, ranked.estimated, &ranked.sample.weights);
        Ok(match self {
            Self::Rho | Self::FidelityError => self.of_rho(RankSums::new(cx, x, y)?.rho(ties)),
            Self::Tau => PairSums::count(cx, x, y)?.rounded().tau(ties),
            Self::WeightedRho => {
                WeightedRankSums::new(cx, x, y, weights)?.rho(&RankSums::new(cx, x, y)?, ties)
            }
            Self::WeightedTau => EarlierPairs::new(cx, x, y)?.weighted(cx, weights)?.tau(ties),
        })
    }

    pub(super) fn of_rho(self, rho: f64) -> f64 {
        if self == Self::FidelityError { fidelity_error(rho) } else { rho }
    }
}

/// `columns` are the actual values, and then the weights if the metric takes any.
pub fn measure(
    cx: &Context,
    metric: Metric,
    columns: &[Column],
    estimates: &[Column],
    ties: Ties,
    policy: NanPolicy,
) -> Result<Vec<(f64, Option<Caveat>)>> {
    let actual = &columns[0];
    check_lengths(estimates, actual.len())?;
    let sample = metric.sample(cx, Metric::usable_rows(cx, columns, policy)?, columns.get(1))?;
    let estimates = Estimate::check_each(cx, estimates, policy)?;
    sample.compare(cx, (actual, None), &estimates, |ranked| {
        let Ranked { sample: Sample { rows, weights }, actual: x, estimated: y, estimate } = ranked;
        if rows.count() < 2 {
            // One estimate without values must not cost the caller the others.
            if estimates.len() > 1 && sample.rows.count() >= 2 {
                return Ok((f64::NAN, Some(Caveat::TooFewRows)));
            }
            let column = if sample.rows.count() < 2 { actual.id } else { estimate.id };
            return Err(Error::TooFewRows { column, rows: rows.count() });
        }
        if let Some(column) = columns.get(1)
            && let count @ ..2 = weights.count_positive(2)
        {
            if estimates.len() > 1 && sample.weights.count_positive(2) >= 2 {
                return Ok((f64::NAN, Some(Caveat::TooFewRows)));
            }
            return Err(Error::TooFewWeights { column: column.id, count });
        }
        let value = metric.value(cx, &ranked, ties)?;
        Ok((value, Caveat::of(x, y, &[value])))
    })
}
