//! The tests behind "backwards" and "ignored". `docs/diagnosis.md` gives their measured errors.

use std::f64::consts::SQRT_2;

use statrs::function::erf::erfc_inv;

use super::evidence::{Evidence, two_sided, upper_tail};
use super::tally::Tally;
use crate::metrics::{PairSums, Ties};

/// An estimate follows a parameter if they agree by this many standard errors, which chance
/// reaches once in 200 times.
const FOLLOWED: f64 = 2.576;
/// Under this p-value, an estimate responds to a parameter in some way.
const RESPONDS: f64 = 0.002;
/// An estimate with at least this τ is not ignoring a parameter, however few the pairs.
const FAIR_TAU: f64 = 0.5;
/// Pairs are too few unless the most extreme outcome would pass its test by this margin.
const POWER_MARGIN: f64 = 1.645;
/// A step with fewer pairs of designs cannot pass a test, so it does not count as one.
const LEAST_STEP_PAIRS: f64 = 6.0;
/// The share of false alarms that is spent on parameters, and on steps. The rest is a reserve for
/// the normal approximation.
const SHARES: [f64; 2] = [0.5, 0.25];
/// Of the two tests for an effect, the one against noise gets this share.
const NOISE_SHARE: f64 = 0.2;

#[derive(Clone, Copy, Debug, Default)]
pub struct Tests {
    /// Whether the estimates order the lines as the actual values do.
    pub agreement: Evidence,
    /// What `agreement` would be if every pair were right.
    pub best_case: Evidence,
    /// Whether the estimates move by more than their due share of the actual change.
    pub surplus: Evidence,
    /// For a parameter, the p-values of the actual values and the estimates not responding to it.
    pub no_response: Option<[f64; 2]>,
    /// For a parameter, the p-value of the actual values varying along it only by noise.
    pub only_noise: Option<f64>,
    /// For a step, whether it raises the actual values, and whether it raises the estimates.
    rises: [Evidence; 2],
}

impl Tests {
    /// Adds two designs one step apart, given the signs of the actual and the estimated change.
    #[inline(always)]
    pub fn add_pair(&mut self, [actual, estimated]: [f64; 2], surplus: f64) {
        self.agreement += Evidence::of_term(actual * estimated);
        self.best_case += Evidence::of_term(1.0);
        self.surplus += Evidence::of_term(surplus);
        self.rises[0] += Evidence::of_term(actual);
        self.rises[1] += Evidence::of_term(estimated);
    }

    /// For a step, the share of its pairs of designs in which each column rises, minus that in
    /// which it falls.
    pub fn trends(&self) -> [f64; 2] {
        self.rises.map(|rises| rises.sum / self.best_case.sum)
    }

    /// An estimate that moves with the parameter, rightly or not, does not ignore it.
    pub fn may_be_ignored(&self) -> bool {
        !self.is_followed() && self.no_response()[1] >= RESPONDS
    }

    fn is_followed(&self) -> bool {
        self.agreement.z() > FOLLOWED
    }

    fn no_response(&self) -> [f64; 2] {
        self.no_response.unwrap_or_else(|| self.rises.map(|rises| two_sided(rises.z())))
    }

    /// Returns the p-value of the estimate showing its due share of the effect.
    fn no_shortfall(&self) -> f64 {
        let direction = if self.no_response.is_some() { 1.0 } else { self.rises[0].sum.signum() };
        upper_tail(-direction * self.surplus.z())
    }
}

/// Python has the words for these, in the same order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finding {
    Nothing,
    Backwards,
    Ignored,
    NoClearEffect,
    TooFewPairs,
    Constant,
}

/// What is known about a parameter or a step.
#[derive(Clone, Copy, Debug)]
pub struct Judged {
    pub pairs: PairSums<i64>,
    pub finding: Finding,
    /// The lesser p-value of "backwards" and "ignored", corrected for the number of tests.
    pub p_value: f64,
}

impl Judged {
    pub fn tau(&self) -> f64 {
        PairSums::from(<[i64; 4]>::from(self.pairs).map(|sum| sum as f64)).tau(Ties::Adjusted)
    }

    /// Of the pairs whose actual values differ, the share that is right. A tie counts as half.
    pub fn accuracy(&self) -> f64 {
        let PairSums { concordance, untied_actual, .. } = self.pairs;
        (untied_actual + concordance) as f64 / (2 * untied_actual) as f64
    }

    /// The share of the pairs whose estimates are equal.
    pub fn tied(&self) -> f64 {
        (self.pairs.all - self.pairs.untied_estimate) as f64 / self.pairs.all as f64
    }
}

/// All the parameters, or all the steps, on which one estimate is tested. Bonferroni's correction
/// holds the chance of any false alarm among them.
pub struct Family {
    correction: f64,
    alpha: f64,
    least_pairs: f64,
    /// The z that the most extreme outcome must reach for the pairs to be enough.
    enough: f64,
}

impl Family {
    pub fn of_parameters<'a>(tallies: impl Iterator<Item = &'a Tally>, confidence: f64) -> Self {
        Self::new(tallies, 1.0, SHARES[0], confidence)
    }

    pub fn of_steps<'a>(tallies: impl Iterator<Item = &'a Tally>, confidence: f64) -> Self {
        Self::new(tallies, LEAST_STEP_PAIRS, SHARES[1], confidence)
    }

    fn new<'a>(
        tallies: impl Iterator<Item = &'a Tally>,
        least_pairs: f64,
        share: f64,
        confidence: f64,
    ) -> Self {
        let tests = tallies.filter(|each| each.tests.best_case.sum >= least_pairs).count();
        let (correction, alpha) = (tests.max(1) as f64 / share, 1.0 - confidence);
        let enough = SQRT_2 * erfc_inv(2.0 * alpha / correction) + POWER_MARGIN;
        Self { correction, alpha, least_pairs, enough }
    }

    pub fn judge(&self, Tally { pairs, tests }: &Tally) -> Judged {
        let untested = Judged { pairs: *pairs, finding: Finding::TooFewPairs, p_value: f64::NAN };
        if tests.best_case.sum < self.least_pairs {
            return untested;
        }
        let corrected = |p_value: f64| (p_value * self.correction).min(1.0);
        let [no_direction, no_estimated_effect] = tests.no_response();
        let no_effect = tests.only_noise.map_or(no_direction, |only_noise| {
            (no_direction / (1.0 - NOISE_SHARE)).min(only_noise / NOISE_SHARE)
        });
        let backwards = match pairs.concordance < 0 {
            true => corrected(upper_tail(-tests.agreement.z())),
            false => 1.0,
        };
        let ignored = match pairs.untied_estimate {
            0 => corrected(no_effect),
            _ if !tests.may_be_ignored() || untested.tau() >= FAIR_TAU => 1.0,
            _ => corrected(no_direction.max(tests.no_shortfall())),
        };
        let finding = match () {
            _ if backwards < self.alpha => Finding::Backwards,
            _ if ignored < self.alpha => Finding::Ignored,
            _ if tests.is_followed() => Finding::Nothing,
            _ if tests.best_case.z() < self.enough => Finding::TooFewPairs,
            _ if no_effect < self.alpha || no_estimated_effect < RESPONDS => Finding::Nothing,
            _ => Finding::NoClearEffect,
        };
        Judged { finding, p_value: backwards.min(ignored), ..untested }
    }
}
