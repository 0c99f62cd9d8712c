//! The steps that `fidcore.dask` runs on a cluster's workers.

pub mod reduced;
pub mod slabs;
mod wire;
