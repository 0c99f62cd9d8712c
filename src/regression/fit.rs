//! The result of every method, and its conversion from standardised columns to the caller's units.

use super::averaging::Average;
use super::calibration::HeldOut;
use super::design::Design;
use super::plane::{Plane, unscaled_slopes};
use crate::Result;

pub struct Fit {
    pub plane: Plane,
    /// Whether each of the caller's rows was kept.
    pub inliers: Vec<bool>,
    /// The number of rows omitted for a missing value.
    pub omitted: usize,
    pub inclusion: Vec<f64>,
    /// The Monte Carlo error of each coefficient, if subsets were sampled.
    pub standard_errors: Option<Vec<f64>>,
    /// Only a method that cross-validates itself has these.
    pub held_out: Option<HeldOut>,
}

impl Fit {
    pub fn new(
        design: &Design,
        standardized: &Standardized,
        average: Average,
        kept: Vec<bool>,
    ) -> Result<Self> {
        let Average { coefficients, inclusion, standard_errors } = average;
        let rows = design.columns[0].len();
        let shares = inclusion.iter().zip(&standardized.scales);
        Ok(Self {
            plane: standardized.plane(&coefficients).unscaled(design)?,
            omitted: design.omitted,
            inliers: design.rows.spread(kept, rows, false)?,
            inclusion: shares.map(|(share, &scale)| share.min(f64::from(scale > 0.0))).collect(),
            standard_errors: standard_errors
                .map(|errors| unscaled_slopes(&standardized.slopes(&errors), design)),
            held_out: None,
        })
    }
}

/// The means and scales that centre each variable's kept rows and give them length 1.
pub struct Standardized {
    means: Vec<f64>,
    /// The reciprocal of each variable's length, or 0 if it is constant.
    pub scales: Vec<f64>,
}

impl Standardized {
    /// `squares` are the sums of the squared deviations.
    pub fn new(means: Vec<f64>, squares: Vec<f64>) -> Self {
        let scale = |square: f64| if square > 0.0 { 1.0 / square.sqrt() } else { 0.0 };
        Self { means, scales: squares.into_iter().map(scale).collect() }
    }

    pub fn target_length(&self) -> f64 {
        match self.scales[self.scales.len() - 1] {
            0.0 => 0.0,
            scale => 1.0 / scale,
        }
    }

    /// Converts standardised coefficients to a plane in the design's units.
    pub fn plane(&self, coefficients: &[f64]) -> Plane {
        Plane::through(&self.means, self.slopes(coefficients))
    }

    fn slopes(&self, coefficients: &[f64]) -> Vec<f64> {
        let length = self.target_length();
        coefficients.iter().zip(&self.scales).map(|(each, scale)| each * scale * length).collect()
    }
}
