//! Tells odd rows that look struck at random, as by glitches, from those that look like workloads.

use super::judge::SIGNIFICANT;
use super::noise::squash;
use super::survey::{FAR, Survey};
use crate::Result;
use crate::regression::tiles::Tiles;
use crate::runtime::{Context, buffer};

/// Values that are this many times apart, with none between, may have different causes.
const GAP: f64 = 1.1;
/// In a large table some values fall into any gap, so one in this many may, from either side.
const STRAYS: usize = 32;
/// Rows look random if no other variable's mean is shifted by much more than half a deviation,
/// besides what chance gives a few rows. This is the square of that shift.
const ALIKE: f64 = 0.3;
/// A feature with this many times the usual count of such rows has a cause of its own.
const UNEVEN: usize = 3;
/// Faults strike up to a quarter of the rows. Far more suspects would leave too few to judge them.
const MOST_SUSPECTS: f64 = 1.0 / 3.0;

pub struct Charges {
    /// For each feature, the rows that are suspect for it, and those of them that look random.
    pub odd: Vec<Vec<u32>>,
    pub random: Vec<Vec<u32>>,
    /// The two sets of remote rows, and whether each looks random, which only its targets can show.
    pub remote: Vec<(Vec<u32>, bool)>,
    /// All of these rows, in order.
    pub suspects: Vec<u32>,
    chance: f64,
}

impl Charges {
    pub fn new(cx: &Context, tiles: &dyn Tiles, survey: Survey) -> Result<Self> {
        let Survey { mut odd, remote, typical, .. } = survey;
        let chance = SIGNIFICANT.powi(2) + 2.0 * (tiles.variables() as f64).ln();
        let (features, usual) = (odd.len(), Usual { tiles, typical, chance });
        let work = odd.iter().map(Vec::len).sum::<usize>() * features;
        let random = cx.map(features, work, |feature| usual.random_part(feature, &odd[feature]))?;

        let mut counts = buffer::zeroed::<u32>(tiles.samples())?;
        odd.iter().chain(&remote).flatten().for_each(|&row| counts[row as usize] += 1);
        // The largest sets that do not look random are the likeliest to be real, such as a setting.
        let most = (MOST_SUSPECTS * counts.len() as f64) as usize;
        while counts.iter().filter(|&&count| count > 0).count() > most {
            let unlike = Vec::from_iter(odd.iter().zip(&random).map(|(a, b)| a.len() - b.len()));
            let Some(largest @ 1..) = unlike.iter().copied().max() else { break };
            for at in (0..features).filter(|&at| unlike[at] == largest) {
                odd[at].iter().for_each(|&row| counts[row as usize] -= 1);
                odd[at] = buffer::copy(&random[at])?;
                odd[at].iter().for_each(|&row| counts[row as usize] += 1);
            }
        }
        let mut suspects = buffer::collect(0..counts.len() as u32)?;
        suspects.retain(|&row| counts[row as usize] > 0);

        let judged = |rows: Vec<u32>| {
            let mut ends = vec![rows.len()];
            usual.retain_ends(features, &rows, &mut ends)?;
            Ok((rows, !ends.is_empty()))
        };
        let remote = remote.into_iter().map(judged).collect::<Result<_>>()?;
        Ok(Self { odd, random, remote, suspects, chance })
    }

    /// The most rows that a feature has in a fault that strikes most features alike, if there is one.
    pub fn widespread(&self) -> Option<usize> {
        let mut sizes = Vec::from_iter(self.random.iter().map(Vec::len));
        sizes.sort_unstable();
        let usual = *sizes.get(sizes.len().saturating_sub(1) / 2)?;
        (usual > 0).then_some(UNEVEN * (usual + 1))
    }

    /// From 0 to 1: how much it says that so many rows look random. A few do by chance.
    pub fn sureness(&self, rows: usize) -> f64 {
        ALIKE / (ALIKE + self.chance / rows as f64)
    }
}

struct Usual<'a> {
    tiles: &'a dyn Tiles,
    typical: Vec<[f64; 2]>,
    /// The greatest squared shift, in standard errors, that chance gives any of the variables.
    chance: f64,
}

impl Usual<'_> {
    /// A workload's bursts show in its other variables too. Where both bursts and glitches occur, a
    /// gap may part them.
    fn random_part(&self, feature: usize, odd: &[u32]) -> Result<Vec<u32>> {
        let mut values = buffer::zeroed(odd.len())?;
        self.tiles.pick(feature, odd, &mut values);
        let mut outermost =
            buffer::collect(values.iter().map(|value| value.abs()).zip(odd.iter().copied()))?;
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
        // The part should hold many rows, and end at a wide gap.
        let merit = |&len: &usize| len as f64 * gap(len).ln();
        let end = ends.into_iter().max_by(|a, b| merit(a).total_cmp(&merit(b))).unwrap_or(0);
        let near = (end - end / STRAYS).max(1)..=rows.len().min(end + end / STRAYS);
        let widest = near.max_by(|&a, &b| gap_but_for(0, a).total_cmp(&gap_but_for(0, b)));
        rows.truncate(widest.unwrap_or(0));
        Ok(rows)
    }

    /// Keeps the `ends`, in rising order, up to which `rows` have about a variable's usual mean.
    fn retain_ends(&self, variable: usize, rows: &[u32], ends: &mut Vec<usize>) -> Result<()> {
        let mut values = buffer::zeroed(ends.last().copied().unwrap_or(0))?;
        self.tiles.pick(variable, &rows[..values.len()], &mut values);
        let ([mean, variance], mut sum, mut start) = (self.typical[variable], 0.0, 0);
        ends.retain(|&end| {
            sum += values[start..end].iter().map(|&value| squash(value) - mean).sum::<f64>();
            start = end;
            (sum / end as f64).powi(2) <= (variance + 1e-9) * (ALIKE + self.chance / end as f64)
        });
        Ok(())
    }
}
