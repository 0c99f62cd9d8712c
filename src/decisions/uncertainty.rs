//! Intervals and tests from a jackknife. `docs/deciding.md` gives the reasons and the coverage.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::Result;
use crate::metrics::Kind;
use crate::runtime::Context;
use crate::runtime::sum::sums;

/// Past this, t is as good as normal, and its distribution function starts to lose digits.
const MAX_FREEDOM: f64 = 1000.0;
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
        let [squares, fourths] = sums(
            cx,
            influences.len(),
            #[inline(always)]
            |rows, [squares, fourths]| {
                squares.copy_from_slice(&influences[rows.clone()]);
                if let Some(rival) = rival {
                    squares.iter_mut().zip(&rival[rows]).for_each(|(own, rival)| *own -= rival);
                }
                for (square, fourth) in squares.iter_mut().zip(fourths) {
                    *square *= *square;
                    *fourth = *square * *square;
                }
            },
        )?;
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
        StudentsT::new(0.0, 1.0, self.freedom).ok().filter(|_| self.standard_error >= 0.0)
    }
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
    pub fn interval(self, kind: Kind, value: f64, spread: Spread) -> (f64, f64) {
        let Some(margin) = self.margin(spread) else { return (f64::NAN, f64::NAN) };
        // Fisher's z, but WFM_ρ has no lower bound and keeps its own scale below 0.
        let is_linear = |value: f64| kind == Kind::WfmRho && value < 0.0;
        let (centre, slope) = match is_linear(value) {
            true => (value, 1.0),
            // Next to ±1, the slope would blow up mere rounding errors.
            false => (value.atanh(), 1.0 / (1.0 - value * value).max(1e-9)),
        };
        let [low, high] = [centre - margin * slope, centre + margin * slope]
            .map(|z| if is_linear(z) { z } else { z.tanh() });
        // One heavy design far out of place can make up most of WFM_ρ's squares.
        let allowance = if kind == Kind::WfmRho { 2.0 * UNSEEN } else { UNSEEN };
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
