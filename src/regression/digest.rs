//! Hashes rows by their values, to shuffle them in a way that does not depend on their order.

use super::Design;
use super::scan::map;
use crate::Result;
use crate::runtime::Context;

/// Returns a hash of each of the caller's rows. It is 0 only for an omitted row.
pub fn row_digests(cx: &Context, design: &Design, seed: u64) -> Result<Vec<u64>> {
    design.rows.spread(sample_digests(cx, design, seed)?, design.columns[0].len(), 0)
}

pub fn sample_digests(cx: &Context, design: &Design, seed: u64) -> Result<Vec<u64>> {
    map(cx, design, |tile, digests| {
        digests.fill(mix(seed));
        for variable in 0..design.columns.len() {
            for (digest, value) in digests.iter_mut().zip(&tile[variable]) {
                *digest = mix(*digest ^ (value + 0.0).to_bits()).max(1);
            }
        }
    })
}

pub fn mix(word: u64) -> u64 {
    fastrand::Rng::with_seed(word).u64(..)
}
