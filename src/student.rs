//! Student's t distribution, which every confidence interval and test uses.

use statrs::distribution::StudentsT;

/// With more degrees of freedom, t is practically normal and its CDF starts to lose precision.
pub const MAX_FREEDOM: f64 = 1000.0;

/// Returns None unless the degrees of freedom are positive.
pub fn student(freedom: f64) -> Option<StudentsT> {
    StudentsT::new(0.0, 1.0, freedom.clamp(0.0, MAX_FREEDOM)).ok()
}
