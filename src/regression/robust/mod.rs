//! fidcore's own method: set faults aside, then average over subsets of the features.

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
mod suspects;
mod trust;

use self::copies::merge_copies;
use self::crowded::{is_crowded, likely_features, narrowed};
use self::finish::finish;
use self::folds::Folds;
use self::huber::{huber_weights, target_of};
use self::suspects::Survey;
use self::noise::{at_rank, standardize};
use self::screen::screen;
use super::design::Design;
use super::tiles::Tiles;
use super::{Fit, Subsets};
use crate::order::Column;
use crate::runtime::{Context, buffer};
use crate::{Error, Result};

/// Up to this many values, the many passes read a copy that stays in cache.
const COPIED_VALUES: usize = 1 << 21;
const MOST_SECOND_LOOKS: usize = 3;
/// Rows for each variable that are enough to show up a fault among them.
const JUDGES: usize = 10;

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
    let copy = (is_wide || samples * variables <= COPIED_VALUES)
        .then(|| design.copy(cx, &Vec::from_iter(0..variables)))
        .transpose()?;
    let tiles: &dyn Tiles = copy.as_ref().map_or(&design, |copy| copy);
    let screened = |tiles: &dyn Tiles, least: &[f64]| {
        let mut survey = Survey::new(cx, tiles, least)?;
        let target = target_of(cx, tiles)?;
        let known = design.groups.map(|groups| cx.build(samples, |rows, out| rows.zip(out).for_each(|(at, out)| *out = groups[design.rows.row(at)])));
        let folds = match known.map(|groups| Folds::new(groups?, &target)).transpose()? {
            Some(folds) if folds.count >= knob("fewest", 4.0) as usize => folds,
            _ => Folds::new(std::mem::take(&mut survey.stand_ins), &target)?,
        };
        Result::Ok((screen(cx, tiles, &shares, &survey, &folds)?, folds))
    };
    if !is_crowded(tiles) {
        let (weights, folds) = screened(tiles, &least)?;
        return finish(cx, &design, tiles, weights, Some(&folds), subsets);
    }
    let narrow = copy.as_ref().filter(|_| is_wide).map(|copy| narrowed(cx, copy)).transpose()?;
    let mut weights = match &narrow {
        Some(narrow) => huber_weights(cx, narrow, &shares, None)?,
        None if (samples as f64) < knob("susp", 2.0) * variables as f64 => huber_weights(cx, tiles, &shares, None)?,
        None => screened(tiles, &least)?.0,
    };
    let mut model = finish(cx, &design, tiles, buffer::copy(&weights)?, None, subsets)?;

    // Outliers hide among crowded features, but not among the few that turn out to matter.
    for _ in 0..MOST_SECOND_LOOKS {
        let Some(few) = likely_features(cx, tiles, &model)? else { break };
        let eligible = buffer::collect(shares.iter().zip(&weights).map(|(&share, &weight)| if weight > 0.0 || knob("again", 0.0) > 0.0 { share } else { 0.0 }))?;
        let again = huber_weights(cx, &few, &eligible, None)?;
        let is_settled = weights.iter().zip(&again).all(|(&before, &now)| now > 0.0 || before == 0.0);
        weights = again;
        model = finish(cx, &design, tiles, buffer::copy(&weights)?, None, subsets)?;
        if is_settled {
            break;
        }
    }
    Ok(model)
}

/// Weights to find faults under, with a mean of 1. The heaviest rows are levelled, so that they are
/// enough to judge each other and no fault can outweigh its judges.
fn shares(cx: &Context, design: &Design) -> Result<Vec<f64>> {
    let samples = design.samples();
    let Some(weights) = design.weights() else { return buffer::collect(std::iter::repeat_n(1.0, samples)) };
    let levelled = (JUDGES * design.variables()).min(samples / 2);
    let cap = at_rank(cx, weights, samples - 1 - levelled, |weight| weight)?;
    let mean = weights.iter().map(|weight| weight.min(cap)).sum::<f64>() / samples as f64;
    buffer::collect(weights.iter().map(|weight| weight.min(cap) / mean))
}

pub fn knob(name: &str, default: f64) -> f64 {
    static ON: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| std::env::var("KNOBS").is_ok());
    if !*ON { return default; }
    std::env::var(format!("K_{name}")).map_or(default, |text| text.parse().unwrap())
}
