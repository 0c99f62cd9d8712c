//! The weight of each subset in an average.

use fearless_simd::{f64x8, prelude::*};

use crate::linalg::lanes::{exp, ln, splat};

/// A weight that depends on the residual and on `path`, a sum over the included features.
pub trait Weigh: Copy + Sync {
    /// Returns the term that a feature with this pivot adds to `path`.
    fn step<S: Simd>(self, simd: S, pivot: f64x8<S>) -> f64x8<S>;

    fn weight<S: Simd>(self, simd: S, path: f64x8<S>, residual_squares: f64x8<S>) -> f64x8<S>;

    /// Whether, in every lane, all subsets of the triangle's features have negligible total weight.
    #[inline(always)]
    fn is_negligible<S: Simd>(self, _: S, _: f64x8<S>, _: &[f64x8<S>], _: usize) -> bool {
        false
    }
}

/// A subset's size over its residual norm: the reciprocal of Eq. 12 of Li and Zhou.
#[derive(Clone, Copy)]
pub struct Published;

impl Weigh for Published {
    #[inline(always)]
    fn step<S: Simd>(self, simd: S, _: f64x8<S>) -> f64x8<S> {
        splat(simd, 1.0)
    }

    #[inline(always)]
    fn weight<S: Simd>(self, _: S, size: f64x8<S>, residual_squares: f64x8<S>) -> f64x8<S> {
        // The constant avoids dividing by 0 when the factor's residual rounds to nothing.
        size / (residual_squares + 1e-200).sqrt()
    }
}

/// A subset's unnormalised posterior probability under a spike-and-slab prior: each coefficient is
/// either 0 or normal. The triangle must include `ridge` on its features' diagonal.
#[derive(Clone, Copy)]
pub struct Posterior {
    /// The variance of the noise over that of a coefficient.
    pub ridge: f64,
    /// The prior odds that a feature is included.
    pub odds: f64,
    /// Half the degrees of freedom.
    pub exponent: f64,
    /// This is subtracted from every log weight, to keep the weights within the range of floats.
    pub reference: f64,
}

/// A log weight below this is lost in the rounding of a sum.
const NEGLIGIBLE: f64 = -36.0;
/// Log weights are raised to this, which avoids slow subnormal numbers.
const LEAST: f64 = -200.0;

impl Posterior {
    pub fn log_step(self, pivot: f64) -> f64 {
        0.5 * (self.odds * self.odds * self.ridge / pivot).ln()
    }

    #[inline(always)]
    fn log_weight<S: Simd>(self, simd: S, path: f64x8<S>, squares: f64x8<S>) -> f64x8<S> {
        path - ln(simd, squares) * self.exponent - self.reference
    }
}

impl Weigh for Posterior {
    #[inline(always)]
    fn step<S: Simd>(self, simd: S, pivot: f64x8<S>) -> f64x8<S> {
        ln(simd, pivot * (1.0 / (self.odds * self.odds * self.ridge))) * -0.5
    }

    #[inline(always)]
    fn weight<S: Simd>(self, simd: S, path: f64x8<S>, residual_squares: f64x8<S>) -> f64x8<S> {
        exp(simd, self.log_weight(simd, path, residual_squares).max(LEAST))
    }

    /// Excluding features only raises the later pivots and the residual, so these give a bound.
    #[inline(always)]
    fn is_negligible<S: Simd>(
        self,
        simd: S,
        path: f64x8<S>,
        triangle: &[f64x8<S>],
        features: usize,
    ) -> bool {
        let (mut start, mut subsets) = (0, splat(simd, 1.0));
        for later in (1..=features).rev() {
            subsets *= (splat(simd, self.ridge) / triangle[start]).sqrt() * self.odds + 1.0;
            start += later + 1;
        }
        let bound = self.log_weight(simd, path + ln(simd, subsets), triangle[start]);
        bound.simd_lt(NEGLIGIBLE).all_true()
    }
}
