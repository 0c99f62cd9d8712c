//! Sweep algorithms for two and three objectives. The points are distinct and in lexicographic
//! order, so only their ranks in the objectives after the first are needed.

use crate::Result;
use crate::runtime::buffer;

/// Returns a non-zero flag for each dominated point.
pub fn dominated_in_two(mut ranks: Vec<u32>) -> Vec<u32> {
    let mut best = u32::MAX;
    for rank in &mut ranks {
        (*rank, best) = (u32::from(*rank >= best), best.min(*rank));
    }
    ranks
}

/// Returns each point's layer. The best rank seen so far rises from layer to layer, so a binary
/// search finds the first layer that does not dominate the next point. For speed, we first look
/// around the layer of the last point with a similar rank. `rows` is the number that were ranked.
pub fn layers_in_two(mut ranks: Vec<u32>, rows: usize) -> Result<Vec<u32>> {
    const WINDOW: usize = 16;
    // Layers that are not yet begun hold the greatest rank.
    let mut best: Vec<u32> = buffer::with_capacity(ranks.len() + WINDOW)?;
    best.resize(WINDOW, u32::MAX);
    let shift = (rows + 1).ilog2() / 2 + 1;
    let mut hints = buffer::zeroed::<u32>(((2 * rows) >> shift) + 1)?;
    for rank in &mut ranks {
        let hint = &mut hints[*rank as usize >> shift];
        let (begun, start) = (best.len() - WINDOW, (*hint as usize).saturating_sub(WINDOW / 4));
        let passed =
            || best[start..][..WINDOW].iter().map(|best| u32::from(best <= rank)).sum::<u32>();
        let layer = match (begun > WINDOW).then(passed).map(|passed| passed as usize) {
            Some(passed @ ..WINDOW) if passed > 0 || start == 0 => start + passed,
            _ => best[..begun].partition_point(|best| best <= rank),
        };
        if layer == begun {
            best.push(u32::MAX);
        }
        (best[layer], *rank, *hint) = (*rank, layer as u32, layer as u32);
    }
    Ok(ranks)
}

/// Returns a non-zero flag for each dominated point. `rows` is the number of rows that were ranked.
///
/// The front of the earlier points, projected on the last two objectives, is a staircase that falls
/// in `z` as `y` rises. A point is dominated if the last step at or before its `y` is no higher.
/// For speed, the steps are a linked list indexed by rank instead of a balanced tree.
pub fn dominated_in_three(ys: &[u32], mut zs: Vec<u32>, rows: usize) -> Result<Vec<u32>> {
    // Each step holds its height and the next step's index. Index 0 is the sentinel at both ends.
    let mut steps = buffer::zeroed::<[u32; 2]>(rows + 1)?;
    steps[0][0] = u32::MAX;
    let mut places = PredecessorSet::with_zero(rows + 1)?;
    for (&y, z) in ys.iter().zip(&mut zs) {
        // Halving a doubled rank keeps distinct ones apart.
        let place = y as usize / 2 + 1;
        let before = places.last_up_to(place);
        let [height, mut next] = steps[before];
        let is_dominated = height <= *z;
        if !is_dominated {
            while next != 0 && steps[next as usize][0] >= *z {
                places.remove(next as usize);
                next = steps[next as usize][1];
            }
            steps[before][1] = place as u32;
            steps[place] = [*z, next];
            places.insert(place);
        }
        *z = u32::from(is_dominated);
    }
    Ok(zs)
}

/// A set of integers that always contains 0, with a fast predecessor search. The first level is a
/// bitset, and each further level has a bit for each non-zero word of the level below.
struct PredecessorSet {
    levels: Vec<Vec<u64>>,
}

impl PredecessorSet {
    fn with_zero(mut len: usize) -> Result<Self> {
        let mut places = Self { levels: Vec::new() };
        while places.levels.is_empty() || len > 1 {
            len = len.div_ceil(64);
            places.levels.push(buffer::zeroed(len)?);
        }
        places.insert(0);
        Ok(places)
    }

    fn insert(&mut self, mut place: usize) {
        for words in &mut self.levels {
            words[place / 64] |= 1 << (place % 64);
            place /= 64;
        }
    }

    fn remove(&mut self, mut place: usize) {
        let mut is_empty = true;
        for words in &mut self.levels {
            words[place / 64] &= !(u64::from(is_empty) << (place % 64));
            place /= 64;
            is_empty = words[place] == 0;
        }
    }

    fn last_up_to(&self, mut place: usize) -> usize {
        let mut level = 0;
        loop {
            let bits = self.levels[level][place / 64] << (63 - place % 64);
            if bits != 0 {
                place -= bits.leading_zeros() as usize;
                break;
            }
            (place, level) = (place / 64 - 1, level + 1);
        }
        let below = self.levels[..level].iter().rev();
        below.fold(place, |word, words| word * 64 + words[word].ilog2() as usize)
    }
}
