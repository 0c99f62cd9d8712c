//! fidcore's own method: set faults aside, then average over subsets of the features.

mod admission;
mod copies;
mod crowded;
mod dependence;
mod finish;
mod huber;
mod leverage;
mod moments;
mod noise;
mod profile;
mod screen;
mod signatures;
mod suspects;

use self::copies::merge_copies;
use self::crowded::{is_crowded, likely_features, narrowed};
use self::finish::finish;
use self::moments::Tally;
use self::noise::quantile;
use self::profile::Profile;
use self::screen::screen;
use self::suspects::Suspects;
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
const JUDGES: f64 = 10.0;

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
    let suspects = find_suspects(cx, &mut design)?;
    let shares = design.weights().map(|weights| capped(weights, variables)).transpose()?;
    let shares = shares.as_deref();
    let is_wide = variables > samples;
    let copy = (is_wide || samples * variables <= COPIED_VALUES)
        .then(|| design.copy(cx, &Vec::from_iter(0..variables)))
        .transpose()?;
    let tiles: &dyn Tiles = copy.as_ref().map_or(&design, |copy| copy);
    let narrow = copy.as_ref().filter(|_| is_wide).map(|copy| narrowed(cx, copy)).transpose()?;
    let mut fit = screen(cx, narrow.as_ref().map_or(tiles, |narrow| narrow), shares, &suspects)?;
    let mut tally = if is_wide {
        Tally::new(tiles)
    } else {
        std::mem::replace(&mut fit.tally, Tally::new(tiles))
    };
    let mut model = finish(cx, &design, &mut tally, &fit, subsets)?;

    // Outliers hide among crowded features, but not among the few that turn out to matter.
    let mut kept = fit.kept;
    for _ in 0..if is_crowded(tiles) { MOST_SECOND_LOOKS } else { 0 } {
        let Some(few) = likely_features(cx, tiles, &model)? else { break };
        let fit = screen(cx, &few, shares, &suspects)?;
        model = finish(cx, &design, &mut tally, &fit, subsets)?;
        if kept.iter().zip(&fit.kept).all(|(&before, &now)| now || !before) {
            break;
        }
        kept = fit.kept;
    }
    Ok(model)
}

/// Weights to find faults under, with a mean of 1. The heaviest rows are levelled, so that they are
/// enough to judge each other and no fault can outweigh its judges.
fn capped(weights: &[f64], variables: usize) -> Result<Vec<f64>> {
    let (mut capped, samples) = (buffer::copy(weights)?, weights.len() as f64);
    let levelled = (JUDGES * variables as f64 / samples).min(0.5);
    let cap = quantile(&mut capped, 1.0 - levelled);
    let mean = weights.iter().map(|weight| weight.min(cap)).sum::<f64>() / samples;
    capped.iter_mut().zip(weights).for_each(|(each, weight)| *each = weight.min(cap) / mean);
    Ok(capped)
}

/// Also centres the design on its medians, and scales it by spreads that no fault inflates much.
fn find_suspects(cx: &Context, design: &mut Design) -> Result<Suspects> {
    let (samples, variables) = (design.samples(), design.variables());
    // A long column's sort has tasks of its own, and too many buffers to hold for several.
    let shared = if samples > 1 << 16 { 0 } else { samples * variables };
    let profiles = cx.map(variables, shared, |variable| Profile::new(cx, design, variable))?;
    let suspects = Suspects::new(cx, design, &profiles)?;
    for (variable, (unit, profile)) in design.units.iter_mut().zip(profiles).enumerate() {
        // A feature's far values may be a real workload, so they widen its unit, up to a point.
        let most = profile.inner_spread * if variable + 1 < variables { 20.0 } else { 1.0 };
        let spread = if most > 0.0 { profile.spread.min(most) } else { profile.spread };
        (unit.origin, unit.scale) =
            (profile.median, if spread > 1e-280 { 1.0 / spread } else { 1.0 });
    }
    Ok(suspects)
}
