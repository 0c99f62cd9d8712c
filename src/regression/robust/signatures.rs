//! Tells faults from unusual workloads, by the features alone.
//!
//! A fault strikes rows at random, so those rows look ordinary in every other column. A workload
//! that is unlike the others differs in many columns at once.

use super::profile::Profile;
use crate::Result;
use crate::regression::design::Design;
use crate::runtime::{Context, buffer};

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
pub const REMOTE: f64 = 50.0;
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
pub fn glitches(
    cx: &Context,
    design: &Design,
    features: &[Profile],
    far_targets: &[bool],
) -> Result<Vec<u32>> {
    let cells = Cells { design, features };
    let mut seen: Vec<bool> = buffer::zeroed(far_targets.len())?;
    // For each feature, the rows that are out in it alone: very far, or only beyond a gap.
    let (mut very_far, mut beyond_gap, mut everywhere) = (Vec::new(), Vec::new(), Vec::new());
    for (own, profile) in features.iter().enumerate() {
        cx.poll()?;
        let (mut far, mut beyond) = (Vec::new(), Vec::new());
        for band in profile.bands.iter().filter(|band| band.beyond_gap && !band.is_setting) {
            for &row in &band.rows {
                let (distance, rivals) = cells.rivals(own, row);
                if distance > VERY_FAR && rivals < 2 {
                    buffer::push(&mut far, row)?;
                } else if rivals == 0 && is_sparse(band.rows.len(), far_targets.len()) {
                    buffer::push(&mut beyond, row)?;
                }
                let is_new = !std::mem::replace(&mut seen[row as usize], true);
                if is_new && cells.is_mostly_remote(row) {
                    buffer::push(&mut everywhere, row)?;
                }
            }
        }
        very_far.push(far);
        beyond_gap.push(beyond);
    }
    // If the target is mostly far out too, they are the busy rows of an idle machine.
    let busy = everywhere.iter().filter(|&&row| far_targets[row as usize]).count();
    let mut rows = if 2 * busy > everywhere.len() { Vec::new() } else { everywhere };
    // Workloads stand out alone in a feature or two. Faults strike many.
    let struck =
        |found: &[Vec<u32>], least| found.iter().filter(|rows| rows.len() >= least).count();
    let most = SEVERAL.max((2 * features.len()).div_ceil(3));
    for (found, least, needed) in [(very_far, 1, SEVERAL), (beyond_gap, 2, most)] {
        if struck(&found, least) >= needed {
            found.into_iter().try_for_each(|each| buffer::extend(&mut rows, each.into_iter()))?;
        }
    }
    rows.sort_unstable();
    rows.dedup();
    Ok(rows)
}

pub fn is_sparse(count: usize, samples: usize) -> bool {
    count * 20 < samples
}

struct Cells<'a> {
    design: &'a Design<'a>,
    features: &'a [Profile],
}

impl Cells<'_> {
    fn offset(&self, feature: usize, row: u32) -> f64 {
        self.design.value(feature, row as usize) - self.features[feature].median
    }

    /// In standard deviations, and NaN for a constant feature.
    fn distance(&self, feature: usize, row: u32) -> f64 {
        self.offset(feature, row) / self.features[feature].spread
    }

    fn others(&self, own: usize) -> impl Iterator<Item = usize> {
        (0..self.features.len()).filter(move |&other| other != own)
    }

    /// How far out the row is in `own`, and how many other features come near that, up to two.
    fn rivals(&self, own: usize, row: u32) -> (f64, usize) {
        let far = self.distance(own, row).abs();
        let is_rival = |other: &usize| ALONE * self.distance(*other, row).abs() > far;
        (far, self.others(own).filter(is_rival).take(2).count())
    }

    fn is_mostly_remote(&self, row: u32) -> bool {
        let is_remote = |&feature: &usize| {
            let spread = self.features[feature].inner_spread;
            spread > 0.0 && self.offset(feature, row).abs() > REMOTE * spread
        };
        let needed = (self.features.len() / 2).max(SEVERAL);
        (0..self.features.len()).filter(is_remote).count() >= needed
    }
}
