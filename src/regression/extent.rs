//! What a model remembers of its training rows: the range of each column, and a hash of them all.

use fearless_simd::{dispatch, prelude::*};

use super::Design;
use super::digest::mix;
use super::scan::{Cost, reduce};
use super::tiles::{TILE, Tiles};
use crate::Result;
use crate::linalg::Matrix;
use crate::linalg::lanes::{LaneBlock, splat};
use crate::runtime::Context;

#[derive(Clone)]
pub struct Extent {
    /// Each variable's least and greatest value on the kept rows, in the caller's units.
    pub lows: Vec<f64>,
    pub highs: Vec<f64>,
    /// The sum of the hashes of all usable rows, which their order cannot change.
    pub digest: u64,
}

impl Extent {
    /// `is_kept` takes a sample. The hash covers the caller's weights and the workloads too.
    pub fn new(
        cx: &Context,
        design: &Design,
        is_kept: impl Fn(usize) -> bool + Sync,
    ) -> Result<Self> {
        let unscaled = Design::on(design.columns, design.rows.try_clone()?);
        let variables = design.variables();
        let empty = || {
            let (lows, highs) = (vec![f64::MAX; variables], vec![f64::MIN; variables]);
            Ok(Self { lows, highs, digest: 0 })
        };
        let visit = |own: &mut Self, samples: std::ops::Range<usize>, tile: &mut Matrix| {
            let mut blanks = [f64::NAN; TILE];
            for (sample, blank) in samples.clone().zip(&mut blanks) {
                *blank = if is_kept(sample) { 0.0 } else { f64::NAN };
            }
            for (sample, mut digest) in samples.zip(own.absorb(cx, tile, &blanks)) {
                let row = design.rows.row(sample);
                design
                    .weight_column
                    .inspect(|each| digest = mix(digest) ^ each.value(row).to_bits());
                design.groups.inspect(|groups| digest = mix(digest) ^ u64::from(groups[row]));
                own.digest = own.digest.wrapping_add(mix(digest));
            }
            Ok(())
        };
        reduce(cx, &unscaled, Cost::Linear, empty, visit, |a, b| Ok(a.merge(&b)))
    }

    /// Widens the ranges, and returns a checksum of each sample: the halves of its values' bits,
    /// times odd numbers. Unlike `row_digests`, that vectorises, and so adds little to a fit.
    fn absorb(&mut self, cx: &Context, tile: &Matrix, blanks: &[f64; TILE]) -> [u64; TILE] {
        let mut sums = [0_u64; TILE];
        dispatch!(cx.level(), simd => for at in 0..self.lows.len() {
            let (mut lows, mut highs) = (splat(simd, self.lows[at]), splat(simd, self.highs[at]));
            for (block, &blanks) in tile.blocks(at).iter().zip(blanks.as_chunks().0) {
                // A blank turns its value into NaN, which no comparison picks.
                let values = block.get(simd) + LaneBlock(blanks).get(simd);
                lows = values.simd_lt(lows).select(values, lows);
                highs = values.simd_gt(highs).select(values, highs);
            }
            self.lows[at] = lows.as_slice().iter().copied().fold(f64::MAX, f64::min);
            self.highs[at] = highs.as_slice().iter().copied().fold(f64::MIN, f64::max);
            let factors = mix(at as u64) | 1 << 32 | 1;
            let (first, second) = (u64::from(factors as u32), factors >> 32);
            for (sum, value) in sums.iter_mut().zip(&tile[at]) {
                let bits = (value + 0.0).to_bits();
                *sum = sum.wrapping_add(u64::from(bits as u32) * first).wrapping_add((bits >> 32) * second);
            }
        });
        sums
    }

    pub fn merge(mut self, other: &Self) -> Self {
        self.lows.iter_mut().zip(&other.lows).for_each(|(own, each)| *own = own.min(*each));
        self.highs.iter_mut().zip(&other.highs).for_each(|(own, each)| *own = own.max(*each));
        Self { digest: self.digest.wrapping_add(other.digest), ..self }
    }
}
