//! Removes duplicate points and replaces values by ranks, which is all that dominance depends on.

use crate::Result;
use crate::order::{Column, Ranking};
use crate::runtime::{Context, buffer};

/// The distinct points in lexicographic order. Only an earlier point can dominate a later one, and
/// it does so exactly when none of its `ranks` is greater.
pub struct Distinct {
    /// For each objective but the first, each point's rank.
    pub ranks: Vec<Vec<u32>>,
    /// All rows in lexicographic order.
    rows: Vec<u32>,
    /// Where each point's copies start in `rows`, and where the last one's end.
    starts: Vec<u32>,
}

impl Distinct {
    pub fn new(cx: &Context, objectives: &[Column]) -> Result<Self> {
        let len = objectives[0].len();
        let mut rankings =
            cx.map(objectives.len(), len, |index| Ranking::new(cx, &objectives[index]))?;
        let rows = Ranking::take_joint_order(cx, &mut rankings)?;

        let ranks_of = |ranking: &Ranking| cx.gather(&rows, |row| ranking.doubled[row]);
        let mut ranks: Vec<_> = rankings[1..].iter().map(ranks_of).collect::<Result<_>>()?;
        let mut starts = cx.tabulate(len + 1, |start| start as u32)?;
        if rankings.iter().all(|ranking| ranking.has_ties()) {
            let mut changes = buffer::zeroed::<u32>(len + 1)?;
            (changes[0], changes[len]) = (1, 1);
            for ranks in ranks.iter().chain([&ranks_of(&rankings[0])?]) {
                for (change, pair) in changes[1..].iter_mut().zip(ranks.windows(2)) {
                    *change |= pair[0] ^ pair[1];
                }
            }
            starts.retain(|&start| changes[start as usize] != 0);
            for ranks in &mut ranks {
                *ranks = cx.gather(&starts[..starts.len() - 1], |start| ranks[start])?;
            }
        }
        Ok(Self { ranks, rows, starts })
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// Gives each row the value of its point.
    pub fn by_row(&self, cx: &Context, by_point: &[u32]) -> Result<Vec<u32>> {
        if self.count() == self.rows.len() {
            return cx.scatter(&self.rows, |point| by_point[point]);
        }
        let mut by_position = buffer::with_capacity(self.rows.len())?;
        for (&end, &value) in self.starts[1..].iter().zip(by_point) {
            by_position.resize(end as usize, value);
        }
        cx.scatter(&self.rows, |position| by_position[position])
    }

    pub fn rows_of(&self, point: usize) -> &[u32] {
        &self.rows[self.starts[point] as usize..self.starts[point + 1] as usize]
    }
}
