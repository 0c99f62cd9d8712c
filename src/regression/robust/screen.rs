//! Keeps all suspects but those that spoil the prediction of held-out folds.

use super::folds::Folds;
use super::huber::{Residuals, Settled, huber_weights, target_of};
use super::judge::{Candidate, Training, Verdict, loss, mean_and_error, mixture, total, weight};
use super::knob;
use super::suspects::Survey;
use crate::Result;
use crate::linalg::Matrix;
use crate::regression::tiles::{Picked, Tiles};
use crate::runtime::{Context, buffer};

/// The weight of each row, apart from its share. It is 0 for one that is set aside.
pub fn screen(cx: &Context, tiles: &dyn Tiles, shares: &[f64], survey: &Survey, folds: &Folds) -> Result<Vec<f64>> {
    let mut core = buffer::copy(shares)?;
    survey.odd.iter().flatten().chain(&survey.remote).for_each(|&row| core[row as usize] = 0.0);
    let suspects = core.iter().filter(|&&share| share == 0.0).count();
    if suspects == 0 || 2 * suspects >= core.len() {
        return huber_weights(cx, tiles, shares, None);
    }
    let mut weights = huber_weights(cx, tiles, &core, None)?;
    let mut sums = folds.sums(cx, tiles, 0..core.len() as u32, |row| weights[row] * shares[row])?;
    let verdict = Verdict::new(cx, &sums)?;
    let plane = mixture(verdict.planes.iter().map(|plane| (plane, 1.0 / folds.count as f64)));
    let target = target_of(cx, tiles)?;
    let residuals = Residuals::new(cx, tiles, &target, &plane)?;
    let noise = residuals.noise(cx, &core)?;
    let fits = knob("fits", 4.0);
    let fitting = residuals.weights(noise, fits, shares)?;
    let misfits = |&row: &u32| fitting[row as usize] == 0.0;
    let mut suspects = buffer::collect(0..core.len() as u32)?;
    suspects.retain(|&row| core[row as usize] == 0.0);
    let witnesses = folds.sums(cx, tiles, suspects.iter().copied(), |row| fitting[row] * shares[row])?;
    let settled = Settled { sums: total(&sums, None)?, scale: noise.scale };
    sums.iter_mut().zip(&witnesses).for_each(|(sums, more)| sums.add(more));
    let tallest = super::noise::at_rank(cx, &target, ((target.len() - 1) as f64 * knob("wins", 0.99)) as usize, f64::abs)?;
    let mut court = Court { fitting: &fitting, cx, tiles, shares, folds, settled, candidate: verdict.winner(), verdict, sums, losses: Vec::new() };
    court.losses = court.held_out_losses(None)?;

    let mut is_aside = buffer::zeroed::<bool>(core.len())?;
    let random = (0..survey.odd.len()).map(|feature| survey.random_part(tiles, feature));
    let random = random.collect::<Result<Vec<_>>>()?;
    // Glitches that strike most features are tried as one, since each alone may do little harm.
    let mut pool = buffer::flatten(random.iter().map(|rows| buffer::copy(rows)).collect::<Result<_>>()?, |row| row)?;
    pool.sort_unstable();
    pool.dedup();
    if 2 * random.iter().filter(|rows| !rows.is_empty()).count() > survey.odd.len() && pool.iter().any(misfits) && court.convicts(&pool, 0.0, if random.iter().zip(&plane.coefficients).any(|(rows, &slope)| slope > 0.0 && rows.iter().any(misfits)) { 2.0 } else { 4.0 })? {
        pool.iter().for_each(|&row| is_aside[row as usize] = true);
    } else {
        for (rows, &slope) in random.iter().zip(&plane.coefficients).filter(|(rows, _)| rows.iter().any(misfits)) {
            if court.convicts(rows, 0.0, if slope < 0.0 { 4.0 } else { 2.0 })? {
                rows.iter().filter(|row| misfits(row)).for_each(|&row| is_aside[row as usize] = true);
            }
        }
    }
    // The rest may be real workloads, which a fit without them would get wrong.
    for sets in [std::slice::from_ref(&survey.remote), &survey.odd] {
        let mut convicted = Vec::new();
        for rows in sets {
            let mut rows = buffer::copy(rows)?;
            rows.retain(|&row| !is_aside[row as usize]);
            let cost = |&row: &u32| shares[row as usize] * (knob("se", 2.0) * residuals.errors[row as usize].abs().min(1e4).ln_1p() + target[row as usize].abs().min(tallest));
            let stake = knob("stake", 0.4) * rows.iter().map(cost).sum::<f64>();
            if rows.iter().any(misfits) && court.convicts(&rows, stake, 2.0)? {
                rows.retain(misfits);
                buffer::extend(&mut convicted, rows.into_iter())?;
            }
        }
        convicted.into_iter().for_each(|row| is_aside[row as usize] = true);
    }
    let mut cleared = buffer::collect(0..core.len() as u32)?;
    cleared.retain(|&row| core[row as usize] == 0.0 && !is_aside[row as usize]);
    if !cleared.is_empty() {
        cleared.iter().zip(court.weights(&cleared)?).for_each(|(&row, weight)| weights[row as usize] = weight);
    }
    Ok(weights)
}

