//! All that a plan has to remember about each design.

use crate::Result;
use crate::runtime::buffer;

/// The stratum of a row that was no part of the space, as it had failed or lacked an objective.
pub const LEFT_OUT: u32 = 0;
/// A large space is first thinned at random. This is the stratum of the designs that this drops.
pub const RESERVE: u32 = 1;
/// The stratum of the designs that are simulated for certain. All higher ones are sampled.
pub const CERTAIN: u32 = 2;

/// Each field has an entry for each row. Rounds count from 1, and 0 means never.
pub struct Allocation<Strata = Vec<u32>, Rounds = Vec<u8>> {
    pub strata: Strata,
    /// The round in which the design was chosen to be simulated.
    pub selected: Rounds,
    /// The round in which it joined the sample. A design that was chosen only because it may be on
    /// the front is not part of the sample.
    pub drawn: Rounds,
}

pub type Planned<'a> = Allocation<&'a [u32], &'a [u8]>;

impl Allocation {
    pub fn empty(rows: usize) -> Result<Self> {
        let (selected, drawn) = (buffer::zeroed(rows)?, buffer::zeroed(rows)?);
        Ok(Self { strata: buffer::zeroed(rows)?, selected, drawn })
    }

    pub fn select(&mut self, design: usize, round: u8) {
        if self.selected[design] == 0 {
            self.selected[design] = round;
        }
    }

    pub fn draw(&mut self, design: usize, round: u8) {
        self.select(design, round);
        self.drawn[design] = round;
    }
}

impl Planned<'_> {
    /// Packs a row's entries into one number, to order rows that are otherwise equal.
    pub fn tag(&self, row: usize) -> u64 {
        let rounds = u16::from_be_bytes([self.selected[row], self.drawn[row]]);
        u64::from(self.strata[row]) << 16 | u64::from(rounds)
    }
}
