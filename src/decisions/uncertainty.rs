//! Confidence intervals and tests from a jackknife. `docs/deciding.md` gives reasons and coverage.

use std::ops::Range;

use fearless_simd::{dispatch, f64x8, prelude::*};
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::Result;
use crate::linalg::lanes::{LANES, splat, total};
use crate::metrics::MetricKind;
use crate::runtime::Context;
use crate::student::{MAX_FREEDOM, student};

/// A sample can miss rare designs that a model ranks at random, and its variance cannot reveal
/// them. The rule of three bounds their frequency, and every interval allows for this fraction of
/// that bound. A larger one would make unweighted intervals too wide under Gaussian noise.
const UNSEEN_SHARE: f64 = 0.6;

/// The sampling variability of a metric, or of a difference between two.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub standard_error: f64,
    /// Degrees of freedom.
    pub freedom: f64,
    /// The effective sample size.
    pub size: f64,
}

impl Spread {
    /// Below this effective sample size, intervals cover less often than their confidence level.
    pub const MIN_SIZE: f64 = 10.0;
    pub const UNKNOWN: Self = Self { standard_error: f64::NAN, freedom: f64::NAN, size: f64::NAN };

    /// Takes centred jackknife influences. With `rival`, the result is for the paired difference.
    pub fn new(cx: &Context, influences: &[f64], rival: Option<&[f64]>, size: f64) -> Result<Self> {
        let moments = |rows: Range<usize>| {
            let own = &influences[rows.clone()];
            dispatch!(cx.level(), simd => match rival {
                Some(rival) => even_moments(simd, own, &rival[rows], 1.0),
                None => even_moments(simd, own, own, 0.0),
            })
        };
        let add = |first: [f64; 2], second: [f64; 2]| [first[0] + second[0], first[1] + second[1]];
        let [squares, fourths] = cx.reduce(0..influences.len(), &moments, &add)?;
        let rows = influences.len() as f64;
        // Satterthwaite's approximation gives few degrees of freedom if a few rows dominate.
        let freedom = 2.0 * squares * squares / (fourths - squares * squares / rows).max(0.0);
        Ok(Self {
            standard_error: (squares * (rows - 1.0) / rows).sqrt(),
            freedom: freedom.min(size - 1.0).clamp(1.0, MAX_FREEDOM),
            size,
        })
    }

    fn student(self) -> Option<StudentsT> {
        student(self.freedom).filter(|_| self.standard_error >= 0.0)
    }
}

/// Sums the squares and the fourth powers of `own - share · rival`. This is the inner loop when
/// many models are compared, so it keeps its sums in registers.
#[inline(always)]
fn even_moments<S: Simd>(simd: S, own: &[f64], rival: &[f64], share: f64) -> [f64; 2] {
    const STEP: usize = 2 * LANES;
    let ((own, own_rest), (rival, rival_rest)) =
        (own.as_chunks::<STEP>(), rival.as_chunks::<STEP>());
    let mut sums = [[splat(simd, 0.0); 2]; 2];
    for (own, rival) in own.iter().zip(rival) {
        for (half, [squares, fourths]) in sums.iter_mut().enumerate() {
            let load = |values: &[f64]| f64x8::from_slice(simd, &values[half * LANES..][..LANES]);
            let gap = load(own) - load(rival) * share;
            *squares += gap * gap;
            *fourths += (gap * gap) * (gap * gap);
        }
    }
    let rest = own_rest.iter().zip(rival_rest).map(|(own, rival)| (own - rival * share).powi(2));
    let whole = [total(sums[0][0] + sums[1][0]), total(sums[0][1] + sums[1][1])];
    rest.fold(whole, |[squares, fourths], square| [squares + square, fourths + square * square])
}

#[derive(Clone, Copy, Debug)]
pub struct Difference {
    pub value: f64,
    pub low: f64,
    pub high: f64,
    pub p_value: f64,
}

/// A confidence level, strictly between 0 and 1. An unknown spread gives NaN bounds and p-values.
#[derive(Clone, Copy, Debug)]
pub struct Confidence(pub f64);

impl Confidence {
    pub fn interval(self, kind: MetricKind, value: f64, spread: Spread) -> (f64, f64) {
        let Some(margin) = self.margin(spread) else { return (f64::NAN, f64::NAN) };
        // Use Fisher's z, except for a negative WFM_ρ, which has no lower bound.
        let is_linear = |value: f64| kind == MetricKind::WfmRho && value < 0.0;
        let (centre, slope) = match is_linear(value) {
            true => (value, 1.0),
            // Near ±1, an unbounded slope would amplify rounding errors.
            false => (value.atanh(), 1.0 / (1.0 - value * value).max(1e-9)),
        };
        let [low, high] = [centre - margin * slope, centre + margin * slope]
            .map(|z| if is_linear(z) { z } else { z.tanh() });
        // One badly ranked design with a large weight can dominate WFM_ρ's sum of squares.
        let allowance = if kind == MetricKind::WfmRho { 2.0 * UNSEEN_SHARE } else { UNSEEN_SHARE };
        let diluted = value * self.tail().powf(allowance / spread.size);
        (low.min(diluted).min(value), high.max(diluted).max(value))
    }

    /// The p-value is the least `1 - confidence` at which the interval would exclude 0.
    pub fn difference(self, (first, second): (f64, f64), spread: Spread) -> Difference {
        let value = first - second;
        let Some((margin, student)) = self.margin(spread).zip(spread.student()) else {
            return Difference { value, low: f64::NAN, high: f64::NAN, p_value: f64::NAN };
        };
        let larger = first.abs().max(second.abs());
        let margin = margin.max(larger * (1.0 - self.tail().powf(UNSEEN_SHARE / spread.size)));
        let tail = match value.abs() {
            0.0 => 0.5,
            gap => {
                let unseen = (1.0 - gap / larger).max(0.0).powf(spread.size / UNSEEN_SHARE);
                student.sf(gap / spread.standard_error).max(unseen)
            }
        };
        let p_value = (2.0 * tail).min(1.0);
        Difference { value, low: value - margin, high: value + margin, p_value }
    }

    fn tail(self) -> f64 {
        (1.0 - self.0) / 2.0
    }

    fn margin(self, spread: Spread) -> Option<f64> {
        Some(spread.student()?.inverse_cdf(self.tail()).abs() * spread.standard_error)
    }
}
