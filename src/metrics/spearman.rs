//! FM_ρ and WFM_ρ. `u` and `v` are the centred ranks of the actual and the estimated values. They
//! are doubled to make them integers, and the factor cancels in every metric.

use std::ops::Range;

use fearless_simd::dispatch;

use super::{Ties, Weights, correlation};
use crate::Result;
use crate::order::Ranking;
use crate::runtime::Context;

/// Sums of rank products, computed exactly and then rounded.
#[derive(Clone, Copy, Debug)]
pub struct RankSums {
    pub rows: f64,
    /// The value that `uu` and `vv` would have without ties.
    pub untied: f64,
    pub uu: f64,
    pub uv: f64,
    pub vv: f64,
}

impl RankSums {
    pub fn new(cx: &Context, actual: &Ranking, estimated: &Ranking) -> Result<Self> {
        let [uu, vv] = [spread_of(cx, actual)?, spread_of(cx, estimated)?];
        let sums = [uu, centred_products(cx, actual, estimated)?, vv];
        Ok(Self::rounded(actual.rows(), sums))
    }

    /// `sums` holds the exact `uu`, `uv` and `vv`.
    pub fn rounded(rows: usize, sums: [i128; 3]) -> Self {
        let [uu, uv, vv] = sums.map(|sum| sum as f64);
        Self { rows: rows as f64, untied: untied_squares(rows) as f64, uu, uv, vv }
    }

    /// FM_ρ. The published form is Eq. 4.1 of Javaid and Parameswaran.
    #[inline(always)]
    pub fn rho(&self, ties: Ties) -> f64 {
        match ties {
            Ties::Adjusted => correlation(self.uv, self.uu, self.vv),
            Ties::Published => {
                let differences = (self.uu - self.uv) + (self.vv - self.uv);
                1.0 - differences.max(0.0) / (2.0 * self.untied)
            }
        }
    }
}

fn untied_squares(rows: usize) -> i128 {
    let rows = rows as i128;
    (rows.pow(3) - rows) / 3
}

/// Returns the sum of the squared centred ranks.
pub(super) fn spread_of(cx: &Context, ranking: &Ranking) -> Result<i128> {
    match ranking.has_ties() {
        true => centred_products(cx, ranking, ranking),
        false => Ok(untied_squares(ranking.rows())),
    }
}

pub(super) fn centred_products(cx: &Context, first: &Ranking, second: &Ranking) -> Result<i128> {
    let products = |rows: Range<usize>| {
        let ranks = first.doubled[rows.clone()].iter().zip(&second.doubled[rows]);
        // The products' high and low halves are summed separately, so no 64-bit lane overflows.
        let (high, low) = dispatch!(cx.level(), _ => ranks.fold((0, 0), |(high, low), (&x, &y)| {
            let product = u64::from(x) * u64::from(y);
            (high + (product >> 32), low + u64::from(product as u32))
        }));
        (i128::from(high) << 32) + i128::from(low)
    };
    let rows = first.rows() as i128;
    let total = cx.reduce(0..first.rows(), &products, &|low, high| low + high)?;
    Ok(total - rows * (rows - 1) * (rows - 1))
}

/// The sum of the weights, and the weighted sums of rank products.
#[derive(Clone, Copy, Debug)]
pub struct WeightedRankSums {
    pub w: f64,
    pub uu: f64,
    pub uv: f64,
    pub vv: f64,
}

impl From<[f64; 4]> for WeightedRankSums {
    fn from([w, uu, uv, vv]: [f64; 4]) -> Self {
        Self { w, uu, uv, vv }
    }
}

impl WeightedRankSums {
    pub fn new(
        cx: &Context,
        actual: &Ranking,
        estimated: &Ranking,
        weights: &Weights,
    ) -> Result<Self> {
        let sums = weights.sums(
            cx,
            #[inline(always)]
            |rows, series| Self::write(actual.centred_beside(estimated, rows), series),
        )?;
        Ok(sums.into())
    }

    /// Writes the unweighted terms for a block of rows, with one slice for each field.
    #[inline(always)]
    pub fn write(
        ranks: impl Iterator<Item = (f64, f64)>,
        [ones, uu, uv, vv]: &mut [&mut [f64]; 4],
    ) {
        ones.fill(1.0);
        for ((u, v), ((uu, uv), vv)) in ranks.zip(uu.iter_mut().zip(&mut **uv).zip(&mut **vv)) {
            (*uu, *uv, *vv) = (u * u, u * v, v * v);
        }
    }

    /// WFM_ρ. The published form is Eq. 5.2 of Javaid and Parameswaran.
    #[inline(always)]
    pub fn rho(&self, plain: &RankSums, ties: Ties) -> f64 {
        // The adjusted form rescales `v` to the variance of `u`.
        let stretch = match ties {
            Ties::Adjusted => (plain.uu / plain.vv).sqrt(),
            Ties::Published => 1.0,
        };
        if self.uu == 0.0 || stretch.is_infinite() {
            return f64::NAN;
        }
        let differences = (self.uu - stretch * self.uv) + stretch * (stretch * self.vv - self.uv);
        1.0 - differences.max(0.0) / (2.0 * self.uu)
    }

    /// Returns the mean of the adjusted WFM_ρ over all permutations of the estimates.
    pub fn chance(&self, plain: &RankSums) -> f64 {
        let variance = plain.uu / plain.rows;
        if self.uu == 0.0 { f64::NAN } else { 0.5 - self.w * variance / (2.0 * self.uu) }
    }
}
