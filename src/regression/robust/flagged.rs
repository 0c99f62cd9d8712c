//! Sorts flagged rows into those that look like random faults and those that may be real workloads.
//!
//! A fault strikes rows at random, so its rows are typical in the other variables. A workload's
//! bursts shift the other variables too.

use super::cell_outliers::{CellOutliers, FAR};
use super::noise::squash;
use super::shrinkage::SIGNIFICANT;
use crate::Result;
use crate::regression::tiles::Tiles;
use crate::runtime::{Context, buffer};

/// Neighbouring values in at least this ratio form a gap, which may separate two causes.
const GAP: f64 = 1.1;
/// A large table has stray values in any gap, so one value in this many is ignored on each side.
const STRAYS: usize = 32;
/// Rows look random if no other variable's mean over them shifts by more than about half a standard
/// deviation, beyond sampling error. This is the square of that shift.
const SHIFT: f64 = 0.3;
/// A feature with over this many times the median count of random rows has a separate cause.
const UNEVEN: usize = 3;
/// The fit is meant for faults in up to a quarter of the rows, and needs the rest to test against.
const MOST_FLAGGED: f64 = 1.0 / 3.0;

pub struct Flagged {
    /// For each feature, the rows in which its value is an outlier.
    pub by_feature: Vec<Vec<u32>>,
    /// For each feature, those of its rows that look random.
    pub random: Vec<Vec<u32>>,
    /// The two sets of extreme rows, each with whether its targets look like a random sample.
    pub extreme: Vec<(Vec<u32>, bool)>,
    /// Every flagged row, in ascending order.
    pub rows: Vec<u32>,
    chance: f64,
}

impl Flagged {
    pub fn new(cx: &Context, tiles: &dyn Tiles, cells: CellOutliers) -> Result<Self> {
        let CellOutliers { mut by_feature, extreme, typical, .. } = cells;
        let chance = SIGNIFICANT.powi(2) + 2.0 * (tiles.variables() as f64).ln();
        let (features, baseline) = (by_feature.len(), Baseline { tiles, typical, chance });
        let work = by_feature.iter().map(Vec::len).sum::<usize>() * features;
        let random =
            cx.map(features, work, |feature| baseline.random_part(feature, &by_feature[feature]))?;

        let mut counts = buffer::zeroed::<u32>(tiles.samples())?;
        by_feature.iter().chain(&extreme).flatten().for_each(|&row| counts[row as usize] += 1);
        // If too many rows are flagged, drop the largest sets that do not look random. They are the
        // likeliest to be valid, such as the rows of one hardware setting.
        let most = (MOST_FLAGGED * counts.len() as f64) as usize;
        while counts.iter().filter(|&&count| count > 0).count() > most {
            let nonrandom =
                Vec::from_iter(by_feature.iter().zip(&random).map(|(a, b)| a.len() - b.len()));
            let Some(largest @ 1..) = nonrandom.iter().copied().max() else { break };
            for at in (0..features).filter(|&at| nonrandom[at] == largest) {
                by_feature[at].iter().for_each(|&row| counts[row as usize] -= 1);
                by_feature[at] = buffer::copy(&random[at])?;
                by_feature[at].iter().for_each(|&row| counts[row as usize] += 1);
            }
        }
        let mut rows = buffer::collect(0..counts.len() as u32)?;
        rows.retain(|&row| counts[row as usize] > 0);

        let with_randomness = |rows: Vec<u32>| {
            let mut ends = vec![rows.len()];
            baseline.retain_ends(features, &rows, &mut ends)?;
            Ok((rows, !ends.is_empty()))
        };
        let extreme = extreme.into_iter().map(with_randomness).collect::<Result<_>>()?;
        Ok(Self { by_feature, random, extreme, rows, chance })
    }

    /// If most features have random rows, one fault may cause them all. Returns the most rows that
    /// a feature can have and still be counted in that fault.
    pub fn widespread(&self) -> Option<usize> {
        let mut sizes = Vec::from_iter(self.random.iter().map(Vec::len));
        sizes.sort_unstable();
        let usual = *sizes.get(sizes.len().saturating_sub(1) / 2)?;
        (usual > 0).then_some(UNEVEN * (usual + 1))
    }

    /// The strength, from 0 to 1, of the evidence from this many random-looking rows.
    pub fn evidence(&self, rows: usize) -> f64 {
        SHIFT / (SHIFT + self.chance / rows as f64)
    }
}

struct Baseline<'a> {
    tiles: &'a dyn Tiles,
    typical: Vec<[f64; 2]>,
    /// The greatest squared shift, in standard errors, that any variable's mean shows by chance.
    chance: f64,
}

impl Baseline<'_> {
    /// Returns the most extreme of a feature's `outliers`, as far as they look random. The set ends
    /// at a gap in the values, since a gap may separate faults from real bursts.
    fn random_part(&self, feature: usize, outliers: &[u32]) -> Result<Vec<u32>> {
        let mut values = buffer::zeroed(outliers.len())?;
        self.tiles.pick(feature, outliers, &mut values);
        let mut outermost =
            buffer::collect(values.iter().map(|value| value.abs()).zip(outliers.iter().copied()))?;
        outermost.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let mut rows = buffer::collect(outermost.iter().map(|each| each.1))?;
        let gap_but_for = |strays: usize, len: usize| {
            let last = outermost[len - 1 - strays].0;
            let next = outermost.get(len + strays);
            next.map_or((last / FAR).max(GAP), |next| last / next.0)
        };
        let gap = |len: usize| gap_but_for(len / STRAYS, len);
        let mut ends = Vec::from_iter((1..=rows.len()).filter(|&len| gap(len) >= GAP));
        for variable in (0..self.tiles.variables()).filter(|&variable| variable != feature) {
            self.retain_ends(variable, &rows, &mut ends)?;
        }
        // Prefer a set that has many rows and ends at a wide gap.
        let merit = |&len: &usize| len as f64 * gap(len).ln();
        let end = ends.into_iter().max_by(|a, b| merit(a).total_cmp(&merit(b))).unwrap_or(0);
        let near = (end - end / STRAYS).max(1)..=rows.len().min(end + end / STRAYS);
        let widest = near.max_by(|&a, &b| gap_but_for(0, a).total_cmp(&gap_but_for(0, b)));
        rows.truncate(widest.unwrap_or(0));
        Ok(rows)
    }

    /// Keeps each of the ascending `ends` for which `rows[..end]` has a typical mean in `variable`.
    fn retain_ends(&self, variable: usize, rows: &[u32], ends: &mut Vec<usize>) -> Result<()> {
        let mut values = buffer::zeroed(ends.last().copied().unwrap_or(0))?;
        self.tiles.pick(variable, &rows[..values.len()], &mut values);
        let ([mean, variance], mut sum, mut start) = (self.typical[variable], 0.0, 0);
        ends.retain(|&end| {
            sum += values[start..end].iter().map(|&value| squash(value) - mean).sum::<f64>();
            start = end;
            (sum / end as f64).powi(2) <= (variance + 1e-9) * (SHIFT + self.chance / end as f64)
        });
        Ok(())
    }
}
