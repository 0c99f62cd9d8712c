//! Reduces any number of samples to their means and the QR factor of their centred values.
//!
//! The simple algorithm finds the means, centres the samples and factors them. To read the samples
//! only once, this centres each tile separately and corrects for the change in the means. Threads
//! factor separate runs of tiles, and their factors are merged.

use fearless_simd::dispatch;

use super::design::Design;
use super::scan::{Cost, scan};
use super::tiles::{TILE, Tiles};
use crate::Result;
use crate::linalg::lanes::dot;
use crate::linalg::{Matrix, absorb};
use crate::runtime::Context;

pub struct Factor {
    pub samples: usize,
    /// The sum of the samples' weights.
    pub weight: f64,
    pub means: Vec<f64>,
    /// The upper triangular factor R.
    pub root: Matrix,
}

impl Factor {
    /// Factors the samples that are true in `kept` after `choose` has seen their tile and flags.
    pub fn new(
        cx: &Context,
        design: &Design,
        kept: &mut [bool],
        choose: impl Fn(&mut Matrix, &mut [bool]) + Sync,
    ) -> Result<Self> {
        let variables = design.variables();
        let empty = || {
            let root = Matrix::zeros(variables, variables)?;
            Ok(Self { samples: 0, weight: 0.0, means: vec![0.0; variables], root })
        };
        let visit = |factor: &mut Self, rows, tile: &mut Matrix, kept: &mut [bool]| {
            choose(tile, kept);
            factor.add(cx, tile, kept, design.weights.as_ref().map(|weights| &weights[rows]))
        };
        scan(cx, design, Cost::Square, kept, empty, visit, |first, second| first.merge(cx, &second))
    }

    fn add(
        &mut self,
        cx: &Context,
        tile: &mut Matrix,
        kept: &[bool],
        weights: Option<&[f64]>,
    ) -> Result<()> {
        let Some(first_kept) = kept.iter().position(|&kept| kept) else { return Ok(()) };
        let (variables, count) = (self.means.len(), kept.iter().filter(|&&kept| kept).count());
        let (mut roots, mut weight) = ([0.0; TILE], count as f64);
        roots.iter_mut().zip(kept).for_each(|(root, &kept)| *root = f64::from(kept));
        tile[variables].copy_from_slice(&roots[..kept.len()]);
        dispatch!(cx.level(), simd => {
            if let Some(weights) = weights {
                let shares = tile[variables].iter_mut().zip(weights);
                for (root, (each, weight)) in roots.iter_mut().zip(shares) {
                    *each *= weight;
                    *root = each.sqrt();
                }
                weight = tile[variables].iter().sum();
            }
            let share = weight / (self.weight + weight);
            // Shifting the centre by this share of the gap adds the variance between the means.
            let shift = (self.weight / (self.weight + weight)).sqrt();
            for (variable, earlier) in self.means.iter_mut().enumerate() {
                // Subtracting one of its own values first makes a constant variable exactly 0.
                let origin = tile[variable][first_kept];
                tile[variable].iter_mut().for_each(|value| *value -= origin);
                let mean = dot(simd, tile.blocks(variable), tile.blocks(variables)) / weight;
                let gap = (origin - *earlier) + mean;
                let centre = mean - shift * gap;
                for (value, root) in tile[variable].iter_mut().zip(&roots) {
                    *value = (*value - centre) * root;
                }
                *earlier += share * gap;
            }
        });
        self.samples += count;
        self.weight += weight;
        absorb(cx, &mut self.root, tile)
    }

    pub fn merge(mut self, cx: &Context, other: &Self) -> Result<Self> {
        if other.samples == 0 {
            return Ok(self);
        }
        let variables = self.means.len();
        let share = other.weight / (self.weight + other.weight);
        let gap_weight = (self.weight * share).sqrt();
        // The gap between the means and the other factor's rows are absorbed as samples. The later
        // rows start with zeros, which cost nothing.
        for first in (0..=variables).step_by(TILE) {
            cx.poll()?;
            let len = TILE.min(variables + 1 - first);
            let mut tile = Matrix::from_fn(variables, len, |variable, row| match first + row {
                0 => gap_weight * (other.means[variable] - self.means[variable]),
                row => other.root[row - 1][variable],
            })?;
            absorb(cx, &mut self.root, &mut tile)?;
        }
        for (mean, other) in self.means.iter_mut().zip(&other.means) {
            *mean += share * (other - *mean);
        }
        self.samples += other.samples;
        self.weight += other.weight;
        Ok(self)
    }
}
