//! Keeps all suspects but those that spoil the prediction of held-out folds.

use super::charges::Charges;
use super::court::Court;
use super::folds::Folds;
use super::huber::huber_weights;
use super::judge::SIGNIFICANT;
use super::training::Sums;
use crate::Result;
use crate::regression::tiles::Tiles;
use crate::runtime::{Context, buffer};

/// The weight of each row, apart from its share. It is 0 for one that is set aside. After a trial,
/// the folds' sums under weights and shares come too.
pub fn screen(
    cx: &Context,
    tiles: &dyn Tiles,
    shares: &[f64],
    charges: &Charges,
    folds: &Folds,
) -> Result<(Vec<f64>, Option<Sums>)> {
    let mut suspects = buffer::copy(&charges.suspects)?;
    if suspects.is_empty() || 2 * suspects.len() >= shares.len() {
        return Ok((huber_weights(cx, tiles, shares, None)?, None));
    }
    let mut core = buffer::copy(shares)?;
    suspects.iter().for_each(|&row| core[row as usize] = 0.0);
    let mut weights = huber_weights(cx, tiles, &core, None)?;
    let mut sums = folds.sums(cx, tiles, 0..core.len() as u32, |row| weights[row] * shares[row])?;
    let mut court = Court::new(cx, tiles, shares, folds, &core, &sums, &suspects)?;
    drop(core);
    let mut admitted = court.weights(&suspects)?;
    // A misfit that its reading alone keeps out of the fit needs no trial.
    if suspects.iter().zip(&admitted).any(|(&row, &weight)| weight > 0.0 && court.misfits(row)) {
        let is_aside = hold_trials(shares.len(), charges, &mut court)?;
        suspects.retain(|&row| !is_aside[row as usize]);
        if suspects.len() < admitted.len() {
            admitted = court.weights(&suspects)?;
        }
    }
    suspects.iter().zip(admitted).for_each(|(&row, weight)| weights[row as usize] = weight);
    sums.add(&folds.sums(cx, tiles, suspects.into_iter(), |row| weights[row] * shares[row])?);
    Ok((weights, Some(sums)))
}

/// Whether each row is convicted. Likely faults go first, lest the rest take their blame.
fn hold_trials(samples: usize, charges: &Charges, court: &mut Court) -> Result<Vec<bool>> {
    let Charges { odd, random, remote, .. } = charges;
    let (mut is_aside, mut is_tried) = (buffer::zeroed(samples)?, buffer::zeroed(samples)?);
    random.iter().for_each(|rows| mark(&mut is_tried, rows));

    // Activity seldom saves power. A slope under 0 that needs its bursts gone is itself suspect.
    let proofs = court.slopes().map(|slope| SIGNIFICANT * if slope < 0.0 { 2.0 } else { 1.0 });
    let mut charged = Vec::from_iter(random.iter().zip(proofs));
    charged.retain(|(rows, _)| rows.iter().any(|&row| court.misfits(row)));
    let mut try_faults =
        |rows: &[u32], proof: f64| court.convicted(rows, proof - charges.sureness(rows.len()), 0.0);

    // Glitches that strike most features are tried as one, since each alone may do little harm.
    if let Some(most) = charges.widespread() {
        random.iter().filter(|rows| rows.len() <= most).for_each(|rows| mark(&mut is_aside, rows));
        let mut pool = buffer::collect(0..samples as u32)?;
        pool.retain(|&row| is_aside[row as usize]);
        let least_proof = charged.iter().map(|each| each.1).fold(f64::MAX, f64::min);
        if try_faults(&pool, least_proof)?.is_empty() {
            is_aside.fill(false);
        }
    }
    let is_pooled = buffer::copy(&is_aside)?;
    for (rows, proof) in charged {
        let rows = without(rows, &is_pooled)?;
        let convicted = try_faults(&rows, proof)?;
        // Where most misfit, the others fit only by luck. Where few do, the set may be a setting.
        mark(&mut is_aside, if 2 * convicted.len() > rows.len() { &rows } else { &convicted });
    }
    for (rows, _) in remote.iter().filter(|(_, looks_random)| *looks_random) {
        if !try_faults(rows, SIGNIFICANT)?.is_empty() {
            mark(&mut is_aside, rows);
        }
    }

    // The others may be real workloads, so more is at stake.
    let mut try_workload = |rows: &[u32], is_exempt: &[bool]| {
        let rows = without(rows, is_exempt)?;
        court.convicted(&rows, SIGNIFICANT, court.stake(&rows))
    };
    for (rows, _) in remote {
        let convicted = try_workload(rows, &is_aside)?;
        mark(&mut is_aside, &convicted);
        mark(&mut is_tried, rows);
    }
    for rows in odd {
        mark(&mut is_aside, &try_workload(rows, &is_tried)?);
    }
    Ok(is_aside)
}

fn mark(flags: &mut [bool], rows: &[u32]) {
    rows.iter().for_each(|&row| flags[row as usize] = true);
}

fn without(rows: &[u32], flags: &[bool]) -> Result<Vec<u32>> {
    let mut rest = buffer::copy(rows)?;
    rest.retain(|&row| !flags[row as usize]);
    Ok(rest)
}
