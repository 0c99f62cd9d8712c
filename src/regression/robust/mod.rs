//! The default fit. It rejects a row, shrinks a slope or allows a negative slope only if that helps
//! to predict held-out workloads.
//!
//! - `cell_outliers` and `flagged` flag the rows that have an unusual feature value.
//! - `screen` fits the other rows by Huber regression, and tests the flagged ones against that fit.
//! - `final_fit` cross-validates the shrinkage, and averages over subsets of the features.

mod cell_outliers;
mod duplicates;
mod final_fit;
mod flagged;
mod folds;
mod high_dimensional;
mod huber;
mod kmeans;
mod leverage;
mod moments;
mod noise;
mod outlier_test;
mod screen;
mod shrinkage;
mod training;
mod workload_weights;

use self::cell_outliers::CellOutliers;
use self::duplicates::merge_duplicates;
use self::final_fit::final_fit;
use self::flagged::Flagged;
use self::folds::Folds;
use self::high_dimensional::{fit_high_dimensional, is_high_dimensional, narrowed};
use self::huber::huber_weights;
use self::noise::{at_rank, standardize};
use self::screen::screen;
use super::design::Design;
use super::tiles::Tiles;
use super::{Fit, Subsets};
use crate::linalg::Matrix;
use crate::order::Column;
use crate::runtime::{Context, buffer};
use crate::{Error, Result};

/// A table of up to this many values is copied, so that the many passes over it stay in cache.
const COPIED_VALUES: usize = 1 << 21;
/// This many rows per variable are enough to reveal an outlier among them.
const ROWS_PER_VARIABLE: usize = 10;
/// The most features to cross-validate. Each may need a test, whose cost is cubic in their count.
const MOST_TESTED: usize = 256;

pub fn fit_robust(cx: &Context, design: Design, subsets: Subsets) -> Result<Fit> {
    let Some((merged, duplicates)) = merge_duplicates(cx, &design)? else {
        return fit_distinct(cx, design, subsets);
    };
    let mut model = fit_distinct(cx, merged, subsets)?;
    for (row, original) in duplicates {
        model.inliers[row] = model.inliers[original];
    }
    Ok(model)
}

/// Returns only the `inliers` of [`fit_robust`].
pub fn robust_inliers(cx: &Context, design: Design, subsets: Subsets) -> Result<Vec<bool>> {
    // The average over subsets affects the inliers only in a high-dimensional table.
    let subsets = if is_high_dimensional(&design) {
        subsets
    } else {
        Subsets::Sampled { count: 1, seed: 0, may_stop: false }
    };
    Ok(fit_robust(cx, design, subsets)?.inliers)
}

fn fit_distinct(cx: &Context, mut design: Design, subsets: Subsets) -> Result<Fit> {
    let (samples, variables) = (design.samples(), design.variables());
    if samples < 2 {
        let has_gaps = |column: &&Column| (0..column.len()).any(|row| column.is_missing(row));
        let column = design.columns.iter().find(has_gaps).map_or(0, |column| column.id);
        return Err(Error::TooFewRows { column, rows: samples });
    }
    let least = standardize(cx, &mut design)?;
    let case_weights = case_weights(cx, &design)?;
    let is_wide = variables > samples;
    let mut copy = (is_wide || samples * variables <= COPIED_VALUES)
        .then(|| Matrix::zeros(variables, samples))
        .transpose()?;
    copy.iter_mut().for_each(|copy| design.load(cx, 0, copy));
    let tiles: &dyn Tiles = copy.as_ref().map_or(&design, |copy| copy);
    let screened = || {
        let mut cells = CellOutliers::new(cx, tiles, &least)?;
        let pseudo_workloads = std::mem::take(&mut cells.pseudo_workloads);
        let (folds, flagged) = cx.join(
            samples * variables,
            || Folds::new(cx, &design, tiles, pseudo_workloads),
            || Flagged::new(cx, tiles, cells),
        )?;
        Result::Ok((screen(cx, tiles, &case_weights, &flagged, &folds)?, folds))
    };
    let is_testable = design.features() <= MOST_TESTED;
    if is_testable && !is_high_dimensional(tiles) {
        let ((weights, sums), folds) = screened()?;
        // These Gram matrices use the capped weights, but the final fit needs the caller's own.
        let sums = sums.filter(|_| design.weights.is_none());
        return final_fit(cx, &design, tiles, weights, Some((&folds, sums)), subsets);
    }
    let weights = match &copy {
        Some(copy) if is_wide => huber_weights(cx, &narrowed(cx, copy)?, &case_weights, None)?,
        // Too few rows would be left once the flagged ones and a fold are taken out.
        _ if samples < 2 * variables || !is_testable => {
            huber_weights(cx, tiles, &case_weights, None)?
        }
        _ => screened()?.0.0,
    };
    if !is_high_dimensional(tiles) {
        return final_fit(cx, &design, tiles, weights, None, subsets);
    }
    fit_high_dimensional(cx, &design, tiles, &case_weights, weights, subsets)
}

/// Returns the case weights: the caller's weights, capped and then scaled to a mean of 1. The cap
/// keeps a heavy outlier from outweighing the rows that could reveal it.
fn case_weights(cx: &Context, design: &Design) -> Result<Vec<f64>> {
    let samples = design.samples();
    let Some(weights) = &design.weights else {
        return buffer::collect(std::iter::repeat_n(1.0, samples));
    };
    let capped = (ROWS_PER_VARIABLE * design.variables()).min(samples / 2);
    let cap = at_rank(cx, weights, samples - 1 - capped, |weight| weight)?;
    let mean = weights.iter().map(|weight| weight.min(cap)).sum::<f64>() / samples as f64;
    buffer::collect(weights.iter().map(|weight| weight.min(cap) / mean))
}
