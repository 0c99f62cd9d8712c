//! Ordinary least squares on all rows or on a selection of them.

use super::averaging::Average;
use super::design::Design;
use super::factor::Factor;
use super::plane::Plane;
use super::scan::{Cost, reduce};
use super::tiles::Tiles;
use super::triangle::Triangle;
use super::{Fit, Standardized};
use crate::linalg::Matrix;
use crate::runtime::{Context, buffer};
use crate::{Error, Result};

/// Residuals under this share of the target's greatest magnitude count as zero.
pub const EXACT: f64 = 1e-12;

/// The rows whose target is within `limit` of the plane.
pub struct Band {
    pub plane: Plane,
    pub limit: f64,
}

impl Band {
    /// Clears the flag in `kept` of each of the tile's samples that lies outside the band.
    pub fn narrow(&self, cx: &Context, tile: &mut Matrix, kept: &mut [bool]) {
        let residuals = self.plane.residuals(cx, tile);
        kept.iter_mut().zip(residuals).for_each(|(kept, each)| *kept &= each.abs() <= self.limit);
    }
}

pub struct LeastSquares {
    pub kept: Vec<bool>,
    pub count: usize,
    /// The number of rows that the kept ones were chosen from.
    of: usize,
    weight: f64,
    pub standardized: Standardized,
    pub triangle: Triangle,
    /// The fit, for standardised columns.
    coefficients: Vec<f64>,
    /// The fit, in the design's units.
    pub plane: Plane,
}

impl LeastSquares {
    /// Eqs. 2 and 7 of Li and Zhou.
    pub fn on_all(cx: &Context, design: &Design) -> Result<Self> {
        Self::on_chosen(cx, design, buffer::zeroed(design.samples())?, |_, kept| kept.fill(true))
    }

    /// Eq. 8 of Li and Zhou, where the band decides the diagonal of Q (Eq. 9).
    pub fn within(cx: &Context, design: &Design, band: &Band) -> Result<Self> {
        Self::on_chosen(cx, design, buffer::zeroed(design.samples())?, |tile, kept| {
            kept.fill(true);
            band.narrow(cx, tile, kept);
        })
    }

    /// Fits the rows that are true in `kept` after `choose` has seen their tile and their flags.
    pub fn on_chosen(
        cx: &Context,
        design: &Design,
        mut kept: Vec<bool>,
        choose: impl Fn(&mut Matrix, &mut [bool]) + Sync,
    ) -> Result<Self> {
        let factor = Factor::new(cx, design, &mut kept, choose)?;
        Ok(Self { kept, ..Self::from_factor(cx, &factor, design.samples())? })
    }

    /// Fits from the factor of rows that were chosen from `of` rows. It leaves `kept` empty.
    pub fn from_factor(cx: &Context, factor: &Factor, of: usize) -> Result<Self> {
        let &Factor { samples, weight, ref means, ref root } = factor;
        let mut squares = vec![0.0; means.len()];
        for row in 0..root.rows() {
            squares.iter_mut().zip(&root[row]).for_each(|(sum, entry)| *sum += entry * entry);
        }
        let standardized = Standardized::new(means.clone(), squares);
        let triangle = Triangle::from_root(cx, root, &standardized.scales)?;
        let (coefficients, kept) = (triangle.solve(), Vec::new());
        let plane = standardized.plane(&coefficients);
        Ok(Self { kept, count: samples, of, weight, standardized, triangle, coefficients, plane })
    }

    /// Refits so that no `nonnegative` feature has a negative coefficient. `sigma` stays as it is.
    pub fn with_signs(self, cx: &Context, nonnegative: &[bool]) -> Result<Self> {
        let coefficients = self.triangle.solve_nonnegative(cx, nonnegative)?.coefficients;
        Ok(Self { plane: self.standardized.plane(&coefficients), coefficients, ..self })
    }

    /// Fails unless the fit has a residual degree of freedom. If not, any target would fit exactly.
    pub fn determined(self) -> Result<Self> {
        // Rounding can make the computed rank exceed the number of rows.
        let (rows, of, rank) = (self.count, self.of, self.triangle.rank().min(self.count.max(1)));
        if rows > rank { Ok(self) } else { Err(Error::Underdetermined { rows, of, rank }) }
    }

    /// The weighted root mean square of the residuals, in the design's units.
    pub fn sigma(&self) -> f64 {
        let squares = self.triangle.residual_squares() / self.weight;
        squares.sqrt() * self.standardized.target_length()
    }

    /// Whether no kept row is further than `tolerance` from the plane.
    pub fn is_exact(&self, cx: &Context, design: &Design, tolerance: f64) -> Result<bool> {
        if self.sigma() > tolerance {
            return Ok(false);
        }
        let visit = |all: &mut bool, rows, tile: &mut Matrix| {
            let mut residuals = self.plane.residuals(cx, tile).zip(&self.kept[rows]);
            *all &= residuals
                .all(|(residual, kept): (f64, &bool)| !kept || residual.abs() <= tolerance);
            Ok(())
        };
        reduce(cx, design, Cost::Linear, || Ok(true), visit, |a, b| Ok(a && b))
    }

    pub fn into_fit(self, design: &Design) -> Result<Fit> {
        let average = Average::of_one(self.coefficients.clone());
        self.into_averaged_fit(design, average)
    }

    pub fn into_averaged_fit(self, design: &Design, average: Average) -> Result<Fit> {
        Fit::new(design, &self.standardized, average, self.kept)
    }
}
