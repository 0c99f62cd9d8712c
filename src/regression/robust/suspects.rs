//! Sorts the rows that stand apart by the kind of evidence that can clear them.

use std::cmp::Reverse;

use super::profile::{Band, Profile};
use super::signatures::{REMOTE, SUBSTANTIAL, differ_elsewhere, glitches, is_sparse};
use crate::Result;
use crate::regression::design::Design;
use crate::regression::tiles::Tiles;
use crate::runtime::{Context, buffer};

/// The most of the rows that may be held back, so that the rest can judge them.
const MOST_SUSPECTS: f64 = 0.45;

/// Rows that are extreme in one feature and ordinary in the rest. They must fit the others.
pub struct Strays {
    /// Those that may be cleared one by one, since they have little leverage.
    pub near: Vec<u32>,
    pub far: Vec<u32>,
    /// Whether they come from many small bands.
    pub are_pooled: bool,
}

impl Strays {
    pub fn rows(&self) -> impl Iterator<Item = &u32> {
        self.near.iter().chain(&self.far)
    }
}

/// Rows with one repeated reading of the target.
pub struct Pile {
    pub rows: Vec<u32>,
    /// Whether their features are alike too, as when one workload sits at a limit.
    pub is_cluster: bool,
}

#[derive(Default)]
pub struct Suspects {
    /// Rows that look like another workload. They need only do the others no harm.
    pub clusters: Vec<Vec<u32>>,
    /// Clusters that are far out in the target too, which the other clusters help to judge.
    pub far_clusters: Vec<Vec<u32>>,
    pub strays: Vec<Strays>,
    pub piles: Vec<Pile>,
    /// Rows with a target beyond a gap, which start with little weight.
    pub far_targets: Vec<bool>,
    /// The target's standard deviation with those rows, over that without.
    pub target_spread: f64,
    /// Rows that are none of these kinds, far targets aside.
    pub trusted: Vec<bool>,
}

impl Suspects {
    /// `profiles` are of the design's variables, in its present units.
    pub fn new(cx: &Context, design: &Design, profiles: &[Profile]) -> Result<Self> {
        let (len, (target, features)) = (design.samples(), profiles.split_last().expect("target"));
        let mut suspects = Self {
            far_targets: buffer::zeroed(len)?,
            target_spread: if target.inner_spread > 0.0 {
                target.spread / target.inner_spread
            } else {
                1.0
            },
            trusted: buffer::collect(std::iter::repeat_n(true, len))?,
            ..Self::default()
        };
        for band in target.bands.iter().filter(|band| band.beyond_gap) {
            band.rows.iter().for_each(|&row| suspects.far_targets[row as usize] = true);
        }
        let mut room = (MOST_SUSPECTS * len as f64) as usize;
        for rows in &target.piles {
            let rows = suspects.hold_back(rows, &mut room)?;
            if !rows.is_empty() {
                let is_cluster = differ_elsewhere(design, features, &rows, usize::MAX, SUBSTANTIAL);
                suspects.piles.push(Pile { rows, is_cluster });
            }
        }

        let glitches = glitches(cx, design, features, &suspects.far_targets)?;
        let far = suspects.hold_back(&glitches, &mut room)?;
        let mut sparse = Strays { near: Vec::new(), far, are_pooled: true };
        for (is_cluster, feature, band) in sorted_bands(cx, design, features, &suspects.trusted)? {
            let mut rows = suspects.hold_back(&band.rows, &mut room)?;
            if is_cluster {
                // A few far targets in a cluster are ordinary outliers; a majority is a cluster.
                let far = take_out(&mut rows, |row| suspects.far_targets[row])?;
                if far.len() > rows.len() {
                    suspects.far_clusters.push(far);
                }
                suspects.clusters.push(rows);
                continue;
            }
            let Profile { median, near, .. } = features[feature];
            let near =
                take_out(&mut rows, |row| (design.value(feature, row) - median).abs() <= near)?;
            if band.beyond_gap && is_sparse(near.len() + rows.len(), len) {
                // Too few to judge apart.
                buffer::extend(&mut sparse.near, near.into_iter())?;
                buffer::extend(&mut sparse.far, rows.into_iter())?;
            } else {
                suspects.strays.push(Strays { near, far: rows, are_pooled: false });
            }
        }
        suspects.strays.push(sparse);
        suspects.strays.retain(|strays| strays.rows().next().is_some());
        suspects.clusters.retain(|rows| !rows.is_empty());
        Ok(suspects)
    }

    /// Those of `rows` that were still trusted, or none if there is no room for them all.
    fn hold_back(&mut self, rows: &[u32], room: &mut usize) -> Result<Vec<u32>> {
        let mut rows = buffer::copy(rows)?;
        rows.retain(|&row| self.trusted[row as usize]);
        if rows.len() > *room {
            return Ok(Vec::new());
        }
        *room -= rows.len();
        rows.iter().for_each(|&row| self.trusted[row as usize] = false);
        Ok(rows)
    }
}

/// Each band with whether it is a cluster, and its feature, in the order in which they claim rows.
fn sorted_bands<'a>(
    cx: &Context,
    design: &Design,
    features: &'a [Profile],
    trusted: &[bool],
) -> Result<Vec<(bool, usize, &'a Band)>> {
    let bands: Vec<_> = (features.iter().enumerate())
        .flat_map(|(feature, profile)| profile.bands.iter().map(move |band| (feature, band)))
        .collect();
    let distance = |feature: usize, band: &Band| {
        let Profile { median, inner_spread, .. } = features[feature];
        let ends = [band.rows[0], band.rows[band.rows.len() - 1]];
        let [low, high] = ends.map(|row| (design.value(feature, row as usize) - median).abs());
        if band.is_setting { 0.0 } else { low.min(high) / inner_spread }
    };
    let values = bands.iter().map(|(_, band)| band.rows.len() * features.len()).sum::<usize>();
    let mut bands = cx.map(bands.len(), values / 16, |index| {
        let (feature, band) = bands[index];
        let least = if band.beyond_gap { SUBSTANTIAL } else { 0.0 };
        let mut rows = buffer::copy(&band.rows)?;
        rows.retain(|&row| trusted[row as usize]);
        // What glitches leave of a remote band is more of the same.
        let is_leftover = 2 * rows.len() < band.rows.len() && distance(feature, band) > REMOTE;
        let differs = || !is_leftover && differ_elsewhere(design, features, &rows, feature, least);
        Ok((band.is_setting || differs(), feature, band))
    })?;
    // Counters have fat tails by nature, so one that looks like a workload is not even suspect.
    bands.retain(|&(is_cluster, _, band)| band.beyond_gap || !is_cluster);
    // Strays go before clusters, and the furthest first, since there may not be room for all.
    bands.sort_by_cached_key(|&(is_cluster, feature, band)| {
        (!band.beyond_gap, is_cluster, Reverse(distance(feature, band) as u64))
    });
    Ok(bands)
}

fn take_out(rows: &mut Vec<u32>, chosen: impl Fn(usize) -> bool) -> Result<Vec<u32>> {
    let mut taken = buffer::copy(rows)?;
    taken.retain(|&row| chosen(row as usize));
    rows.retain(|&row| !chosen(row as usize));
    Ok(taken)
}
