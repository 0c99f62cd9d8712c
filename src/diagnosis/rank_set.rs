//! A set of positions that counts its members below any position.
//!
//! The simple structure is a Fenwick tree. For speed, the members are bits of words, and each node
//! above the words has 16 children and holds their prefix sums. A change then adds one vector at
//! each of a few levels, and a count reads one number from each.

use fearless_simd::{i32x16, prelude::*};

use crate::Result;
use crate::runtime::buffer;

const WORD: usize = u64::BITS as usize;
const CHILDREN: usize = 16;

/// `LATER[child]` has all bits set for the children after `child`, and none for the others.
static LATER: [[i32; CHILDREN]; CHILDREN] = {
    let (mut masks, mut at) = ([[0; CHILDREN]; CHILDREN], 0);
    while at < CHILDREN * CHILDREN {
        masks[at / CHILDREN][at % CHILDREN] = -((at % CHILDREN > at / CHILDREN) as i32);
        at += 1;
    }
    masks
};

pub struct RankSet {
    words: Vec<u64>,
    /// From the words upwards: for each child of each node, the members under its earlier siblings.
    levels: Vec<Vec<[i32; CHILDREN]>>,
}

impl RankSet {
    /// Creates an empty set for the positions from 0 to `last`.
    pub fn new(last: usize) -> Result<Self> {
        let (words, mut levels) = (buffer::zeroed(last / WORD + 1)?, Vec::new());
        let mut nodes = words.len();
        while nodes > 1 {
            nodes = nodes.div_ceil(CHILDREN);
            levels.push(buffer::zeroed(nodes)?);
        }
        Ok(Self { words, levels })
    }

    /// Adds `position` if it is absent, and removes it otherwise.
    #[inline(always)]
    pub fn toggle<S: Simd>(&mut self, simd: S, position: u32) {
        let (mut child, bit) = (position as usize / WORD, 1_u64.wrapping_shl(position));
        self.words[child] ^= bit;
        let change = i32x16::splat(simd, if self.words[child] & bit == 0 { -1 } else { 1 });
        for level in &mut self.levels {
            let (node, later) = (&mut level[child / CHILDREN], &LATER[child % CHILDREN]);
            let changes = i32x16::load_array_ref(simd, later) & change;
            (i32x16::load_array_ref(simd, node) + changes).store_array(node);
            child /= CHILDREN;
        }
    }

    #[inline(always)]
    pub fn count_below(&self, position: u32) -> u64 {
        let mut child = position as usize / WORD;
        let mut count = (self.words[child] & (1_u64.wrapping_shl(position) - 1)).count_ones();
        for level in &self.levels {
            count += level[child / CHILDREN][child % CHILDREN] as u32;
            child /= CHILDREN;
        }
        count.into()
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::runtime::chosen_level;

    #[test]
    fn matches_a_list_of_members() {
        let mut rng = fastrand::Rng::with_seed(1);
        for last in [0, 63, 64, 1023, 1024, 20_000] {
            let (mut set, mut members) = (RankSet::new(last).unwrap(), vec![false; last + 1]);
            for _ in 0..2000 {
                let (changed, asked) = (rng.usize(..=last), rng.usize(..=last));
                dispatch!(chosen_level().1, simd => set.toggle(simd, changed as u32));
                members[changed] ^= true;
                let expected = members[..asked].iter().filter(|&&member| member).count();
                assert_eq!(set.count_below(asked as u32), expected as u64, "{last}");
            }
        }
    }
}
