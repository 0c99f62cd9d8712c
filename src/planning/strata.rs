//! Cuts the designs that are not simulated for certain into strata.
//!
//! The search order is cut into bands, and each band by the first estimate, which in two
//! objectives is along the front. Strata are as small as a variance allows, with two draws each.

use crate::Result;
use crate::runtime::buffer;

const DRAWS_IN_BAND: usize = 20;
const DRAWS_IN_STRATUM: usize = 2;
/// A design's chance to be drawn falls as this power of its place in the search order.
const DECAY: f64 = 0.2;

/// A design, and its relative chance to be drawn.
type Entry = (u32, f64);

pub struct Stratum {
    pub designs: Vec<u32>,
    pub draws: usize,
}

/// `order` follows `certain` designs in the search order, and has no fewer than `draws`. Designs
/// must be numbered in the order of the first estimate.
pub fn stratify(order: &[u32], certain: usize, draws: usize) -> Result<Vec<Stratum>> {
    let chance = |at: usize| ((certain + at + 1) as f64).powf(-DECAY);
    let entries = order.iter().enumerate().map(|(at, &design)| (design, chance(at)));
    let (mut entries, mut strata) = (buffer::collect(entries)?, Vec::new());
    for (band, draws) in cut(&mut entries, draws, DRAWS_IN_BAND)? {
        band.sort_unstable_by_key(|&(design, _)| design);
        for (stratum, draws) in cut(band, draws, DRAWS_IN_STRATUM)? {
            let designs = buffer::collect(stratum.iter().map(|&(design, _)| design))?;
            buffer::push(&mut strata, Stratum { designs, draws })?;
        }
    }
    Ok(strata)
}

/// Cuts `entries` into pieces of at least `least` draws, each with its share of the chances.
fn cut(
    mut entries: &mut [Entry],
    draws: usize,
    least: usize,
) -> Result<Vec<(&mut [Entry], usize)>> {
    let count = (draws / least).max(1);
    let mut pieces = buffer::with_capacity(count)?;
    let (mut draws_left, mut chances_left) = (draws, total(entries));
    for pieces_left in (1..=count).rev() {
        let own = draws_left / pieces_left;
        let mut share = chances_left * own as f64 / draws_left as f64;
        let fitting = entries.iter().take_while(|(_, chance)| {
            share -= chance;
            share >= -chance / 2.0
        });
        draws_left -= own;
        // Every piece needs a design for each of its draws, and the last takes all that remain.
        let most = entries.len() - draws_left;
        let len = if pieces_left == 1 { most } else { fitting.count().clamp(own, most) };
        let (piece, rest) = entries.split_at_mut(len);
        chances_left -= total(piece);
        pieces.push((piece, own));
        entries = rest;
    }
    Ok(pieces)
}

fn total(entries: &[Entry]) -> f64 {
    entries.iter().map(|(_, chance)| chance).sum()
}
