//! Sums the weighted fits of all subsets, at a constant cost per subset.
//!
//! The simple algorithm solves each subset separately. This one departs from it in four ways:
//! - It walks the tree that includes or excludes each feature in turn. Including a triangle's first
//!   feature drops its row, and excluding it rotates that row into the rest. Half of the nodes have
//!   one feature left, a quarter have two, and so on, so the mean cost is constant.
//! - Back-substitution is linear, so it runs once on a subtree's weighted sums, not on each fit.
//! - Eight subtrees are walked at once, one in each lane of a vector.
//! - The last four levels are unrolled, so that they can stay in registers.
//!
//! The sums are each feature's weighted coefficient and weight, followed by the total weight.

use fearless_simd::{f64x8, mask64x8, prelude::*};
use fearless_simd_macros::simd;

use super::weights::Weigh;
use crate::Result;
use crate::linalg::lanes::splat;
use crate::regression::triangle::{Rotation, Triangle, packed_len};
use crate::runtime::{Context, buffer};

const UNROLLED: usize = 4;

pub const fn sums_len(features: usize) -> usize {
    2 * features + 1
}

/// Returns each lane's sums over the subsets that start with that lane's bits of `choices`.
#[simd]
pub fn walk<S: Simd, W: Weigh>(
    simd: S,
    cx: &Context,
    weigh: W,
    triangle: &Triangle,
    choices: &[u8],
) -> Result<Vec<f64x8<S>>> {
    let (zero, features) = (splat(simd, 0.0), triangle.features);
    let included = |feature: usize| mask64x8::from_bitmask(simd, choices[feature].into());
    let free = features - choices.len();
    let zeros = |len| buffer::collect(std::iter::repeat_n(zero, len));
    let (entries, path) = decide(simd, cx, weigh, triangle, choices)?;
    let rest = &entries[entries.len() - packed_len(free)..];
    let mut sums = zeros(sums_len(features))?;
    let mut spare = zeros((1..=free).map(spare_len).sum())?;
    descend(simd, weigh, free, rest, path, &mut sums[2 * choices.len()..], &mut spare);
    for feature in (0..choices.len()).rev() {
        let later = features - feature;
        let row = &entries[entries.len() - packed_len(later)..][..=later];
        let sums = &mut sums[2 * feature..];
        substitute(row, sums);
        sums[0] = included(feature).select(sums[0], zero);
        sums[1] = included(feature).select(sums[1], zero);
    }
    Ok(sums)
}

/// Whether all the weight that [`walk`] would find is negligible.
#[simd]
pub fn can_prune<S: Simd, W: Weigh>(
    simd: S,
    cx: &Context,
    weigh: W,
    triangle: &Triangle,
    choices: &[u8],
) -> Result<bool> {
    let free = triangle.features - choices.len();
    let (entries, path) = decide(simd, cx, weigh, triangle, choices)?;
    Ok(weigh.is_negligible(simd, path, &entries[entries.len() - packed_len(free)..], free))
}

/// Applies `choices`, and returns each lane's triangle and path.
#[inline(always)]
fn decide<S: Simd, W: Weigh>(
    simd: S,
    cx: &Context,
    weigh: W,
    triangle: &Triangle,
    choices: &[u8],
) -> Result<(Vec<f64x8<S>>, f64x8<S>)> {
    let (zero, features) = (splat(simd, 0.0), triangle.features);
    let mut entries = buffer::collect(triangle.entries.iter().map(|&entry| splat(simd, entry)))?;
    let (mut sample, mut path, mut rest) = (vec![zero; features], zero, &mut entries[..]);
    for (feature, &lanes) in choices.iter().enumerate() {
        cx.poll()?;
        let row;
        (row, rest) = rest.split_at_mut(features - feature + 1);
        let included = mask64x8::from_bitmask(simd, lanes.into());
        path += included.select(weigh.step(simd, row[0]), zero);
        if lanes != u8::MAX {
            let sample = &mut sample[feature..];
            sample.copy_from_slice(&row[1..]);
            // A lane that includes the feature gets weight 0, so the rotations leave it unchanged.
            rotate_in(simd, included.select(zero, row[0]), sample, rest);
        }
    }
    Ok((entries, path))
}

