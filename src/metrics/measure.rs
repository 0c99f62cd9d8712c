//! Computes one metric for any number of estimates, starting from unchecked columns.

use super::{
    Caveat, EarlierPairs, Estimate, PairSums, RankSums, Ranked, Sample, Ties, WeightedRankSums,
    Weights, fidelity_error,
};
use crate::order::{Column, NanPolicy, argsort, check_lengths, complete_rows};
use crate::runtime::Context;
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub enum Metric<'a> {
    Rho,
    Tau,
    FidelityError,
    WeightedRho(&'a Column<'a>),
    WeightedTau(&'a Column<'a>),
}

pub fn measure(
    cx: &Context,
    metric: Metric,
    actual: &Column,
    estimates: &[Column],
    ties: Ties,
    policy: NanPolicy,
) -> Result<Vec<(f64, Option<Caveat>)>> {
    check_lengths(estimates, actual.len())?;
    let sample = sample_for(cx, metric, actual, policy)?;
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
        if let Metric::WeightedRho(column) | Metric::WeightedTau(column) = metric
            && let count @ ..2 = weights.count_positive(2)
        {
            if estimates.len() > 1 && sample.weights.count_positive(2) >= 2 {
                return Ok((f64::NAN, Some(Caveat::TooFewRows)));
            }
            return Err(Error::TooFewWeights { column: column.id, count });
        }
        let value = match metric {
            Metric::Rho => RankSums::new(cx, x, y)?.rho(ties),
            Metric::FidelityError => fidelity_error(RankSums::new(cx, x, y)?.rho(ties)),
            Metric::Tau => PairSums::count(cx, x, y)?.rounded().tau(ties),
            Metric::WeightedRho(_) => {
                WeightedRankSums::new(cx, x, y, weights)?.rho(&RankSums::new(cx, x, y)?, ties)
            }
            Metric::WeightedTau(_) => EarlierPairs::new(cx, x, y)?.weighted(cx, weights)?.tau(ties),
        };
        Ok((value, Caveat::of(x, y, &[value])))
    })
}

fn sample_for(cx: &Context, metric: Metric, actual: &Column, policy: NanPolicy) -> Result<Sample> {
    let (Metric::WeightedRho(weights) | Metric::WeightedTau(weights)) = metric else {
        return Ok(Sample {
            rows: complete_rows(cx, &[actual.view()], policy)?,
            weights: Weights::NONE,
        });
    };
    let mut rows = complete_rows(cx, &[actual.view(), weights.view()], policy)?;
    Weights::check(cx, weights)?;
    if let Metric::WeightedTau(_) = metric {
        let mut heaviest_first = rows.of(cx, weights)?;
        heaviest_first.descending = true;
        rows = rows.pick(cx, argsort(cx, &heaviest_first)?.order)?;
    }
    let weights = cx.build(rows.count(), |indices, values| {
        values
            .iter_mut()
            .zip(indices)
            .for_each(|(value, index)| *value = weights.value(rows.row(index)));
    })?;
    Ok(Sample { rows, weights: Weights::new(cx, weights)? })
}
