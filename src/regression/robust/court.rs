//! Tries suspects: does a fit that learns from them predict the sound rows of other folds worse?

use super::folds::Folds;
use super::huber::{Residuals, Settled, huber_weights, target_of};
use super::judge::{Verdict, mean_and_error};
use super::noise::{GROSS, at_rank};
use super::training::{self, Sums, Training, losses, total};
use crate::Result;
use crate::regression::Plane;
use crate::regression::tiles::{Picked, Tiles};
use crate::runtime::{Context, buffer};

/// What it costs to lose a real workload, as a share of its distance from the median target. Less
/// loses the busy rows of an idle machine, and more keeps the outliers of `hbk` and `starsCYG`.
const STAKE: f64 = 0.4;
/// Rows that add less than this share to the loss stay. They may be all that keeps a slope in check.
const HARMLESS: f64 = 0.05;

pub struct Court<'a> {
    cx: &'a Context,
    tiles: &'a dyn Tiles,
    shares: &'a [f64],
    folds: &'a Folds,
    /// The rows that nobody suspects, and what they say of the fit.
    core: Settled,
    verdict: Verdict,
    plane: Plane,
    /// Each row's weight under that plane, or 0 if it does not fit.
    fitting: Vec<f64>,
    /// For each suspect, the loss on rows like it that a fit without it would risk.
    stakes: Vec<f64>,
    /// For each fold, the products of the core and of the suspects that fit, which bear witness.
    sums: Sums,
    /// Their losses when held out, once a trial has needed them.
    losses: Vec<f64>,
}

impl<'a> Court<'a> {
    /// `core` is `shares` without the `suspects`, and `core_sums` are under the weights of its fit.
    pub fn new(
        cx: &'a Context,
        tiles: &'a dyn Tiles,
        shares: &'a [f64],
        folds: &'a Folds,
        core: &[f64],
        core_sums: &Sums,
        suspects: &[u32],
    ) -> Result<Self> {
        let verdict = Verdict::new(cx, core_sums, folds.count)?;
        let mean = |term: &dyn Fn(&Plane) -> f64| {
            verdict.planes.iter().map(term).sum::<f64>() / folds.count as f64
        };
        let coefficients =
            (0..tiles.variables() - 1).map(|at| mean(&|plane| plane.coefficients[at]));
        let plane = Plane {
            coefficients: coefficients.collect(),
            intercept: mean(&|plane| plane.intercept),
        };
        let target = target_of(cx, tiles)?;
        let residuals = Residuals::new(cx, tiles, &target, &plane)?;
        let noise = residuals.noise(cx, core)?;
        let core = Settled { sums: total(core_sums)?, scale: noise.scale };
        let fitting = residuals.weights(noise, GROSS / 2.0, shares)?;
        let mut sums =
            folds.sums(cx, tiles, suspects.iter().copied(), |row| fitting[row] * shares[row])?;
        sums.add(core_sums);

        // A row of garbage must not raise its own stake without limit.
        let tallest = at_rank(cx, &target, (target.len() - 1) * 99 / 100, f64::abs)?;
        let mut stakes = residuals.errors;
        for row in suspects.iter().map(|&row| row as usize) {
            let error = 2.0 * stakes[row].abs().min(1e4).ln_1p();
            stakes[row] = STAKE * shares[row] * (target[row].abs().min(tallest) + error);
        }
        Ok(Self {
            cx,
            tiles,
            shares,
            folds,
            core,
            verdict,
            plane,
            fitting,
            stakes,
            sums,
            losses: Vec::new(),
        })
    }

    pub fn slopes(&self) -> impl Iterator<Item = f64> {
        self.plane.coefficients.iter().copied()
    }

    pub fn misfits(&self, row: u32) -> bool {
        self.fitting[row as usize] == 0.0
    }

    pub fn stake(&self, rows: &[u32]) -> f64 {
        rows.iter().map(|&row| self.stakes[row as usize]).sum()
    }

    /// The weights of these rows in a fit with the core. Their readings may be faulty too.
    pub fn weights(&self, rows: &[u32]) -> Result<Vec<f64>> {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let shares = self.cx.gather(rows, |row| self.shares[row])?;
        huber_weights(self.cx, &Picked(self.tiles, rows), &shares, Some(&self.core))
    }

    /// The misfits among `rows`, if they raise the loss by more than `stake`, and by `proof`
    /// standard errors over the folds. Otherwise none.
    pub fn convicted(&mut self, rows: &[u32], proof: f64, stake: f64) -> Result<Vec<u32>> {
        let mut misfits = buffer::copy(rows)?;
        misfits.retain(|&row| self.misfits(row));
        if misfits.is_empty() {
            return Ok(misfits);
        }
        let mut weights = buffer::zeroed(self.shares.len())?;
        rows.iter()
            .zip(self.weights(rows)?)
            .for_each(|(&row, weight)| weights[row as usize] = weight);
        let shared = |row: usize| weights[row] * self.shares[row];
        if misfits.iter().all(|&row| weights[row as usize] == 0.0) {
            // Their readings alone keep them out of any fit.
            return Ok(Vec::new());
        }
        let more = self.folds.sums(self.cx, self.tiles, misfits.iter().copied(), shared)?;
        if self.losses.is_empty() {
            self.losses = self.held_out_losses(None)?;
        }
        let losses = self.held_out_losses(Some(&more))?;
        let before: f64 = self.losses.iter().sum();
        let harm = losses.iter().sum::<f64>() - before;
        let ratios = losses.iter().zip(&self.losses).map(|(with, without)| (with / without).ln());
        // A small fold's ratio is mostly chance.
        let sizes = training::weights(&self.sums).into_iter().filter(|&size| size > 0.0);
        let evidence = ratios.zip(sizes).map(|(ratio, size)| ratio * size.sqrt());
        let (mean, error) = mean_and_error(&Vec::from_iter(evidence));
        // If the rows are real, new workloads will have as many of them.
        let least_harm = (HARMLESS + misfits.len() as f64 / self.shares.len() as f64) * before;
        Ok(if mean > proof * error && harm > stake.max(least_harm) { misfits } else { Vec::new() })
    }

    /// Of the folds that have any rows.
    fn held_out_losses(&mut self, more: Option<&Sums>) -> Result<Vec<f64>> {
        let training = Training::new(self.cx, &self.sums, more)?;
        let slopes = self.verdict.solve(self.cx, &training.correlations, self.verdict.winner())?;
        let losses = losses(self.cx, &self.sums, &training.terms(slopes));
        Ok(losses.into_iter().filter(|&loss| loss > 0.0).collect())
    }
}
