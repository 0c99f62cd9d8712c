//! Runs the fit that the caller chose.

use super::odm::{fit_aodm, fit_odm, fit_ols};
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
            Self::Ols => fit_ols(cx, &design),
            Self::Odm { alpha } => fit_odm(cx, &design, alpha),
            Self::Aodm { alpha, subsets } => fit_aodm(cx, &design, alpha, subsets),
            Self::Robust { subsets } => fit_robust(cx, design, subsets),
        }
    }
}
