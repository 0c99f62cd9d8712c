//! The steps that `fidcore.dask` runs on a cluster's workers.

pub mod buckets;
pub mod reduced;
mod wire;
