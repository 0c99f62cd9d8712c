//! Li and Zhou's outlier detection method (ODM), and its average over subsets of features (AODM).

use super::averaging::{self, Average, Subsets};
use super::design::Design;
use super::least_squares::{Band, EXACT, LeastSquares};
use super::plane::Plane;
use super::residuals::{inlier_error, norm_over_count};
use super::tiles::Tiles;
use crate::order::{Column, NanPolicy};
use crate::runtime::{Context, buffer};
use crate::{Error, Result};

/// Widens the limit slightly, so that rounding does not decide a row that lies exactly on it.
const SLACK: f64 = 1.0 + 1e-9;

/// Returns the rows that ODM keeps for any model, whose predictions are `design`'s one feature.
pub fn odm_inliers(design: &Design, alpha: f64) -> Result<Vec<bool>> {
    let to_target = design.units[1].power / design.units[0].power;
    let residuals =
        (0..design.samples()).map(|at| design.value(1, at) - design.value(0, at) * to_target);
    let weight = |at| design.weight(at);
    let weighted = residuals.clone().enumerate().map(|(at, each)| each * weight(at).sqrt());
    let (error, count) = norm_over_count(weighted);
    let sigma = error * count as f64 / (0..count).map(weight).sum::<f64>().sqrt();
    let limit = limit(alpha, sigma, design);
    let kept = buffer::collect(residuals.map(|residual| residual.abs() <= limit))?;
    design.rows.spread(kept, design.columns[0].len(), false)
}

/// The inlier errors of OLS, ODM and AODM at one alpha, and the number of inliers.
pub type SweepPoint = ([f64; 3], usize);

/// Scores the rows of `test`. ODM and AODM get NaN at an alpha that leaves too few rows.
pub fn alpha_sweep(
    cx: &Context,
    design: &Design,
    test: Design,
    alphas: &[f64],
    subsets: Subsets,
) -> Result<Vec<SweepPoint>> {
    let start = LeastSquares::on_all(cx, design)?.determined()?;
    // The planes are in the units of the training rows, so the test rows must use those too.
    let test = Design { units: design.units.clone(), ..test };
    let (first, zeros) = (start.plane.all_residuals(cx, &test)?, buffer::zeroed(test.samples())?);
    let power = design.units[design.features()].power;
    let point = |&alpha: &f64| {
        let band = band_around(&start, alpha, design);
        let inliers = buffer::collect(first.iter().map(|each| u8::from(each.abs() <= band.limit)))?;
        let error = |residuals: &[f64]| {
            let columns = [residuals, &zeros].map(Column::from_floats);
            Result::Ok(inlier_error(cx, &columns, &inliers, NanPolicy::Raise)? / power)
        };
        let (ols, count) = (error(&first)?, inliers.iter().filter(|&&flag| flag == 1).count());
        let odm = match LeastSquares::within(cx, design, &band)?.determined() {
            Err(Error::Underdetermined { .. }) => return Ok(([ols, f64::NAN, f64::NAN], count)),
            odm => odm?,
        };
        let average = aodm(cx, design, &odm, subsets)?;
        let aodm = odm.standardized.plane(&average.coefficients);
        let error_of = |plane: &Plane| error(&plane.all_residuals(cx, &test)?);
        Ok(([ols, error_of(&odm.plane)?, error_of(&aodm)?], count))
    };
    alphas.iter().map(point).collect()
}

pub fn odm(cx: &Context, design: &Design, alpha: Option<f64>) -> Result<LeastSquares> {
    let Some(alpha) = alpha else { return LeastSquares::on_all(cx, design) };
    let band = band_around(&LeastSquares::on_all(cx, design)?.determined()?, alpha, design);
    LeastSquares::within(cx, design, &band)?.determined()
}

fn band_around(ols: &LeastSquares, alpha: f64, design: &Design) -> Band {
    Band { plane: ols.plane.clone(), limit: limit(alpha, ols.sigma(), design) }
}

/// Eq. 11 of Li and Zhou: a row is an outlier if the magnitude of its residual exceeds this.
pub(crate) fn limit(alpha: f64, sigma: f64, design: &Design) -> f64 {
    (alpha * sigma * SLACK).max(tolerance(design))
}

pub(crate) fn tolerance(design: &Design) -> f64 {
    EXACT * design.largest[design.features()]
}

pub fn aodm(cx: &Context, design: &Design, odm: &LeastSquares, how: Subsets) -> Result<Average> {
    if odm.is_exact(cx, design, tolerance(design))? {
        return Ok(Average::of_one(odm.triangle.solve()));
    }
    averaging::published_average(cx, &odm.triangle, how)
}