/// The rows that nobody suspects, which judge the others.
struct Court<'a> {
    cx: &'a Context,
    tiles: &'a dyn Tiles,
    shares: &'a [f64],
    fitting: &'a [f64],
    folds: &'a Folds,
    settled: Settled,
    verdict: Verdict,
    candidate: Candidate,
    /// For each fold, the products of those rows, and their loss when it is held out.
    sums: Vec<Matrix>,
    losses: Vec<f64>,
}

impl Court<'_> {
    fn weights(&self, rows: &[u32]) -> Result<Vec<f64>> {
        let shares = self.cx.gather(rows, |row| self.shares[row])?;
        huber_weights(self.cx, &Picked(self.tiles, rows), &shares, Some(&self.settled))
    }

    /// Whether training on these rows too adds more than `stake` to the loss, and not by chance.
    fn convicts(&mut self, rows: &[u32], stake: f64, z: f64) -> Result<bool> {
        let mut weights = buffer::zeroed(self.shares.len())?;
        rows.iter().zip(self.weights(rows)?).for_each(|(&row, weight)| weights[row as usize] = weight * self.shares[row as usize]);
        let more = self.folds.sums(self.cx, self.tiles, rows.iter().copied(), |row| if self.fitting[row] > 0.0 { 0.0 } else { weights[row] })?;
        let losses = self.held_out_losses(Some(more))?;
        let (before, after) = (self.losses.iter().sum::<f64>(), losses.iter().sum::<f64>());
        let ratios = losses.iter().zip(&self.losses).map(|(with, without)| (with / without).ln());
        let (mean, error) = mean_and_error(&Vec::from_iter(ratios));
        if knob("debug", 0.0) > 0.0 { eprintln!("rows {} t {:.2} before {before:.1} after {after:.1} stake {stake:.1}", rows.len(), mean / error); }
        Ok(mean > z * error && after - before > stake.max(knob("slack", 0.0) * before))
    }

    fn held_out_losses(&mut self, mut more: Option<Vec<Matrix>>) -> Result<Vec<f64>> {
        more.iter_mut().flatten().zip(&self.sums).for_each(|(more, sums)| more.add(sums));
        let Verdict { penalties, positive, .. } = &mut self.verdict;
        let folds = self.sums.iter().enumerate().filter(|(_, sums)| weight(sums) > 0.0);
        let loss = |(fold, sums)| {
            let training = Training::new(self.cx, more.as_ref().unwrap_or(&self.sums), Some(fold))?;
            let slopes = training.solve(self.cx, self.candidate, penalties, positive)?;
            Ok(loss(sums, &training.standardized.plane(&slopes)))
        };
        folds.map(loss).collect()
    }
}
