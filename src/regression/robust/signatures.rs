//! Tells faults from unusual workloads, by the features alone.
//!
//! A fault strikes rows at random, so those rows look ordinary in every other column. A workload
//! that is unlike the others differs in many columns at once.

use super::profile::Profile;
use crate::Result;
use crate::regression::design::Design;
use crate::runtime::buffer;

/// How far rows must differ in another column: in standard errors, by χ² on three degrees
/// of freedom, and in standard deviations.
const SIGNIFICANT: f64 = 4.5;
const SIGNIFICANT_CHI_SQUARE: f64 = 27.0;
pub const SUBSTANTIAL: f64 = 0.25;
/// A glitch is this many standard deviations out, and this many times further than in the other
/// features. Real workloads reach about 20 on the public counter sets.
const VERY_FAR: f64 = 21.0;
const ALONE: f64 = 3.0;
/// In standard deviations of the values that are beyond no gap.
const REMOTE: f64 = 50.0;
const SEVERAL: usize = 3;

/// Whether the rows are no random draw in some feature but `own`, by more than `least` standard
/// deviations or the like: their mean is unusual, or they crowd into some quarters of its values.
pub fn differ_elsewhere(
    design: &Design,
    features: &[Profile],
    rows: &[u32],
    own: usize,
    least: f64,
) -> bool {
    let count = rows.len() as f64;
    let differ = |(feature, profile): (usize, &Profile)| {
        let (mut sum, mut below) = (0.0, [0.0; 3]);
        for &row in rows {
            let value = design.value(feature, row as usize);
            sum += value.clamp(profile.fences.0, profile.fences.1) - profile.mean;
            below
                .iter_mut()
                .zip(profile.quartiles)
                .for_each(|(n, (at, _))| *n += f64::from(value <= at));
        }
        let [a, b, c] = below.map(|below| below / count);
        let [x, y, z] = profile.quartiles.map(|(_, share)| share);
        let quarters = [(a, x), (b - a, y - x), (c - b, z - y), (1.0 - c, 1.0 - z)];
        let misfit = |(found, expected): (f64, f64)| (found - expected).powi(2) / expected.max(0.1);
        let chi_square = quarters.map(misfit).iter().sum::<f64>();
        (sum / count).abs() > least.max(SIGNIFICANT / count.sqrt()) * profile.spread
            || chi_square > (least * least).max(SIGNIFICANT_CHI_SQUARE / count)
    };
    features.iter().enumerate().filter(|&(at, each)| at != own && each.spread > 0.0).any(differ)
}

/// Rows that no workload would give. They go first, or they would blur the bands that they share
/// with a workload's extremes.
pub fn glitches(design: &Design, features: &[Profile], far_targets: &[bool]) -> Result<Vec<u32>> {
    let offset = |at: usize, row: u32| (design.value(at, row as usize) - features[at].median).abs();
    let (mut alone, mut everywhere, mut struck) = (Vec::new(), Vec::new(), 0);
    for (own, profile) in features.iter().enumerate() {
        let before = alone.len();
        let bands = profile.bands.iter().filter(|band| band.beyond_gap && !band.is_setting);
        for &row in bands.flat_map(|band| &band.rows) {
            let others = || features.iter().enumerate().filter(|&(at, _)| at != own);
            // Very far out in one or two features only. That counts if it happens in several.
            let far = offset(own, row) / profile.spread;
            let mut rivals =
                others().filter(|(at, each)| ALONE * offset(*at, row) > far * each.spread);
            if far > VERY_FAR && rivals.nth(1).is_none() {
                buffer::push(&mut alone, row)?;
            }
            // Further still in most features, with no sign of it in the target.
            let is_remote = |(at, each): &(usize, &Profile)| {
                offset(*at, row) > REMOTE * each.inner_spread && each.inner_spread > 0.0
            };
            let needed = (features.len() / 2).max(SEVERAL) - 1;
            if !far_targets[row as usize]
                && is_remote(&(own, profile))
                && others().filter(is_remote).count() >= needed
            {
                buffer::push(&mut everywhere, row)?;
            }
        }
        struck += usize::from(alone.len() > before);
    }
    buffer::extend(
        &mut everywhere,
        alone.into_iter().take(if struck >= SEVERAL { usize::MAX } else { 0 }),
    )?;
    everywhere.sort_unstable();
    everywhere.dedup();
    Ok(everywhere)
}
