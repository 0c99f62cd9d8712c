//! Linear models with an intercept: OLS, Li and Zhou's ODM and AODM, and the robust default.

pub(crate) mod averaging;
mod best_subset;
mod bootstrap;
pub(crate) mod design;
mod digest;
mod factor;
mod fit;
pub(crate) mod least_squares;
mod method;
pub(crate) mod odm;
mod plane;
mod predict;
mod residuals;
mod robust;
mod scan;
pub(crate) mod tiles;
mod triangle;
mod weighting;

pub use averaging::Subsets;
pub use best_subset::{Candidates, Subset, select};
pub use bootstrap::{BootstrapErrors, Resampling, bootstrap};
pub use design::Design;
pub use digest::row_digests;
pub use factor::Factor;
pub use fit::Fit;
use fit::Standardized;
pub use least_squares::Band;
pub use method::Method;
pub use odm::{SweepPoint, alpha_sweep, odm_inliers};
pub use plane::Plane;
pub use residuals::{GroupErrors, group_errors, inlier_error};
