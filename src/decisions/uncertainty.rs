//! Intervals and tests from a jackknife. `docs/deciding.md` gives the reasons and the coverage.

use std::ops::Range;

use fearless_simd::{dispatch, f64x8, prelude::*};
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::Result;
use crate::linalg::lanes::{LANES, splat, total};
use crate::metrics::MetricKind;
use crate::runtime::Context;
use crate::student::{MAX_FREEDOM, student};

/// A sample can miss rare designs that a model ranks at random, and then no variance shows them.
/// So an interval is at least as wide as this share of what the rule of three allows for. More
/// would make unweighted intervals too wide under Gaussian noise.
const UNSEEN: f64 = 0.6;

/// How a figure varies from sample to sample.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub standard_error: f64,
    /// Degrees of freedom.
    pub freedom: f64,
    /// The effective count of rows.
    pub size: f64,
}

impl Spread {
    pub const UNKNOWN: Self = Self { standard_error: f64::NAN, freedom: f64::NAN, size: f64::NAN };

    /// From centred influences, less those of a rival if it is a difference that varies.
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
        // Satterthwaite's: a variance that comes from a few rows is itself unsure.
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

/// The sums of the squares and the fourth powers of `own - share · rival`. Many models make this
/// the inner loop, so it keeps to registers.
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

/// Strictly between 0 and 1. Where the spread is unknown, so are the bounds and the p-value.
#[derive(Clone, Copy, Debug)]
pub struct Confidence(pub f64);

impl Confidence {
    pub fn interval(self, kind: MetricKind, value: f64, spread: Spread) -> (f64, f64) {
        let Some(margin) = self.margin(spread) else { return (f64::NAN, f64::NAN) };
        // Fisher's z, but WFM_ρ has no lower bound and keeps its own scale below 0.
        let is_linear = |value: f64| kind == MetricKind::WfmRho && value < 0.0;
        let (centre, slope) = match is_linear(value) {
            true => (value, 1.0),
            // Next to ±1, the slope would blow up mere rounding errors.
            false => (value.atanh(), 1.0 / (1.0 - value * value).max(1e-9)),
        };
        let [low, high] = [centre - margin * slope, centre + margin * slope]
            .map(|z| if is_linear(z) { z } else { z.tanh() });
        // One heavy design far out of place can make up most of WFM_ρ's squares.
        let allowance = if kind == MetricKind::WfmRho { 2.0 * UNSEEN } else { UNSEEN };
        let diluted = value * self.tail().powf(allowance / spread.size);
        (low.min(diluted).min(value), high.max(diluted).max(value))
    }

    /// The p-value is the least `1 - confidence` whose interval would leave out 0.
    pub fn difference(self, (first, second): (f64, f64), spread: Spread) -> Difference {
        let value = first - second;
        let Some((margin, student)) = self.margin(spread).zip(spread.student()) else {
            return Difference { value, low: f64::NAN, high: f64::NAN, p_value: f64::NAN };
        };
        let larger = first.abs().max(second.abs());
        let margin = margin.max(larger * (1.0 - self.tail().powf(UNSEEN / spread.size)));
        let tail = match value.abs() {
            0.0 => 0.5,
            gap => {
                let unseen = (1.0 - gap / larger).max(0.0).powf(spread.size / UNSEEN);
                student.sf(gap / spread.standard_error).max(unseen)
            }
        };
        Difference {
            value,
            low: value - margin,
            high: value + margin,
            p_value: (2.0 * tail).min(1.0),
        }
    }

    fn tail(self) -> f64 {
        (1.0 - self.0) / 2.0
    }

    fn margin(self, spread: Spread) -> Option<f64> {
        Some(spread.student()?.inverse_cdf(self.tail()).abs() * spread.standard_error)
    }
}
