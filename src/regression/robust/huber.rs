//! Huber's regression by reweighted least squares, under a weak ridge.

use std::borrow::Cow;

use fearless_simd::dispatch;

use super::crowded::is_crowded;
use super::leverage::Leverages;
use super::moments::Tally;
use super::noise::{scale_of, weighted_scale_of};
use crate::Result;
use crate::linalg::{Cholesky, Matrix};
use crate::regression::plane::Plane;
use crate::regression::scan::{Cost, scan};
use crate::regression::tiles::Tiles;
use crate::runtime::{Context, buffer};

/// Errors past this many standard deviations pull no harder. It costs 5% efficiency.
const CORNER: f64 = 1.345;
/// A fit has settled when its values move by less than this many standard deviations.
const SETTLED: f64 = 0.03;
const MOST_STEPS: usize = 25;
/// With fewer rows a variable than this, each row draws the fit noticeably towards itself.
const ROWS_THAT_HIDE_LEVERAGE: usize = 30;

pub fn weight(error: f64, scale: f64) -> f64 {
    (CORNER * scale / error.abs()).min(1.0)
}

pub fn times<'a>(weights: &'a [f64], shares: Option<&[f64]>) -> Result<Cow<'a, [f64]>> {
    let Some(shares) = shares else { return Ok(weights.into()) };
    Ok(buffer::collect(weights.iter().zip(shares).map(|(weight, share)| weight * share))?.into())
}

/// Variables must be about centred, and about 1 in spread.
pub struct Huber<'a> {
    pub tiles: &'a dyn Tiles,
    pub tally: Tally<'a>,
    leverages: Leverages,
    /// The ridge, over the variance of the noise.
    stiffness: f64,
    pub target: Vec<f64>,
    /// The caller's own weights, with a mean of 1.
    shares: Option<&'a [f64]>,
    pub weights: Vec<f64>,
    pub kept: Vec<bool>,
    pub fitted: Vec<f64>,
    /// Residuals. Where leverage counts, each is from a fit without its row, and scaled down by
    /// the doubt in that fit.
    pub errors: Vec<f64>,
    pub scale: f64,
}

impl<'a> Huber<'a> {
    /// Nothing is fitted yet. `spread` is the target's, with its far values.
    pub fn new(
        cx: &Context,
        tiles: &'a dyn Tiles,
        shares: Option<&'a [f64]>,
        kept: Vec<bool>,
        spread: f64,
    ) -> Result<Self> {
        let target = cx.build(tiles.samples(), |rows, target| {
            tiles.read(cx, tiles.variables() - 1, rows.start, target);
        })?;
        // With as many features as rows, it is as if they shared out the target's variance. With
        // few, it must be slack enough for a rare counter to explain the far values.
        let features = (tiles.variables() - 1) as f64;
        let crowding = (features / tiles.samples() as f64).min(1.0);
        let stiffness = features * crowding / if is_crowded(tiles) { 1.0 } else { spread * spread };
        let zeros = || buffer::zeroed(tiles.samples());
        let weights = buffer::collect(kept.iter().map(|&kept| f64::from(kept)))?;
        Ok(Self {
            tiles,
            tally: Tally::new(tiles),
            leverages: Leverages::default(),
            stiffness,
            target,
            shares,
            weights,
            kept,
            fitted: zeros()?,
            errors: zeros()?,
            scale: 0.3,
        })
    }

    /// The first fit. Crowded features can follow any outlier, so then it begins stiffer.
    pub fn start(&mut self, cx: &Context) -> Result<()> {
        let stiffness = self.stiffness;
        self.stiffness *= if is_crowded(self.tiles) { 10.0 } else { 1.0 };
        self.settle(cx, |_| Ok(()))?;
        self.stiffness = stiffness;
        Ok(())
    }

    /// Fits and reweighs until nothing moves. Before each reweighing, `choose` may change `kept`.
    pub fn settle(&mut self, cx: &Context, choose: impl Fn(&mut Self) -> Result<()>) -> Result<()> {
        for _ in 0..MOST_STEPS {
            let movement = self.fit(cx, false)?;
            self.rescale()?;
            choose(self)?;
            self.reweigh(cx)?;
            if movement < SETTLED * self.scale {
                break;
            }
        }
        Ok(())
    }

    pub fn residual(&self, sample: usize) -> f64 {
        self.target[sample] - self.fitted[sample]
    }

    pub fn rescale(&mut self) -> Result<()> {
        let errors = self.errors.iter().copied().zip(self.kept.iter().copied());
        self.scale = match self.shares {
            None => scale_of(errors),
            Some(shares) => weighted_scale_of(
                errors.zip(shares).map(|((error, kept), share)| (error, f64::from(kept) * share)),
            ),
        }?;
        Ok(())
    }

    pub fn reweigh(&mut self, cx: &Context) -> Result<()> {
        cx.update(&mut self.weights, |rows, weights| {
            let rows = self.errors[rows.clone()].iter().zip(&self.kept[rows]);
            dispatch!(cx.level(), _ => for (each, (&error, &kept)) in weights.iter_mut().zip(rows) {
                *each = if kept { weight(error, self.scale) } else { 0.0 };
            })
        })
    }

    /// One weighted fit. Returns how far the kept rows' fitted values moved, as a root mean square.
    /// `extrapolates` says that rows outside the fit matter, whose leverage may be large.
    pub fn fit(&mut self, cx: &Context, extrapolates: bool) -> Result<f64> {
        let (samples, features) = (self.tiles.samples(), self.tiles.variables() - 1);
        let weights = times(&self.weights, self.shares)?;
        let moments = self.tally.moments(cx, &weights)?;
        // The second term covers the rounding of the products.
        let square =
            |at: usize| moments.products[at][at] + moments.weight * moments.means[at].powi(2);
        let shared = (self.stiffness * self.scale.min(1.0).powi(2)).max(1e-60);
        let ridge = |at| shared + 1e-12 * square(at);
        let factor = Cholesky::new(cx, &moments.products, features, ridge)?;
        let mut coefficients = moments.products[features][..features].to_vec();
        factor.solve(&mut coefficients);
        let plane = Plane::through(&moments.means, coefficients);

        let visit = |sums: &mut [f64; 2], rows, tile: &mut Matrix, fitted: &mut [f64]| {
            let fresh = plane.evaluate(cx, tile);
            for ((old, &fresh), &kept) in
                fitted.iter_mut().zip(&*fresh).zip(&self.kept[rows] as &[bool])
            {
                sums[0] += if kept { (fresh - *old).powi(2) } else { 0.0 };
                sums[1] += f64::from(kept);
                *old = fresh;
            }
            Ok(())
        };
        let add = |a: [f64; 2], b: [f64; 2]| Ok([a[0] + b[0], a[1] + b[1]]);
        let [squares, count] =
            scan(cx, self.tiles, Cost::Linear, &mut self.fitted, || Ok([0.0; 2]), visit, add)?;
        cx.update(&mut self.errors, |rows, errors| {
            let rows = self.target[rows.clone()].iter().zip(&self.fitted[rows]);
            errors.iter_mut().zip(rows).for_each(|(error, (target, fit))| *error = target - fit);
        })?;
        if extrapolates || samples < ROWS_THAT_HIDE_LEVERAGE * (features + 1) {
            if extrapolates || self.leverages.are_stale(&weights, &factor) {
                self.leverages = Leverages::new(cx, self.tiles, &weights, &moments, &factor)?;
            }
            self.leverages.standardize(&mut self.errors, &weights);
        }
        Ok((squares / count).sqrt())
    }
}
