//! Folds samples into the triangular factor of a QR decomposition.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::Matrix;
use super::lanes::{Block, dot, splat, total};

/// Less than this of a variable is left only after rounding, or past the rank of few samples.
const NEGLIGIBLE_SQUARE: f64 = 1e-290;
/// Variables that share one reading of a reflector.
const GROUP: usize = 4;

/// Makes upper triangular `root` the factor of its own rows and the tile's samples together, by
/// one Householder reflection for each variable. The tile is used up.
#[simd]
pub fn absorb<S: Simd>(simd: S, root: &mut Matrix, tile: &mut Matrix) {
    let len = tile.blocks(0).len();
    for variable in 0..root.rows() {
        let (done, rest) = tile.split_mut(variable + 1);
        let reflector = &done[variable * len..];
        let square = dot(simd, reflector, reflector);
        if square < NEGLIGIBLE_SQUARE {
            continue;
        }
        let (diagonal, row) = root[variable][variable..].split_first_mut().expect("square");
        let norm = (*diagonal * *diagonal + square).sqrt().copysign(*diagonal);
        let head = *diagonal + norm;
        *diagonal = -norm;
        let reflection = Reflection { reflector, head, scale: 1.0 / (head * norm) };
        let (groups, singles) = row.as_chunks_mut::<GROUP>();
        let (grouped, rest) = rest.split_at_mut(groups.len() * GROUP * len);
        for (heads, variables) in groups.iter_mut().zip(grouped.chunks_mut(GROUP * len)) {
            reflection.apply(simd, heads, variables);
        }
        for (head, variable) in singles.iter_mut().zip(rest.chunks_mut(len)) {
            reflection.apply(simd, std::array::from_mut(head), variable);
        }
    }
}

/// `I - scale · v vᵀ`, where `v` is `head` and then `reflector`.
struct Reflection<'a> {
    reflector: &'a [Block],
    head: f64,
    scale: f64,
}

impl Reflection<'_> {
    #[inline(always)]
    fn apply<S: Simd, const N: usize>(&self, simd: S, heads: &mut [f64; N], rest: &mut [Block]) {
        let len = self.reflector.len();
        let mut chunks = rest.chunks_exact_mut(len);
        let mut variables: [&mut [Block]; N] =
            std::array::from_fn(|_| &mut chunks.next().expect("a row for each head")[..len]);
        let mut sums = [splat(simd, 0.0); N];
        for (block, reflector) in self.reflector.iter().enumerate() {
            for (sum, variable) in sums.iter_mut().zip(&variables) {
                *sum += reflector.get(simd) * variable[block].get(simd);
            }
        }
        for (sum, head) in sums.iter_mut().zip(heads) {
            let step = (total(*sum) + self.head * *head) * self.scale;
            *head -= step * self.head;
            *sum = splat(simd, step);
        }
        for (block, reflector) in self.reflector.iter().enumerate() {
            let reflector = reflector.get(simd);
            for (&step, variable) in sums.iter().zip(&mut variables) {
                let reflected = variable[block].get(simd) - reflector * step;
                variable[block].set(reflected);
            }
        }
    }
}
