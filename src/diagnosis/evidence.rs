//! Test statistics that add up over lines.
//!
//! Pairs share designs, so they are not independent, but lines share none. Each statistic is
//! therefore a sum over the lines, with the variance that it has if each line's designs are shuffled.

use std::f64::consts::SQRT_2;
use std::ops::AddAssign;

use statrs::function::erf::erfc;

use crate::Result;
use crate::runtime::buffer;

/// Variation counts as more than noise only if it is this many times another parameter's, and both
/// have this many lines.
const NOISE_RATIO: f64 = 2.0;
const LEAST_LINES: f64 = 10.0;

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
    pub fn of_term(term: f64) -> Self {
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

/// How a column's ranks within the lines depend on the parameter.
pub struct Response {
    /// Whether they rise with it.
    trend: Evidence,
    /// For each value, whether its designs rank high. This finds effects that are not monotonic.
    by_value: Vec<Evidence>,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Trend,
    ByValue,
}

impl Response {
    pub fn new(values: usize) -> Result<Self> {
        let by_value = buffer::collect(std::iter::repeat_n(Evidence::default(), values))?;
        Ok(Self { trend: Evidence::default(), by_value })
    }

    /// Adds a line, given the number of each design's value and its centred rank.
    #[inline(always)]
    pub fn add(&mut self, value: impl Fn(usize) -> usize, ranks: &[f64]) {
        self.trend += Evidence::of(ranks.len(), |at| [value(at) as f64, ranks[at]]);
        let variance = ranks.iter().map(|rank| rank * rank).sum::<f64>() / ranks.len() as f64;
        for (at, &sum) in ranks.iter().enumerate() {
            self.by_value[value(at)] += Evidence { sum, variance };
        }
    }

    /// Returns the p-value of there being no response, and the shape that shows it best.
    pub fn test(&self) -> (f64, Shape) {
        let seen = self.by_value.iter().filter(|each| each.variance > 0.0);
        let strongest = seen.clone().map(|each| each.z().abs()).fold(0.0, f64::max);
        let by_value = two_sided(strongest) * seen.count().max(1) as f64;
        let by_trend = two_sided(self.trend.z());
        match self.by_value.len() {
            // With two values, both tests are the same.
            ..=2 => (by_trend, Shape::Trend),
            _ if by_trend <= by_value => (2.0 * by_trend, Shape::Trend),
            _ => (2.0 * by_value, Shape::ByValue),
        }
    }

    /// Returns the response to one value, in any unit.
    pub fn at(&self, value: usize, shape: Shape) -> f64 {
        match shape {
            Shape::Trend => self.trend.sum.signum() * value as f64,
            Shape::ByValue => self.by_value[value].sum / self.by_value[value].variance.max(1.0),
        }
    }
}

/// How much the actual ranks vary along a parameter's lines: the moments of the lines' variances.
#[derive(Clone, Copy, Default)]
pub struct Variation {
    lines: f64,
    sum: f64,
    squares: f64,
}

impl Variation {
    #[inline(always)]
    pub fn add(&mut self, designs: usize, rank: impl Fn(usize) -> f64) {
        let variance = Evidence::of(designs, |at| [rank(at); 2]).sum / (designs - 1) as f64;
        self.lines += 1.0;
        self.sum += variance;
        self.squares += variance * variance;
    }

    /// Returns the p-value of this variation being noise. Noise would vary as much along the lines
    /// of every parameter in `all`, so this finds effects whose direction depends on the design.
    pub fn test(&self, all: &[Self]) -> f64 {
        let mean = |each: &Self| each.sum / each.lines;
        let scatter = |each: &Self| (each.squares / each.lines - mean(each).powi(2)).max(0.0);
        let against = |quiet: &Self| {
            if self.lines.min(quiet.lines) < LEAST_LINES || mean(self) <= NOISE_RATIO * mean(quiet)
            {
                return 1.0;
            }
            // Variances are skewed, so a sample with a low mean understates its own scatter.
            let variance =
                scatter(self).max(scatter(quiet)) * (1.0 / self.lines + 1.0 / quiet.lines);
            upper_tail((mean(self) - mean(quiet)) / variance.sqrt())
        };
        all.iter().map(against).fold(1.0, f64::min) * all.len() as f64
    }
}

pub fn upper_tail(z: f64) -> f64 {
    erfc(z / SQRT_2) / 2.0
}

pub fn two_sided(z: f64) -> f64 {
    2.0 * upper_tail(z.abs())
}
