//! Linear models with an intercept: the published methods, and fidcore's robust one.

mod design;
mod digest;
mod factor;
mod fit;
mod least_squares;
mod plane;
mod published;
mod robust;
mod scan;
mod subsets;
mod triangle;

pub use design::Design;
pub use digest::row_digests;
pub use fit::Fit;
use fit::Standardized;
pub use plane::Plane;
pub use published::{
    SweepPoint, alpha_sweep, fit_aodm, fit_odm, fit_ols, inlier_error, odm_inliers,
};
pub use robust::fit_robust;
pub use subsets::Subsets;
