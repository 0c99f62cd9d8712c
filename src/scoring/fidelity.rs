//! Every figure for one estimate.

use crate::Result;
use crate::metrics::{Caveat, MetricKind, PercentErrors, Ranked, Ties, Totals, fidelity_error};
use crate::order::Column;
use crate::runtime::Context;

#[derive(Clone, Copy, Debug)]
pub struct Fidelity {
    pub n: usize,
    pub omitted: usize,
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

impl Fidelity {
    /// The sample's rows are by falling weight, out of `total` rows with `front_size` on the front.
    pub(super) fn new(
        cx: &Context,
        actual: &Column,
        (ranked, totals): (&Ranked, &Totals),
        (total, front_size): (usize, usize),
        ties: Ties,
    ) -> Result<Self> {
        let Ranked { sample, actual: x, estimated: y, estimate } = *ranked;
        let n = sample.rows.count();
        let undefined = Self {
            n,
            omitted: total - n,
            front_size,
            effective_n: f64::NAN,
            fm_rho: f64::NAN,
            wfm_rho: f64::NAN,
            fm_tau: f64::NAN,
            wfm_tau: f64::NAN,
            wfm_rho_chance: f64::NAN,
            fidelity_error: f64::NAN,
            errors: PercentErrors::UNDEFINED,
            caveat: Some(Caveat::TooFewRows),
        };
        if n < 2 {
            return Ok(undefined);
        }
        let errors = if estimate.descending {
            // An estimate that runs backwards is of some other quantity.
            PercentErrors::UNDEFINED
        } else if n == actual.len() {
            PercentErrors::new(cx, actual, estimate)?
        } else {
            PercentErrors::new(cx, &sample.rows.of(cx, actual)?, &sample.rows.of(cx, estimate)?)?
        };
        let [fm_rho, wfm_rho, fm_tau, wfm_tau] =
            MetricKind::ALL.map(|kind| totals.value(kind, ties));
        Ok(Self {
            effective_n: sample.weights.effective_count(cx)?,
            fm_rho,
            wfm_rho,
            fm_tau,
            wfm_tau,
            wfm_rho_chance: totals.weighted_ranks.chance(&totals.ranks),
            fidelity_error: fidelity_error(fm_rho),
            errors,
            caveat: Caveat::of(x, y, &[fm_rho, wfm_rho, fm_tau, wfm_tau]),
            ..undefined
        })
    }
}
