//! The mean of a metric over groups of rows, as cost models and their training loops are judged.

use super::measure::Metric;
use super::{Estimate, RankSums, Ranked, Sample, Ties, WeightedRankSums, fidelity_error};
use crate::Result;
use crate::order::{Buckets, Column, NanPolicy, Ranking, Rows, check_lengths};
use crate::runtime::{Context, buffer};

/// The actual values, ranked within each group, against which any number of estimates are scored.
pub struct RankedGroups {
    metric: Metric,
    /// Only the groups whose actual values have an order to match.
    groups: Vec<(Sample, Ranking)>,
}

impl RankedGroups {
    /// `columns` are the actual values, and any weights. Rows whose group is not below the count of
    /// `groups` are left out. Without `groups`, the whole table is one.
    pub fn new(
        cx: &Context,
        metric: Metric,
        columns: &[Column],
        groups: Option<(&[u32], usize)>,
        policy: NanPolicy,
    ) -> Result<Self> {
        let rank = |rows| {
            let sample = metric.sample(cx, rows, columns.get(1))?;
            let ranking = sample.rank(cx, &columns[0])?;
            Ok(has_order(metric, &sample, &ranking).then_some((sample, ranking)))
        };
        let rows = Metric::usable_rows(cx, columns, policy)?;
        let ranked = match groups {
            None => vec![rank(rows)?],
            Some((numbers, count)) => {
                let buckets = Buckets::of_rows(cx, &rows, numbers, count + 1)?;
                cx.map(count, rows.count(), |at| rank(Rows::Only(buffer::copy(buckets.get(at))?)))?
            }
        };
        Ok(Self { metric, groups: ranked.into_iter().flatten().collect() })
    }

    /// Returns NaN for each estimate if no group has an order to match.
    pub fn means(
        &self,
        cx: &Context,
        actual: &Column,
        estimates: &[Column],
        ties: Ties,
        policy: NanPolicy,
    ) -> Result<Vec<f64>> {
        check_lengths(estimates, actual.len())?;
        let estimates = Estimate::check_each(cx, estimates, policy)?;
        let values = cx.map(self.groups.len(), estimates.len() * actual.len(), |at| {
            let (sample, ranking) = &self.groups[at];
            sample.compare(cx, (actual, Some(ranking)), &estimates, |ranked| {
                let Ranked { sample: own, actual, estimated, .. } = ranked;
                if has_order(self.metric, own, actual) && has_order(self.metric, own, estimated) {
                    return self.metric.value(cx, &ranked, ties);
                }
                self.without_order(cx, sample, ranking)
            })
        })?;
        let total = |at: usize| values.iter().map(|group| group[at]).sum::<f64>();
        buffer::collect((0..estimates.len()).map(|at| total(at) / values.len() as f64))
    }

    /// The score of an estimate that puts nothing in order. It never beats a random order.
    fn without_order(&self, cx: &Context, sample: &Sample, actual: &Ranking) -> Result<f64> {
        Ok(match self.metric {
            Metric::FidelityError => fidelity_error(0.0),
            Metric::WeightedRho => {
                let sums = WeightedRankSums::new(cx, actual, actual, &sample.weights)?;
                sums.chance(&RankSums::new(cx, actual, actual)?).min(0.0)
            }
            _ => 0.0,
        })
    }
}

/// Whether the rows that carry weight are in some order, so that the metric can be defined.
fn has_order(metric: Metric, sample: &Sample, ranking: &Ranking) -> bool {
    let weights = sample.weights.scaled();
    let mut counted = (0..weights.len()).filter(|&row| weights[row] > 0.0);
    match metric {
        Metric::WeightedTau => counted
            .next()
            .is_some_and(|first| counted.any(|row| ranking.doubled[row] != ranking.doubled[first])),
        Metric::WeightedRho => {
            sample.weights.count_positive(2) == 2 && counted.any(|row| ranking.centred(row) != 0.0)
        }
        _ => ranking.rows() >= 2 && !ranking.is_constant(),
    }
}
