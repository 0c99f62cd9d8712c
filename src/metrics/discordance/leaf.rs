//! Compares all pairs of a few rows.
//!
//! A vector of rows is compared with the same vector shifted back by one row, by two rows, and so
//! on. Each lane then meets only earlier rows, so no mask and no broadcast is needed.

use fearless_simd::prelude::*;

use super::point::{Point, Weight};

pub const MAX_LEAF: usize = 256;
/// The rows that a vector may reach before the first. They are lower than any in both coordinates.
const MARGIN: usize = 16;

pub struct Leaf<W: Weight> {
    x: [W::Lane; MARGIN + MAX_LEAF],
    y: [W::Lane; MARGIN + MAX_LEAF],
    weights: [W::Lane; MARGIN + MAX_LEAF],
    sums: [W::Lane; MAX_LEAF],
}

impl<W: Weight> Leaf<W> {
    #[inline(always)]
    pub fn new() -> Self {
        let lowest = [W::Lane::from(-1); MARGIN + MAX_LEAF];
        Self { x: lowest, y: lowest, weights: lowest, sums: [W::Lane::from(0); MAX_LEAF] }
    }

    /// Returns the weight of the earlier points that each is discordant with. `keys` gives two
    /// numbers under 2¹⁵, and must tie two points in both or in neither.
    #[inline(always)]
    pub fn discordant<S: Simd>(
        &mut self,
        simd: S,
        points: &[Point<W>],
        keys: impl Fn(&Point<W>) -> [u32; 2],
    ) -> &[W::Lane] {
        let Self { x, y, weights, sums } = self;
        let slots = x[MARGIN..].iter_mut().zip(&mut y[MARGIN..]).zip(&mut weights[MARGIN..]);
        for (((x, y), weight), point) in slots.zip(points) {
            let keys = keys(point);
            (*x, *y) = ((keys[0] as i16).into(), (keys[1] as i16).into());
            *weight = point.weight.lane();
        }
        let (lanes, zeros) = (W::Lanes::<S>::LEN, W::Lanes::splat(simd, 0.into()));
        let load = |all: &[W::Lane], at: usize| W::Lanes::from_slice(simd, &all[at..at + lanes]);
        // Two vectors of rows share each load of earlier rows.
        for start in (MARGIN..MARGIN + points.len().min(MAX_LEAF)).step_by(2 * lanes) {
            let own = [
                [load(x, start), load(y, start)],
                [load(x, start + lanes), load(y, start + lanes)],
            ];
            let mut totals = [zeros; 2];
            for first in (MARGIN - lanes..start).step_by(lanes) {
                add_shifts::<S, W>(simd, [x, y, weights], first, &own, &mut totals);
            }
            add_shifts::<S, W>(simd, [x, y, weights], start, &own[1..], &mut totals[1..]);
            totals[0].store_slice(&mut sums[start - MARGIN..][..lanes]);
            totals[1].store_slice(&mut sums[start - MARGIN + lanes..][..lanes]);
        }
        &sums[..points.len()]
    }
}

/// Compares `own` with each vector of rows that starts in the vector at `first`.
#[inline(always)]
fn add_shifts<S: Simd, W: Weight>(
    simd: S,
    [x, y, weights]: [&[W::Lane; MARGIN + MAX_LEAF]; 3],
    first: usize,
    own: &[[W::Lanes<S>; 2]],
    totals: &mut [W::Lanes<S>],
) {
    let (lanes, zeros) = (W::Lanes::<S>::LEN, W::Lanes::splat(simd, 0.into()));
    let rows = first..first + 2 * lanes;
    let (x, y, weights) = (&x[rows.clone()], &y[rows.clone()], &weights[rows]);
    for shift in 0..lanes {
        let x = W::Lanes::from_slice(simd, &x[shift..][..lanes]);
        let y = W::Lanes::from_slice(simd, &y[shift..][..lanes]);
        let weights = W::load(simd, &weights[shift..][..lanes]);
        for at in 0..totals.len() {
            totals[at] += (x.simd_lt(own[at][0]) ^ y.simd_lt(own[at][1])).select(weights, zeros);
        }
    }
}
