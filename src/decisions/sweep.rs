//! Computes the weighted metrics for many weight functions.
//!
//! The simple algorithm scores the estimate once for each function. All of them put the rows in the
//! same order, so we rank and count pairs once, and repeat only the weighted sums.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use crate::Result;
use crate::linalg::lanes::{LANES, LaneBlock, exp, ln, splat, total};
use crate::metrics::{Caveat, EarlierPairs, PairSums, RankSums, Ranked, Ties, WeightedRankSums};
use crate::pareto::Falloff;
use crate::runtime::sum::BLOCK;
use crate::runtime::{Context, buffer};

/// The number of fields in [`PairSums`] and [`WeightedRankSums`] together.
const TERMS: usize = 8;
/// The weighted sum of each term, followed by `Σw²`.
type FalloffSums = [f64; TERMS + 1];
type Series = [LaneBlock; BLOCK / LANES];

/// The weighted metrics under one falloff.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SweepFigures {
    pub wfm_rho: f64,
    pub wfm_tau: f64,
    pub wfm_rho_chance: f64,
    pub effective_n: f64,
}

pub struct Sweep {
    pub figures: Vec<SweepFigures>,
    pub rows: usize,
    pub caveat: Option<Caveat>,
}

/// `by_row` has the distance of each row of the table. Adjacent falloffs with equal `k` run faster.
pub fn sweep(
    cx: &Context,
    ranked: Ranked,
    ties: Ties,
    falloffs: &[Falloff],
    by_row: &[f64],
) -> Result<Sweep> {
    let Ranked { sample, actual, estimated, .. } = ranked;
    let earlier = EarlierPairs::new(cx, actual, estimated)?;
    let ranks = RankSums::new(cx, actual, estimated)?;
    let distance = |index| by_row[sample.rows.row(index)];
    // The nearest row gets a weight of 1, so that squares of weights do not underflow.
    let nearest = if actual.rows() == 0 { 0.0 } else { distance(0) };
    let tops = buffer::collect(falloffs.iter().map(|each| each.divisor(nearest.powf(each.k))))?;
    let summarise = |rows: Range<usize>| -> Result<Vec<FalloffSums>> {
        let mut sums = buffer::zeroed(falloffs.len())?;
        let (mut terms, mut powers) = ([Series::default(); TERMS], Series::default());
        dispatch!(cx.level(), simd => for start in rows.clone().step_by(BLOCK) {
            let rows = start..rows.end.min(start + BLOCK);
            write_terms(&ranked, &earlier, rows.clone(), &mut terms);
            let mut distances = [nearest; BLOCK];
            distances.iter_mut().zip(rows).for_each(|(slot, row)| *slot = distance(row));
            let distances: Series = bytemuck::cast(distances);
            let mut k = f64::NAN;
            for ((&falloff, &top), sums) in falloffs.iter().zip(&tops).zip(&mut sums) {
                if std::mem::replace(&mut k, falloff.k) != falloff.k {
                    raise(simd, &distances, k, &mut powers);
                }
                add_block(simd, &terms, &powers, (falloff, top), sums);
            }
        });
        Ok(sums)
    };
    let sums = cx.reduce(0..actual.rows(), &summarise, &|first, second| {
        let mut sums = first?;
        let pairs = sums.as_flattened_mut().iter_mut().zip(second?.into_flattened());
        pairs.for_each(|(sum, more)| *sum += more);
        Ok(sums)
    })??;
    let figures = buffer::collect(sums.into_iter().map(|[a, b, c, d, w, uu, uv, vv, ww]| {
        let weighted = WeightedRankSums { w, uu, uv, vv };
        SweepFigures {
            wfm_rho: weighted.rho(&ranks, ties),
            wfm_tau: PairSums::from([a, b, c, d]).tau(ties),
            wfm_rho_chance: weighted.chance(&ranks),
            effective_n: w * w / ww,
        }
    }))?;
    let caveat = Caveat::of(actual, estimated, bytemuck::cast_slice(&figures));
    Ok(Sweep { figures, rows: actual.rows(), caveat })
}

/// Terms past the end of `rows` are 0.
#[inline(always)]
fn write_terms(
    ranked: &Ranked,
    earlier: &EarlierPairs,
    rows: Range<usize>,
    terms: &mut [Series; TERMS],
) {
    let [a, b, c, d, w, uu, uv, vv] = terms.each_mut().map(|series| {
        let (used, unused) = bytemuck::cast_slice_mut(series).split_at_mut(rows.len());
        unused.fill(0.0);
        used
    });
    earlier.write(rows.clone(), &mut [a, b, c, d]);
    WeightedRankSums::write(
        ranked.actual.centred_beside(ranked.estimated, rows),
        &mut [w, uu, uv, vv],
    );
}

/// Computes `distance^k` to 13 digits, since `powf` would take most of the sweep's time.
#[simd]
fn raise<S: Simd>(simd: S, distances: &Series, k: f64, powers: &mut Series) {
    if k == 1.0 {
        return *powers = *distances;
    }
    for (power, distance) in powers.iter_mut().zip(distances) {
        let distance = distance.get(simd);
        let exponent = ln(simd, distance.max(f64::MIN_POSITIVE)) * k;
        let raised = exp(simd, exponent.max(-700.0).min(700.0));
        power.set(
            (distance.simd_gt(0.0) & exponent.simd_gt(-700.0)).select(raised, splat(simd, 0.0)),
        );
    }
}

#[simd]
fn add_block<S: Simd>(
    simd: S,
    terms: &[Series; TERMS],
    powers: &Series,
    (falloff, top): (Falloff, f64),
    sums: &mut FalloffSums,
) {
    let mut totals = [splat(simd, 0.0); TERMS + 1];
    for (vector, powers) in powers.iter().enumerate() {
        let weights = LaneBlock(powers.0.map(|power| top / falloff.divisor(power))).get(simd);
        for (total, terms) in totals.iter_mut().zip(terms) {
            *total += weights * terms[vector].get(simd);
        }
        // The fifth series is 1 for real rows and 0 for padding.
        totals[TERMS] += weights * weights * terms[4][vector].get(simd);
    }
    for (sum, vector) in sums.iter_mut().zip(totals) {
        *sum += total(vector);
    }
}
