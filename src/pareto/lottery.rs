//! The mean ADRS after drawing some designs of a pool at random.
//!
//! The simple algorithm averages over all subsets. But the chance that a design is the best one
//! drawn for a front point depends only on its rank in the pool by shortfall. So we sum the
//! shortfalls of each rank over the front once, and every number of draws is then one weighted sum.

use crate::Result;
use crate::runtime::buffer;

/// Ranks that are less likely than this to be the best one drawn are not visited one by one.
const NEGLIGIBLE_CHANCE: f64 = 1e-200;

pub struct Lottery {
    /// The mean over the front of the shortfall of each rank. The last entry serves all later ranks.
    by_rank: Vec<f64>,
    pool: usize,
}

impl Lottery {
    /// For each front point, `shortfalls` has those of the pool that are under its entry in `least`,
    /// in rising order. The other designs of the pool leave that entry as it is.
    pub fn new(shortfalls: &[Vec<f64>], least: &[f64], pool: usize) -> Result<Self> {
        let ranks = 1 + shortfalls.iter().map(Vec::len).max().unwrap_or(0);
        let (mut by_rank, mut unchanged) =
            (buffer::zeroed::<f64>(ranks)?, buffer::zeroed::<f64>(ranks)?);
        for (shortfalls, least) in shortfalls.iter().zip(least) {
            by_rank.iter_mut().zip(shortfalls).for_each(|(sum, shortfall)| *sum += shortfall);
            unchanged[shortfalls.len()] += least;
        }
        let mut rest = 0.0;
        for (sum, unchanged) in by_rank.iter_mut().zip(unchanged) {
            rest += unchanged;
            *sum = (*sum + rest) / least.len() as f64;
        }
        Ok(Self { by_rank, pool })
    }

    /// `draws` must be from 1 to the size of the pool.
    pub fn mean_adrs(&self, draws: usize) -> f64 {
        let last = (self.pool - draws).min(self.by_rank.len() - 1);
        let worst = self.by_rank[last];
        let (mut sum, mut none_before) = (0.0, 1.0);
        for (rank, shortfall) in self.by_rank[..last].iter().enumerate() {
            if none_before < NEGLIGIBLE_CHANCE || none_before * worst <= f64::EPSILON * sum {
                break;
            }
            let left = (self.pool - rank) as f64;
            sum += none_before * draws as f64 / left * shortfall;
            none_before *= (left - draws as f64) / left;
        }
        sum + none_before * worst
    }
}
