//! Compares one point with many at once: the base case of divide and conquer.

use fearless_simd::prelude::*;

use crate::Result;
use crate::order::load;
use crate::runtime::buffer;

const VECTORS: usize = 4;

/// Points laid out for vector comparisons, in strips of a few vectors. A strip holds its points'
/// ranks in each objective, followed by each point's layer plus 1. That is the lowest possible
/// layer of any point that it dominates, which we call the layer that it forces.
pub struct Tile<S: Simd> {
    simd: S,
    strips: Vec<u32>,
    objectives: usize,
}

impl<S: Simd> Tile<S> {
    const STRIP: usize = VECTORS * S::u32s::LEN;

    /// Points that have no entry in `layers` force no layer until their own layers are set.
    #[inline(always)]
    pub fn new(simd: S, ranks: &[&mut [u32]], layers: &[u32]) -> Result<Self> {
        let (objectives, width) = (ranks.len(), (ranks.len() + 1) * Self::STRIP);
        let mut strips = buffer::zeroed(ranks[0].len().div_ceil(Self::STRIP) * width)?;
        for field in 0..=objectives {
            let (values, added) = ranks.get(field).map_or((layers, 1), |ranks| (ranks, 0));
            for (strip, values) in strips.chunks_exact_mut(width).zip(values.chunks(Self::STRIP)) {
                let slots = strip[field * Self::STRIP..].iter_mut();
                slots.zip(values).for_each(|(slot, value)| *slot = value + added);
            }
        }
        Ok(Self { simd, strips, objectives })
    }

    #[inline(always)]
    pub fn set_layer(&mut self, point: usize, layer: u32) {
        let strip = point / Self::STRIP * (self.objectives + 1);
        self.strips[(strip + self.objectives) * Self::STRIP + point % Self::STRIP] = layer + 1;
    }

    /// Returns the highest layer that the first `count` points, rounded up to a whole strip, force
    /// on a point with these ranks. With `ANY`, it returns 1 as soon as any point forces a layer.
    #[inline(always)]
    pub fn forced_layer<const ANY: bool>(&self, count: usize, rank: impl Fn(usize) -> u32) -> u32 {
        let (simd, lanes) = (self.simd, S::u32s::LEN);
        let mut highest = S::u32s::splat(simd, 0);
        let width = (self.objectives + 1) * Self::STRIP;
        for strip in 0..count.div_ceil(Self::STRIP) {
            let (ranks, forced) =
                self.strips[strip * width..][..width].split_at(width - Self::STRIP);
            let mut dominates = [S::mask32s::splat(simd, true); VECTORS];
            #[expect(clippy::chunks_exact_to_as_chunks, reason = "the size depends on a type")]
            for (objective, ranks) in ranks.chunks_exact(Self::STRIP).enumerate() {
                let rank = S::u32s::splat(simd, rank(objective));
                for (vector, dominates) in dominates.iter_mut().enumerate() {
                    *dominates &= load(simd, ranks, vector * lanes).simd_le(rank);
                }
            }
            for (vector, dominates) in dominates.into_iter().enumerate() {
                highest =
                    dominates.select(highest.max(load(simd, forced, vector * lanes)), highest);
            }
            if ANY && highest.simd_gt(0).any_true() {
                return 1;
            }
        }
        if ANY { 0 } else { highest.reduce_max() }
    }
}
