//! The tests behind "backwards" and "ignored". `docs/diagnosis.md` gives their measured errors.
//!
//! Pairs share designs, so they are not independent, but lines share none. Each test therefore
//! compares a sum over the lines with its variance when the designs of each line are shuffled.

use std::f64::consts::SQRT_2;
use std::ops::AddAssign;

use statrs::function::erf::{erfc, erfc_inv};

use super::tally::Tally;
use crate::metrics::{PairSums, Ties};

/// An estimate follows a parameter if they agree by this many standard errors, which chance
/// reaches once in 200 times.
const FOLLOWED: f64 = 2.576;
/// An estimate with at least this τ is not ignoring a parameter, however few the pairs.
const FAIR_TAU: f64 = 0.5;
/// Pairs are too few unless the most extreme outcome would pass its test by this margin.
const POWER_MARGIN: f64 = 1.645;
/// A step with fewer pairs of designs cannot pass a test, so it does not count as one.
const LEAST_STEP_PAIRS: f64 = 6.0;
/// The share of false alarms that is spent on parameters, and on steps. The rest is a reserve for
/// the normal approximation.
const SHARES: [f64; 2] = [0.5, 0.25];

/// A statistic with a mean of 0 under its null hypothesis, and its variance there.
#[derive(Clone, Copy, Debug, Default)]
pub struct Evidence {
    pub sum: f64,
    pub variance: f64,
}

impl Evidence {
    /// Measures how two quantities vary together along a line of at least two designs.
    #[inline(always)]
    pub fn of(designs: usize, quantities: impl Fn(usize) -> [f64; 2]) -> Self {
        // Measuring from the first design makes a constant quantity exactly zero.
        let ([x0, y0], mut sums) = (quantities(0), [0.0; 5]);
        for [x, y] in (1..designs).map(quantities).map(|[x, y]| [x - x0, y - y0]) {
            sums.iter_mut().zip([x, y, x * x, x * y, y * y]).for_each(|(sum, term)| *sum += term);
        }
        let ([x, y, xx, xy, yy], count) = (sums, designs as f64);
        let variance = (xx - x * x / count) * (yy - y * y / count) / (count - 1.0);
        Self { sum: xy - x * y / count, variance }
    }

    /// Returns [`Self::of`] for doubled ranks that agree fully and have no ties.
    #[inline(always)]
    pub fn of_equal_orders(designs: f64) -> Self {
        let sum = (designs * designs - 1.0) * designs / 3.0;
        Self { sum, variance: sum * sum / (designs - 1.0) }
    }

    /// Takes a term whose sign is a coin toss under the null hypothesis.
    #[inline(always)]
    fn of_term(term: f64) -> Self {
        Self { sum: term, variance: term * term }
    }

    pub fn z(self) -> f64 {
        if self.variance > 0.0 { self.sum / self.variance.sqrt() } else { 0.0 }
    }
}

impl AddAssign for Evidence {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        (self.sum, self.variance) = (self.sum + other.sum, self.variance + other.variance);
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Tests {
    /// Whether the estimates order the lines as the actual values do.
    pub agreement: Evidence,
    /// What `agreement` would be if every pair were right.
    pub best_case: Evidence,
    /// Whether the estimates move by more than their due share of the actual change.
    pub surplus: Evidence,
    /// For a parameter, the p-value of its having no effect on the actual values.
    pub no_effect: Option<f64>,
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

    pub fn is_followed(&self) -> bool {
        self.agreement.z() > FOLLOWED
    }

    /// Returns the p-values of there being no effect, and of the estimate showing its due share.
    fn effect_and_surplus(&self) -> [f64; 2] {
        let direction = if self.no_effect.is_some() { 1.0 } else { self.rises[0].sum.signum() };
        let no_effect = self.no_effect.unwrap_or_else(|| two_sided(self.rises[0].z()));
        [no_effect, upper_tail(-direction * self.surplus.z())]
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
        let [no_effect, shown] = tests.effect_and_surplus();
        let backwards = match pairs.concordance < 0 {
            true => corrected(upper_tail(-tests.agreement.z())),
            false => 1.0,
        };
        let ignored = match pairs.untied_estimate {
            0 => corrected(no_effect),
            _ if tests.is_followed() || untested.tau() >= FAIR_TAU => 1.0,
            _ => corrected(no_effect.max(shown)),
        };
        let finding = match () {
            _ if backwards < self.alpha => Finding::Backwards,
            _ if ignored < self.alpha => Finding::Ignored,
            _ if tests.is_followed() => Finding::Nothing,
            _ if tests.best_case.z() < self.enough => Finding::TooFewPairs,
            _ if no_effect < self.alpha => Finding::Nothing,
            _ => Finding::NoClearEffect,
        };
        Judged { finding, p_value: backwards.min(ignored), ..untested }
    }
}

fn upper_tail(z: f64) -> f64 {
    erfc(z / SQRT_2) / 2.0
}

pub fn two_sided(z: f64) -> f64 {
    2.0 * upper_tail(z.abs())
}
