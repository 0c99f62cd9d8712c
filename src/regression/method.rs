//! Runs the fit that the caller chose.

use super::least_squares::LeastSquares;
use super::odm::{aodm, odm};
use super::robust::fit_robust;
use super::{Design, Fit, Subsets};
use crate::Result;
use crate::runtime::Context;

/// Without `alpha` every row is kept, even if they are too few to leave a residual.
#[derive(Clone, Copy)]
pub enum Method {
    Ols,
    Odm { alpha: Option<f64> },
    Aodm { alpha: Option<f64>, subsets: Subsets },
    Robust { subsets: Subsets },
}

impl Method {
    pub fn fit(self, cx: &Context, design: Design) -> Result<Fit> {
        match self {
            Self::Ols => {
                let free = LeastSquares::on_all(cx, &design)?.determined()?;
                free.with_signs(cx, design.nonnegative)?.into_fit(&design)
            }
            Self::Odm { alpha } => odm(cx, &design, alpha)?.into_fit(&design),
            Self::Aodm { alpha, subsets } => {
                let fit = odm(cx, &design, alpha)?;
                let average = aodm(cx, &design, &fit, subsets)?;
                fit.into_averaged_fit(&design, average)
            }
            Self::Robust { subsets } => fit_robust(cx, design, subsets),
        }
    }
}
