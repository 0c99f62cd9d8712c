//! fidcore's own method: set faults aside, then average over subsets of the features.

mod admission;
mod crowded;
mod dependence;
mod finish;
mod huber;
mod moments;
mod noise;
mod profile;
mod screen;
mod signatures;
mod suspects;

use self::crowded::{is_crowded, likely_features, narrowed};
use self::finish::finish;
use self::profile::Profile;
use self::screen::screen;
use self::suspects::Suspects;
use super::design::{Design, Tiles};
use super::{Fit, Subsets};
use crate::order::Column;
use crate::runtime::Context;
use crate::{Error, Result};

/// Up to this many values, the many passes read a copy that stays in cache.
const COPIED_VALUES: usize = 1 << 21;
const MOST_SECOND_LOOKS: usize = 3;

pub fn fit_robust(cx: &Context, mut design: Design, subsets: Subsets) -> Result<Fit> {
    let (samples, variables) = (design.samples(), design.variables());
    if samples < 2 {
        let has_gaps = |column: &&Column| (0..column.len()).any(|row| column.is_missing(row));
        let column = design.columns.iter().find(has_gaps).map_or(0, |column| column.id);
        return Err(Error::TooFewRows { column, rows: samples });
    }
    let suspects = find_suspects(cx, &mut design)?;
    let is_wide = variables > samples;
    let copy = (is_wide || samples * variables <= COPIED_VALUES)
        .then(|| design.copy(cx, &Vec::from_iter(0..variables)))
        .transpose()?;
    let tiles: &dyn Tiles = copy.as_ref().map_or(&design, |copy| copy);
    let narrow = copy.as_ref().filter(|_| is_wide).map(|copy| narrowed(cx, copy)).transpose()?;
    let fit = screen(cx, narrow.as_ref().map_or(tiles, |narrow| narrow), &suspects)?;
    let mut model = finish(cx, &design, tiles, &fit, subsets)?;

    // Outliers hide among crowded features, but not among the few that turn out to matter.
    let mut kept = fit.kept;
    for _ in 0..if is_crowded(tiles) { MOST_SECOND_LOOKS } else { 0 } {
        let Some(few) = likely_features(cx, tiles, &model)? else { break };
        let fit = screen(cx, &few, &suspects)?;
        model = finish(cx, &design, tiles, &fit, subsets)?;
        if kept.iter().zip(&fit.kept).all(|(&before, &now)| now || !before) {
            break;
        }
        kept = fit.kept;
    }
    Ok(model)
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
