//! Student's t, for every interval and test.

use statrs::distribution::StudentsT;

/// Past this, t is as good as normal, and its distribution function starts to lose digits.
pub const MAX_FREEDOM: f64 = 1000.0;

/// None unless `freedom` is above 0.
pub fn student(freedom: f64) -> Option<StudentsT> {
    StudentsT::new(0.0, 1.0, freedom.clamp(0.0, MAX_FREEDOM)).ok()
}
