//! Standard errors of the coefficients, from a bootstrap that resamples whole groups of rows.

use statrs::distribution::ContinuousCDF;

use super::averaging::stream;
use super::design::Design;
use super::tiles::Tiles;
use super::{Method, Plane};
use crate::runtime::{Context, buffer};
use crate::student::student;
use crate::{Error, Result};

/// Up to this many values, resamples are fitted in parallel. A larger fit uses all threads itself.
const SMALL_VALUES: usize = 1 << 21;

pub struct Resampling<'a> {
    /// The group of each of the caller's rows, below `count`. Every group has a usable row.
    pub groups: &'a [u32],
    pub count: usize,
    pub resamples: usize,
    pub seed: u64,
    pub confidence: f64,
}

pub struct BootstrapErrors {
    /// One for each coefficient, and then one for the intercept.
    pub standard_errors: Vec<f64>,
    /// Half the width of a confidence interval, in standard errors.
    pub reach: f64,
    /// The number of resamples that had enough rows for a fit.
    pub fitted: usize,
}

/// Resamples by weighting each group by how often it is drawn, so no rows are copied.
pub fn bootstrap(
    cx: &Context,
    design: &Design,
    method: Method,
    how: &Resampling,
) -> Result<BootstrapErrors> {
    cx.nest();
    let refit = |resample: usize| {
        let mut rng = stream(how.seed, resample as u64);
        let mut draws: Vec<f64> = buffer::zeroed(how.count)?;
        (0..how.count).for_each(|_| draws[rng.u64(..how.count as u64) as usize] += 1.0);
        let weight = |at| design.weight(at) * draws[how.groups[design.rows.row(at)] as usize];
        let resampled =
            design.reweighted(cx, buffer::collect((0..design.samples()).map(weight))?)?;
        let fit = method.fit(cx, resampled);
        cx.complete(1.0 / how.resamples as f64);
        match fit {
            Err(Error::Underdetermined { .. } | Error::TooFewRows { .. }) => Ok(None),
            fit => Ok(Some(fit?.plane)),
        }
    };
    let is_small = design.samples() * design.variables() <= SMALL_VALUES;
    let planes = cx.map(how.resamples, if is_small { usize::MAX } else { 0 }, refit)?;
    let planes: Vec<_> = planes.into_iter().flatten().collect();

    // The bootstrap's variance is too low by a factor of (groups - 1) / groups.
    let freedom = how.count as f64 - 1.0;
    let widening = (how.count as f64 / freedom).sqrt();
    let error = |at| {
        let value = |plane: &Plane| *plane.coefficients.get(at).unwrap_or(&plane.intercept);
        widening * deviation(planes.iter().map(value))
    };
    Ok(BootstrapErrors {
        standard_errors: (0..design.variables()).map(error).collect(),
        reach: student(freedom).map_or(f64::NAN, |t| t.inverse_cdf(0.5 + how.confidence / 2.0)),
        fitted: planes.len(),
    })
}

/// Returns the standard deviation, rescaling first so that no square overflows.
fn deviation(values: impl ExactSizeIterator<Item = f64> + Clone) -> f64 {
    let count = values.len() as f64;
    let unit = values.clone().fold(f64::MIN_POSITIVE, |most, value| most.max(value.abs()));
    let mean = values.clone().map(|value| value / unit).sum::<f64>() / count;
    let squares: f64 = values.map(|value| (value / unit - mean).powi(2)).sum();
    (squares / (count - 1.0)).sqrt() * unit
}
