//! Assigns whole workloads to the folds of the cross-validation.

use super::huber::target_of;
use super::moments::products;
use super::noise::squash;
use super::training::FoldGrams;
use crate::Result;
use crate::linalg::lanes::LANES;
use crate::regression::Plane;
use crate::regression::design::Design;
use crate::regression::tiles::{Picked, Tiles};
use crate::runtime::{Context, buffer};

/// A t-test over fewer workloads than this is too weak, so pseudo-workloads replace them.
const FEWEST_WORKLOADS: usize = 4;

pub struct Folds {
    /// Each sample's workload, as an index into `fold_of`.
    pub groups: Vec<u32>,
    pub fold_of: Vec<usize>,
    pub count: usize,
    pub is_pseudo: bool,
}

impl Folds {
    pub fn new(
        cx: &Context,
        design: &Design,
        tiles: &dyn Tiles,
        pseudo_workloads: Vec<u32>,
    ) -> Result<Self> {
        let target = target_of(cx, tiles)?;
        if let Some(groups) = design.groups {
            let groups = buffer::collect((0..target.len()).map(|at| groups[design.rows.row(at)]))?;
            let folds = Self::assign(groups, &target)?;
            if folds.count >= FEWEST_WORKLOADS {
                return Ok(folds);
            }
        }
        Ok(Self { is_pseudo: true, ..Self::assign(pseudo_workloads, &target)? })
    }

    /// Assigns workloads in rotation by mean target, so folds are alike whatever the rows' order.
    fn assign(groups: Vec<u32>, target: &[f64]) -> Result<Self> {
        let labels = groups.iter().max().map_or(0, |&last| last as usize + 1);
        let mut sums = buffer::zeroed::<[f64; 2]>(labels)?;
        for (&group, &target) in groups.iter().zip(target) {
            let [sum, size] = &mut sums[group as usize];
            (*sum, *size) = (*sum + squash(target), *size + 1.0);
        }
        let mut order = buffer::collect(0..labels)?;
        order.retain(|&group| sums[group][1] > 0.0);
        order.sort_unstable_by_key(|&group| {
            ((1e9 * sums[group][0] / sums[group][1]).round() as i64, group)
        });
        let mut fold_of = buffer::zeroed(labels)?;
        order.iter().enumerate().for_each(|(turn, &group)| fold_of[group] = turn % LANES);
        Ok(Self { groups, fold_of, count: order.len().min(LANES), is_pseudo: false })
    }

    /// Splits `samples` by fold.
    pub fn split(&self, samples: impl Iterator<Item = u32>) -> Result<Vec<Vec<u32>>> {
        let mut folds = vec![Vec::new(); self.count];
        for sample in samples {
            buffer::push(&mut folds[self.fold_of[self.groups[sample as usize] as usize]], sample)?;
        }
        Ok(folds)
    }

    /// Returns each sample's residual from the one of `planes` that was fitted without its fold.
    pub fn errors(&self, cx: &Context, tiles: &dyn Tiles, planes: &[Plane]) -> Result<Vec<f64>> {
        let mut errors = buffer::zeroed(tiles.samples())?;
        let folds = self.split(0..tiles.samples() as u32)?;
        let residuals = cx.map(self.count, tiles.samples() * tiles.variables(), |fold| {
            planes[fold].all_residuals(cx, &Picked(tiles, &folds[fold]))
        })?;
        for (samples, residuals) in folds.iter().zip(residuals) {
            samples.iter().zip(residuals).for_each(|(&at, each)| errors[at as usize] = each);
        }
        Ok(errors)
    }

    /// Returns each fold's weighted Gram matrix over its part of `samples`.
    pub fn sums(
        &self,
        cx: &Context,
        tiles: &dyn Tiles,
        samples: impl Iterator<Item = u32>,
        weight: impl Fn(usize) -> f64 + Sync,
    ) -> Result<FoldGrams> {
        let folds = self.split(samples.filter(|&sample| weight(sample as usize) > 0.0))?;
        let values = folds.iter().map(Vec::len).sum::<usize>() * tiles.variables();
        let products = cx.map(self.count, values, |fold| {
            let rows = &folds[fold];
            products(cx, &Picked(tiles, rows), &cx.gather(rows, &weight)?)
        })?;
        let mut sums = FoldGrams::zeros(tiles.variables() + 1)?;
        for row in 0..sums.size() {
            for (fold, products) in products.iter().enumerate() {
                sums[row].iter_mut().zip(&products[row]).for_each(|(sum, &each)| sum[fold] = each);
            }
        }
        Ok(sums)
    }
}
