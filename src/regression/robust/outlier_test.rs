//! Tests flagged rows: does training on them raise the held-out error of the other rows?

use super::folds::Folds;
use super::huber::{FixedRows, Residuals, huber_weights, target_of};
use super::noise::{GROSS, Noise, at_rank};
use super::shrinkage::{CrossValidation, mean_and_error};
use super::training::{self, FoldGrams, Training, losses, total};
use crate::Result;
use crate::regression::Plane;
use crate::regression::tiles::{Picked, Tiles};
use crate::runtime::{Context, buffer};

/// The loss from rejecting a valid row, as a share of its target's distance from the median. A
/// lower value rejects the busy rows of a mostly idle machine. A higher one keeps the outliers of
/// the classic `hbk` and `starsCYG` tables.
const REJECTION_COST: f64 = 0.4;
/// Rows that raise the loss by less than this share are kept: they alone may determine a slope.
const HARMLESS: f64 = 0.05;

pub struct OutlierTest<'a> {
    cx: &'a Context,
    tiles: &'a dyn Tiles,
    case_weights: &'a [f64],
    folds: &'a Folds,
    fixed: FixedRows,
    validation: CrossValidation,
    pub plane: Plane,
    /// Each row's Huber weight under `plane`. It is 0 for a misfit: a row over `GROSS / 2` standard
    /// deviations from the fit of the unflagged rows.
    fitting: Vec<f64>,
    /// For each flagged row, the loss that a fit without it would risk on similar rows.
    costs: Vec<f64>,
    /// The Gram matrices of the unflagged rows and of the flagged rows that are not misfits.
    sums: FoldGrams,
    /// The held-out losses of those rows. Empty until the first test needs them.
    losses: Vec<f64>,
}

impl<'a> OutlierTest<'a> {
    /// `unflagged` is `case_weights` with 0 for the `flagged` rows. `unflagged_sums` holds the
    /// other rows' Gram matrices under their Huber weights.
    pub fn new(
        cx: &'a Context,
        tiles: &'a dyn Tiles,
        case_weights: &'a [f64],
        folds: &'a Folds,
        unflagged: &[f64],
        unflagged_sums: &FoldGrams,
        flagged: &[u32],
    ) -> Result<Self> {
        let validation = CrossValidation::new(cx, unflagged_sums, folds.count, &[])?;
        let mean = |term: &dyn Fn(&Plane) -> f64| {
            validation.planes.iter().map(term).sum::<f64>() / folds.count as f64
        };
        let coefficients =
            (0..tiles.variables() - 1).map(|at| mean(&|plane| plane.coefficients[at]));
        let intercept = mean(&|plane| plane.intercept);
        let plane = Plane { coefficients: coefficients.collect(), intercept };
        let target = target_of(cx, tiles)?;
        let residuals = Residuals::new(cx, tiles, &target, &plane)?;
        let noise = Noise::new(cx, &residuals.errors, &residuals.levels, unflagged)?;
        let fixed = FixedRows { sums: total(unflagged_sums)?, scale: noise.scale };
        let fitting = residuals.weights(cx, noise, GROSS / 2.0, case_weights)?;
        let combined = |row: usize| fitting[row] * case_weights[row];
        let mut sums = folds.sums(cx, tiles, flagged.iter().copied(), combined)?;
        sums.add(unflagged_sums);

        // The cap keeps a wild target from making its own row too costly to reject.
        let cap = at_rank(cx, &target, (target.len() - 1) * 99 / 100, f64::abs)?;
        let mut costs = residuals.errors;
        for row in flagged.iter().map(|&row| row as usize) {
            let error = 2.0 * costs[row].abs().min(1e4).ln_1p();
            costs[row] = REJECTION_COST * case_weights[row] * (target[row].abs().min(cap) + error);
        }
        Ok(Self {
            cx,
            tiles,
            case_weights,
            folds,
            fixed,
            validation,
            plane,
            fitting,
            costs,
            sums,
            losses: Vec::new(),
        })
    }

    pub fn is_misfit(&self, row: u32) -> bool {
        self.fitting[row as usize] == 0.0
    }

    pub fn rejection_cost(&self, rows: &[u32]) -> f64 {
        rows.iter().map(|&row| self.costs[row as usize]).sum()
    }

    /// Returns the Huber weights of `rows` when they are fitted together with the unflagged rows.
    pub fn weights(&self, rows: &[u32]) -> Result<Vec<f64>> {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let case_weights = self.cx.gather(rows, |row| self.case_weights[row])?;
        huber_weights(self.cx, &Picked(self.tiles, rows), &case_weights, Some(&self.fixed))
    }

    /// Returns the misfits among `rows` if training on them raises the held-out loss by more than
    /// `cost`, and by more than `threshold` standard errors over the folds. Otherwise returns none.
    pub fn outliers_among(&mut self, rows: &[u32], threshold: f64, cost: f64) -> Result<Vec<u32>> {
        let mut misfits = buffer::copy(rows)?;
        misfits.retain(|&row| self.is_misfit(row));
        if misfits.is_empty() {
            return Ok(misfits);
        }
        let mut weights = buffer::zeroed(self.case_weights.len())?;
        for (&row, weight) in rows.iter().zip(self.weights(rows)?) {
            weights[row as usize] = weight;
        }
        let combined = |row: usize| weights[row] * self.case_weights[row];
        if misfits.iter().all(|&row| weights[row as usize] == 0.0) {
            // Huber's weights already exclude these rows, so there is nothing to test.
            return Ok(Vec::new());
        }
        let more = self.folds.sums(self.cx, self.tiles, misfits.iter().copied(), combined)?;
        if self.losses.is_empty() {
            self.losses = self.held_out_losses(None)?;
        }
        let losses = self.held_out_losses(Some(&more))?;
        let before: f64 = self.losses.iter().sum();
        let harm = losses.iter().sum::<f64>() - before;
        let ratios = losses.iter().zip(&self.losses).map(|(with, without)| (with / without).ln());
        // A small fold's ratio is noisy, so it counts for less.
        let sizes = training::weights(&self.sums).into_iter().filter(|&size| size > 0.0);
        let evidence = ratios.zip(sizes).map(|(ratio, size)| ratio * size.sqrt());
        let (mean, error) = mean_and_error(&Vec::from_iter(evidence));
        // If the rows are valid, new workloads will have the same share of such rows.
        let least_harm =
            (HARMLESS + misfits.len() as f64 / self.case_weights.len() as f64) * before;
        let is_harmful = mean > threshold * error && harm > cost.max(least_harm);
        Ok(if is_harmful { misfits } else { Vec::new() })
    }

    /// Returns the held-out loss of each non-empty fold, with `more` added to the training rows.
    fn held_out_losses(&mut self, more: Option<&FoldGrams>) -> Result<Vec<f64>> {
        let training = Training::new(self.cx, &self.sums, more)?;
        let slopes =
            self.validation.solve(self.cx, &training.correlations, self.validation.winner())?;
        let losses = losses(self.cx, &self.sums, &training.terms(slopes));
        Ok(losses.into_iter().filter(|&loss| loss > 0.0).collect())
    }
}
