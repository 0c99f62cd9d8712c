//! All the metrics of one estimate on one design space.

use crate::Result;
use crate::metrics::{
    Caveat, MetricKind, PercentErrors, Ranked, Sums, Ties, Totals, WeightMoments, fidelity_error,
};
use crate::order::Column;
use crate::runtime::Context;

#[derive(Clone, Copy, Debug)]
pub struct Fidelity {
    pub n: usize,
    pub omitted: usize,
    pub failed: usize,
    pub front_size: usize,
    pub effective_n: f64,
    pub fm_rho: f64,
    pub wfm_rho: f64,
    pub fm_tau: f64,
    pub wfm_tau: f64,
    pub wfm_rho_chance: f64,
    pub fidelity_error: f64,
    pub errors: PercentErrors,
    pub caveat: Option<Caveat>,
}

/// The rows of a design space: all of them, the failed ones, and those on the front.
#[derive(Clone, Copy)]
pub struct Counts {
    pub total: usize,
    pub failed: usize,
    pub front: usize,
}

impl Fidelity {
    /// The sample must be sorted by descending weight.
    pub(super) fn new(
        cx: &Context,
        actual: &Column,
        (ranked, totals): (&Ranked, &Totals),
        counts: Counts,
        ties: Ties,
    ) -> Result<Self> {
        let Ranked { sample, estimate, .. } = *ranked;
        let errors = if estimate.descending {
            // An estimate that falls as the objective rises is in other units, so it has no error.
            PercentErrors::UNDEFINED
        } else if sample.rows.count() == actual.len() {
            PercentErrors::new(cx, actual, estimate)?
        } else {
            PercentErrors::new(cx, &sample.rows.of(cx, actual)?, &sample.rows.of(cx, estimate)?)?
        };
        Ok(Self::from_sums(&totals.sums, sample.weights.moments(cx)?, errors, counts, ties))
    }

    pub fn from_sums(
        sums: &Sums,
        moments: WeightMoments,
        errors: PercentErrors,
        Counts { total, failed, front }: Counts,
        ties: Ties,
    ) -> Self {
        let n = sums.ranks.rows as usize;
        let if_enough = |value| if n < 2 { f64::NAN } else { value };
        let values = MetricKind::ALL.map(|kind| if_enough(sums.value(kind, ties)));
        let [fm_rho, wfm_rho, fm_tau, wfm_tau] = values;
        Self {
            n,
            omitted: total - failed - n,
            failed,
            front_size: front,
            effective_n: if_enough(moments.effective_count()),
            fm_rho,
            wfm_rho,
            fm_tau,
            wfm_tau,
            wfm_rho_chance: if_enough(sums.weighted_ranks.chance(&sums.ranks)),
            fidelity_error: fidelity_error(fm_rho),
            errors: PercentErrors { mean: if_enough(errors.mean), max: if_enough(errors.max) },
            caveat: if n < 2 { Some(Caveat::TooFewRows) } else { sums.caveat(&values) },
        }
    }
}