#[simd]
fn descend<S: Simd, W: Weigh>(
    simd: S,
    weigh: W,
    features: usize,
    triangle: &[f64x8<S>],
    path: f64x8<S>,
    sums: &mut [f64x8<S>],
    spare: &mut [f64x8<S>],
) {
    if features == UNROLLED {
        return unrolled::<S, W, UNROLLED>(simd, weigh, triangle, path, sums);
    }
    if features == 0 {
        return unrolled::<S, W, 0>(simd, weigh, triangle, path, sums);
    }
    if weigh.is_negligible(simd, path, triangle, features) {
        return sums.fill(splat(simd, 0.0));
    }
    let (own, spare) = spare.split_at_mut(spare_len(features));
    branch(
        simd,
        weigh,
        (features, triangle, path),
        sums,
        own,
        #[inline(always)]
        |triangle, path, sums| descend(simd, weigh, features - 1, triangle, path, sums, spare),
    );
}

/// Does [`descend`] for a subtree whose depth is a constant, so that its loops unroll.
#[inline(always)]
fn unrolled<S: Simd, W: Weigh, const FEATURES: usize>(
    simd: S,
    weigh: W,
    triangle: &[f64x8<S>],
    path: f64x8<S>,
    sums: &mut [f64x8<S>],
) {
    if FEATURES == 0 {
        sums[0] = weigh.weight(simd, path, triangle[0]);
        return;
    }
    branch(
        simd,
        weigh,
        (FEATURES, triangle, path),
        sums,
        &mut [splat(simd, 0.0); spare_len(UNROLLED)],
        // Rust does not accept `FEATURES - 1` as a generic argument.
        #[inline(always)]
        |triangle, path, sums| match FEATURES {
            4 => unrolled::<S, W, 3>(simd, weigh, triangle, path, sums),
            3 => unrolled::<S, W, 2>(simd, weigh, triangle, path, sums),
            2 => unrolled::<S, W, 1>(simd, weigh, triangle, path, sums),
            1 => unrolled::<S, W, 0>(simd, weigh, triangle, path, sums),
            _ => unreachable!("only four levels are unrolled"),
        },
    );
}

/// Scratch space for the excluded feature's row, the triangle without it, and that subtree's sums.
const fn spare_len(features: usize) -> usize {
    packed_len(features) + sums_len(features - 1)
}

#[inline(always)]
fn branch<S: Simd, W: Weigh>(
    simd: S,
    weigh: W,
    (features, triangle, path): (usize, &[f64x8<S>], f64x8<S>),
    sums: &mut [f64x8<S>],
    spare: &mut [f64x8<S>],
    mut child: impl FnMut(&[f64x8<S>], f64x8<S>, &mut [f64x8<S>]),
) {
    let (triangle, sums) = (&triangle[..packed_len(features)], &mut sums[..sums_len(features)]);
    let (copy, without) = spare[..spare_len(features)].split_at_mut(triangle.len());
    copy.copy_from_slice(triangle);
    let (sample, rotated) = copy[1..].split_at_mut(features);
    // Rotate first, so that the CPU overlaps these divisions with the work on the other subtree.
    rotate_in(simd, triangle[0], sample, rotated);

    let (row, rest) = triangle.split_at(features + 1);
    child(rest, path + weigh.step(simd, row[0]), &mut sums[2..]);
    substitute(row, sums);
    child(rotated, path, without);
    for (sum, without) in sums[2..].iter_mut().zip(without) {
        *sum += *without;
    }
}

/// Adds a weighted sample to a triangle.
#[inline(always)]
fn rotate_in<S: Simd>(
    simd: S,
    mut weight: f64x8<S>,
    sample: &mut [f64x8<S>],
    triangle: &mut [f64x8<S>],
) {
    let (features, mut start) = (sample.len() - 1, 0);
    for feature in 0..features {
        let rotation = Rotation::new(simd, triangle[start], weight, sample[feature]);
        (triangle[start], weight) = (rotation.pivot, rotation.weight);
        let row = &mut triangle[start + 1..][..features - feature];
        for (entry, value) in row.iter_mut().zip(&mut sample[feature + 1..]) {
            (*entry, *value) = rotation.apply(*entry, *value);
        }
        start += features - feature + 1;
    }
    triangle[start] += weight * sample[features] * sample[features];
}

/// Fills in the sums of an included feature, from its row and the sums of the later ones.
#[inline(always)]
fn substitute<S: Simd>(row: &[f64x8<S>], sums: &mut [f64x8<S>]) {
    let features = row.len() - 1;
    let total = sums[2 * features];
    let mut coefficient = row[features] * total;
    for later in 1..features {
        coefficient -= row[later] * sums[2 * later];
    }
    (sums[0], sums[1]) = (coefficient, total);
}
