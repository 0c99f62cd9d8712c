//! fidcore's own method. A row is set aside, a slope is shrunk or a sign is allowed only if that
//! helps to predict workloads that the fit has not seen.

mod charges;
mod clusters;
mod copies;
mod court;
mod crowded;
mod finish;
mod folds;
mod huber;
mod judge;
mod leverage;
mod moments;
mod noise;
mod screen;
mod survey;
mod training;
mod trust;

use self::charges::Charges;
use self::copies::merge_copies;
use self::crowded::{finish_crowded, is_crowded, narrowed};
use self::finish::finish;
use self::folds::Folds;
use self::huber::huber_weights;
use self::noise::{at_rank, standardize};
use self::screen::screen;
use self::survey::Survey;
use super::design::Design;
use super::tiles::Tiles;
use super::{Fit, Subsets};
use crate::linalg::Matrix;
use crate::order::Column;
use crate::runtime::{Context, buffer};
use crate::{Error, Result};

/// Up to this many values, the many passes read a copy that stays in cache.
const COPIED_VALUES: usize = 1 << 21;
/// Rows for each variable that are enough to show up a fault among them.
const JUDGES: usize = 10;
/// Each feature may need a trial, and each trial takes the cube of the features.
const MOST_JUDGED: usize = 256;

pub fn fit_robust(cx: &Context, design: Design, subsets: Subsets) -> Result<Fit> {
    let Some((merged, copies)) = merge_copies(cx, &design)? else {
        return fit_distinct(cx, design, subsets);
    };
    let mut model = fit_distinct(cx, merged, subsets)?;
    copies.into_iter().for_each(|(copy, original)| model.inliers[copy] = model.inliers[original]);
    Ok(model)
}

/// The `inliers` of [`fit_robust`].
pub fn robust_inliers(cx: &Context, design: Design, subsets: Subsets) -> Result<Vec<bool>> {
    // Only among crowded features does the average have a say in them.
    let subsets = if is_crowded(&design) {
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
    let shares = shares(cx, &design)?;
    let is_wide = variables > samples;
    let mut copy = (is_wide || samples * variables <= COPIED_VALUES)
        .then(|| Matrix::zeros(variables, samples))
        .transpose()?;
    copy.iter_mut().for_each(|copy| design.load(cx, 0, copy));
    let tiles: &dyn Tiles = copy.as_ref().map_or(&design, |copy| copy);
    let screened = || {
        let mut survey = Survey::new(cx, tiles, &least)?;
        let folds = Folds::new(cx, &design, tiles, std::mem::take(&mut survey.stand_ins))?;
        let charges = Charges::new(cx, tiles, survey)?;
        Result::Ok((screen(cx, tiles, &shares, &charges, &folds)?, folds))
    };
    let is_judged = design.features() <= MOST_JUDGED;
    if is_judged && !is_crowded(tiles) {
        let ((weights, sums), folds) = screened()?;
        // Shares are not the weights that the caller gave.
        let sums = sums.filter(|_| design.weights().is_none());
        return finish(cx, &design, tiles, weights, Some((&folds, sums)), subsets);
    }
    let weights = match &copy {
        Some(copy) if is_wide => huber_weights(cx, &narrowed(cx, copy)?, &shares, None)?,
        // Without its suspects and a fold, too few rows would be left to judge by.
        _ if samples < 2 * variables || !is_judged => huber_weights(cx, tiles, &shares, None)?,
        _ => screened()?.0.0,
    };
    if !is_crowded(tiles) {
        return finish(cx, &design, tiles, weights, None, subsets);
    }
    finish_crowded(cx, &design, tiles, &shares, weights, subsets)
}

/// Weights to find faults under, with a mean of 1. The heaviest rows are levelled, so that they are
/// enough to judge each other and no fault can outweigh its judges.
fn shares(cx: &Context, design: &Design) -> Result<Vec<f64>> {
    let samples = design.samples();
    let Some(weights) = design.weights() else {
        return buffer::collect(std::iter::repeat_n(1.0, samples));
    };
    let levelled = (JUDGES * design.variables()).min(samples / 2);
    let cap = at_rank(cx, weights, samples - 1 - levelled, |weight| weight)?;
    let mean = weights.iter().map(|weight| weight.min(cap)).sum::<f64>() / samples as f64;
    buffer::collect(weights.iter().map(|weight| weight.min(cap) / mean))
}
