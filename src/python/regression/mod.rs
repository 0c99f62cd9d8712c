//! The bindings for linear models.

pub mod fit;
pub mod predict;
pub mod residuals;
