//! What is lost by building only the designs that are on the front of the estimates.

use super::{Designs, Model};
use crate::Result;
use crate::order::Rows;
use crate::pareto::Front;
use crate::runtime::sum::mean;
use crate::runtime::{Context, buffer};

/// The ADRS of random picks is exact if designs times front points is at most this.
const EXACT_PAIRS: usize = 1 << 17;
/// Otherwise it is averaged over random draws that total about this many picks and front points.
/// Large draws vary less, so fewer of them are needed.
const DRAWN_POINTS: usize = 1 << 16;
const MIN_DRAWS: usize = 4;
const MAX_DRAWS: usize = 1000;

/// If there are no picks, precision and recall are 0, and both ADRS values are NaN.
pub struct Selection {
    /// The picked designs, including those that failed.
    pub picks: Vec<u32>,
    pub precision: f64,
    pub recall: f64,
    pub adrs: f64,
    pub random_adrs: f64,
}

impl Selection {
    pub fn new(cx: &Context, designs: &Designs, model: &Model, seed: u64) -> Result<Self> {
        let picks = if designs.working() == 0 { Vec::new() } else { picks(cx, designs, model)? };
        if picks.is_empty() {
            let (adrs, random_adrs) = (f64::NAN, f64::NAN);
            return Ok(Self { picks, precision: 0.0, recall: 0.0, adrs, random_adrs });
        }
        let front = &designs.geometry.front;
        let mut hits = buffer::copy(&picks)?;
        hits.retain(|&pick| designs.is_on_front(pick as usize));
        let precision = hits.len() as f64 / picks.len() as f64;
        let found = if front.size == front.corners.len() {
            hits.len()
        } else {
            Front::new(cx, &Rows::Only(hits).of_each(cx, designs.points)?)?.corners.len()
        };
        let recall = found as f64 / front.corners.len() as f64;
        let (adrs, random_adrs) = cx.join(
            front.mask.len(),
            || match recall {
                1.0 => Ok(0.0),
                _ if picks.iter().all(|&pick| pick as usize >= designs.working()) => {
                    Ok(f64::INFINITY)
                }
                _ => designs.coverage.adrs(cx, &picks),
            },
            || random_adrs(cx, designs, picks.len(), seed),
        )?;
        Ok(Self { picks, precision, recall, adrs, random_adrs })
    }

    pub fn igd(&self, cx: &Context, designs: &Designs) -> Result<f64> {
        match self {
            Self { picks, .. } if picks.is_empty() => Ok(f64::NAN),
            Self { recall: 1.0, .. } => Ok(0.0),
            _ => designs.coverage.igd(cx, &self.picks),
        }
    }
}

fn picks(cx: &Context, designs: &Designs, model: &Model) -> Result<Vec<u32>> {
    let candidates = designs.candidates(model)?;
    // Among designs with equal estimates only the worst is picked. Otherwise a constant estimate
    // could pick them all.
    let keys = |design: usize| designs.points.iter().map(move |actual| actual.key(design));
    let worst_last = |first, second| {
        let [first, second] = [first, second].map(|index| candidates.row(index));
        match [first, second].map(|design| designs.geometry.distances.get(design)) {
            [Some(near), Some(far)] => {
                near.total_cmp(far).then_with(|| keys(first).cmp(keys(second)))
            }
            [near, far] => near.is_none().cmp(&far.is_none()),
        }
    };
    let front = Front::choosing(cx, &designs.believed(cx, model, &candidates)?, worst_last)?;
    cx.gather(&front.corners, |index| candidates.row(index) as u32)
}

fn random_adrs(cx: &Context, designs: &Designs, count: usize, seed: u64) -> Result<f64> {
    let (len, corners) = (designs.count(), designs.geometry.front.corners.len());
    let coverage = &designs.coverage;
    if count == len {
        return Ok(0.0);
    }
    if len * corners <= EXACT_PAIRS {
        let all = buffer::collect(0..len as u32)?;
        return Ok(coverage.lottery(cx, &all, &coverage.worst_shortfalls()?)?.mean_adrs(count));
    }
    let draws = (DRAWN_POINTS / (count + corners)).clamp(MIN_DRAWS, MAX_DRAWS);
    let (mut pool, mut rng) =
        (buffer::copy(designs.canonical(cx)?)?, fastrand::Rng::with_seed(seed));
    let picks = buffer::collect((0..draws * count).map(|index| {
        let place = index % count;
        pool.swap(place, rng.u32(place as u32..len as u32) as usize);
        pool[place]
    }))?;
    let each = cx.map(draws, draws * (count + corners), |draw| {
        coverage.adrs(cx, &picks[draw * count..][..count])
    })?;
    Ok(mean(&each))
}
