//! What a model remembers of its training rows: the range of each column, and a hash of them all.

use fearless_simd::dispatch;

use super::Design;
use super::digest::{mix, tile_digests};
use super::scan::{Cost, reduce};
use super::tiles::{TILE, Tiles};
use crate::Result;
use crate::linalg::Matrix;
use crate::linalg::lanes::LANES;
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
            let (mut digests, mut blanks) = ([0; TILE], [f64::NAN; TILE]);
            tile_digests(tile, 0, &mut digests[..samples.len()]);
            for ((sample, mut digest), blank) in samples.zip(digests).zip(&mut blanks) {
                let row = design.rows.row(sample);
                design
                    .weight_column
                    .inspect(|each| digest = mix(digest ^ each.value(row).to_bits()));
                design.groups.inspect(|groups| digest = mix(digest ^ u64::from(groups[row])));
                own.digest = own.digest.wrapping_add(digest);
                *blank = if is_kept(sample) { 0.0 } else { f64::NAN };
            }
            own.widen(cx, tile, &blanks);
            Ok(())
        };
        reduce(cx, &unscaled, Cost::Linear, empty, visit, |a, b| Ok(a.merge(&b)))
    }

    /// Adding its entry of `blanks` turns a value into NaN, which no comparison picks.
    fn widen(&mut self, cx: &Context, tile: &Matrix, blanks: &[f64; TILE]) {
        dispatch!(cx.level(), _ => for (at, ends) in self.lows.iter_mut().zip(&mut self.highs).enumerate() {
            let (mut lows, mut highs) = ([*ends.0; LANES], [*ends.1; LANES]);
            for (block, blanks) in tile.blocks(at).iter().zip(blanks.as_chunks::<LANES>().0) {
                for lane in 0..LANES {
                    let value = block.0[lane] + blanks[lane];
                    lows[lane] = if value < lows[lane] { value } else { lows[lane] };
                    highs[lane] = if value > highs[lane] { value } else { highs[lane] };
                }
            }
            *ends.0 = lows.into_iter().fold(f64::MAX, f64::min);
            *ends.1 = highs.into_iter().fold(f64::MIN, f64::max);
        })
    }

    pub fn merge(mut self, other: &Self) -> Self {
        self.lows.iter_mut().zip(&other.lows).for_each(|(own, each)| *own = own.min(*each));
        self.highs.iter_mut().zip(&other.highs).for_each(|(own, each)| *own = own.max(*each));
        Self { digest: self.digest.wrapping_add(other.digest), ..self }
    }
}
