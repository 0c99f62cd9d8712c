//! Linear models with an intercept: the published methods, and fidcore's robust one.

mod bootstrap;
mod design;
mod digest;
mod factor;
mod fit;
mod least_squares;
mod method;
mod plane;
mod predict;
mod published;
mod reduced;
mod residuals;
mod robust;
mod scan;
mod selection;
mod subsets;
mod tiles;
mod triangle;
mod weighting;

pub use bootstrap::{Resampling, Spread, bootstrap};
pub use design::Design;
pub use digest::row_digests;
pub use factor::Factor;
pub use fit::Fit;
use fit::Standardized;
pub use least_squares::Band;
pub use method::Method;
pub use plane::Plane;
pub use published::{SweepPoint, alpha_sweep, odm_inliers};
pub use reduced::{Averaging, Reduced};
pub use residuals::{GroupErrors, group_errors, inlier_error};
pub use selection::{Candidates, Subset, select};
pub use subsets::Subsets;
