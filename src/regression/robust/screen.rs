//! Decides which suspects to keep: all but those that spoil the prediction of held-out folds.

use super::folds::Folds;
use super::huber::{Residuals, Settled, huber_weights, target_of};
use super::judge::{Training, Verdict, loss, mean_and_error, mixture, total, weight};
use super::knob;
use super::neighbourhoods::{Survey, squash};
use super::noise::at_rank;
use crate::Result;
use crate::linalg::Matrix;
use crate::regression::tiles::{Picked, Tiles};
use crate::runtime::{Context, buffer};

/// The weight of each row, apart from its share. It is 0 for one that is set aside.
pub fn screen(cx: &Context, tiles: &dyn Tiles, shares: &[f64], survey: &Survey, folds: &Folds) -> Result<Vec<f64>> {
    let mut core = buffer::copy(shares)?;
    survey.suspects.iter().flatten().for_each(|&row| core[row as usize] = 0.0);
    let mut weights = huber_weights(cx, tiles, &core, None)?;
    if survey.suspects.iter().all(Vec::is_empty) {
        return Ok(weights);
    }
    let debug = knob("debug", 0.0) > 0.0;
    let target = target_of(cx, tiles)?;
    let mut sums = folds.sums(cx, tiles, 0..tiles.samples() as u32, |row| weights[row] * shares[row])?;
    let mut verdict = Verdict::new(cx, &sums)?;
    let plane = mixture(verdict.planes.iter().map(|plane| (plane, 1.0 / folds.count as f64)));
    let residuals = Residuals::new(cx, tiles, &target, &plane)?;
    let noise = residuals.noise(cx, &core)?;
    let fitting = residuals.weights(noise, knob("fits", 2.5), shares)?;
    let mut sets = Vec::new();
    for (column, rows) in survey.suspects.iter().enumerate() {
        let mut rows = rows.clone();
        let mut cut = 0;
        if knob("split", 2.0) > 0.0 && column + 1 < tiles.variables() && distinctness(cx, tiles, survey, column, &rows) >= knob("tau", 0.3) {
            let size = |row: u32| { let mut v = [0.0]; tiles.read(cx, column, row as usize, &mut v); v[0].abs() };
            rows.sort_by(|&a, &b| size(b).total_cmp(&size(a)));
            cut = if knob("split", 2.0) == 1.0 {
                (1..rows.len()).rev().find(|&at| distinctness(cx, tiles, survey, column, &rows[..at]) <= 0.0).unwrap_or(0)
            } else {
                let gap = |at: usize| size(rows[at - 1]) / size(rows[at]);
                (1..rows.len()).filter(|&at| gap(at) > knob("gap", 1.5) && distinctness(cx, tiles, survey, column, &rows[..at]) < knob("tau", 0.3)).last().unwrap_or(0)
            };
        }
        rows.iter().for_each(|&row| weights[row as usize] = fitting[row as usize]);
        for part in [&rows[..cut], &rows[cut..]] {
            let mut rest = buffer::copy(part)?;
            rest.retain(|&row| weights[row as usize] == 0.0);
            sets.extend((!part.is_empty()).then_some((column, rest, part.to_vec())));
        }
    }
    let cleared = folds.sums(cx, tiles, survey.suspects.iter().flatten().copied(), |row| weights[row] * shares[row])?;
    sums.iter_mut().zip(&cleared).for_each(|(sums, more)| sums.add(more));
    let size = |rows: &Vec<u32>| rows.len() as f64 + rows.iter().map(|&row| squash(target[row as usize])).sum::<f64>() / (2 * rows.len().max(1)) as f64;
    sets.sort_by(|a, b| size(&b.1).total_cmp(&size(&a.1)));

    let candidate = verdict.winner();
    if debug { eprintln!("shares {:?} plane {:?} scale {}", verdict.shares, plane.coefficients, noise.scale); }
    let mut held_out = |sums: &[Matrix]| {
        let fit = |fold| {
            let training = Training::new(cx, sums, Some(fold))?;
            Ok(training.standardized.plane(&training.solve(cx, candidate, &verdict.penalties, &mut verdict.positive)?))
        };
        (0..sums.len()).map(fit).collect::<Result<Vec<_>>>()
    };
    let mut planes = held_out(&sums)?;
    let tallest = at_rank(cx, &target, ((target.len() - 1) as f64 * knob("wins", 0.99)) as usize, f64::abs)?;
    let core_sums = total(&sums, None)?;
    let mut trials = Vec::new();
    for (column, rows, part) in sets {
        let whole = if knob("whole", 1.0) > 0.0 { &part } else { &rows };
        let settled = Settled { sums: &core_sums, scale: noise.scale };
        let own = huber_weights(cx, &Picked(tiles, whole), &cx.gather(whole, |row| shares[row])?, Some(settled))?;
        whole.iter().zip(own).for_each(|(&row, weight)| if weights[row as usize] == 0.0 { weights[row as usize] = weight });
        let mut rows = rows.clone();
        if knob("prune", 0.0) > 0.0 { rows.retain(|&row| weights[row as usize] > 0.0); }
        let own = folds.sums(cx, tiles, rows.iter().copied(), |row| weights[row] * shares[row])?;
        let distinct = distinctness(cx, tiles, survey, column, if knob("dwhole", 1.0) > 0.0 || rows.is_empty() { whole } else { &rows });
        let staked = if knob("wstake", 1.0) > 0.0 { &part } else { &rows };
        let stake: f64 = staked.iter().map(|&row| shares[row as usize] * (knob("st", 1.0) * target[row as usize].abs().min(tallest) + knob("se", 1.0) * residuals.errors[row as usize].abs().min(1e4).ln_1p())).sum();
        trials.push((column, (rows, part.clone()), own, distinct, knob("stake", 0.4) * (distinct * knob("ramp", 3.0)).min(1.0) * stake));
    }
    let mut attempt = |sums: &[Matrix], planes: &[crate::regression::Plane], more: &[&Vec<Matrix>]| {
        let mut joint = sums.iter().map(Matrix::try_clone).collect::<Result<Vec<_>>>()?;
        more.iter().for_each(|more| joint.iter_mut().zip(more.iter()).for_each(|(joint, sums)| joint.add(sums)));
        let joint_planes = held_out(&joint)?;
        let (mut before, mut after, mut ratios) = (0.0, 0.0, Vec::new());
        for fold in (0..folds.count).filter(|&fold| weight(&sums[fold]) > 0.0) {
            let (without, with) = (loss(&sums[fold], &planes[fold]), loss(&sums[fold], &joint_planes[fold]));
            (before, after) = (before + without, after + with);
            ratios.push((with / without).ln());
        }
        let (mean, error) = mean_and_error(&ratios);
        Result::Ok((mean / error, before, after, joint, joint_planes))
    };
    let tau = knob("tau", 0.3);
    let pool: Vec<_> = trials.iter().filter(|trial| trial.3 < tau).map(|trial| &trial.2).collect();
    let (t, before, after, ..) = attempt(&sums, &planes, &pool)?;
    let glitchy = t > knob("zp", 2.0) && after - before > knob("pslack", 0.03) * before;
    let spread = pool.len() as f64 >= knob("spread", 0.5) * (tiles.variables() - 1) as f64;
    if debug { eprintln!("pool {} t {t:.2} before {before:.1} after {after:.1}", pool.len()); }
    for (column, (rows, part), own, distinct, allowed) in trials {
        let (t, before, after, joint, joint_planes) = attempt(&sums, &planes, &[&own])?;
        let negative = plane.coefficients.get(column).is_some_and(|&slope| slope < 0.0);
        if glitchy && spread && distinct < tau && !(t < knob("zs", -99.0)) { part.iter().for_each(|&row| weights[row as usize] = 0.0); continue; }
        let drop = if glitchy && distinct < tau { t > knob("zg", 2.0) } else {
            t > (if distinct < tau && negative { knob("zn", 4.0) } else if distinct < tau { knob("zr", 2.0) } else { knob("z", 2.0) }) && after - before > allowed.max(knob("slack", 0.03) * before)
        };
        if debug { eprintln!("set {column} rows {} t {t:.2} before {before:.1} after {after:.1} distinct {distinct:.2} allowed {allowed:.1} drop {drop}", rows.len()); }
        if drop {
            rows.iter().for_each(|&row| weights[row as usize] = 0.0);
        } else if knob("seq", 0.0) > 0.0 {
            (sums, planes) = (joint, joint_planes);
        }
    }
    Ok(weights)
}

fn distinctness(cx: &Context, tiles: &dyn Tiles, survey: &Survey, column: usize, rows: &[u32]) -> f64 {
    let mut values = vec![0.0; rows.len()];
    let mut distinct: f64 = 0.0;
    for (variable, &[typical, variance]) in survey.typical.iter().enumerate() {
        if !rows.is_empty() && (variable != column || column + 1 == tiles.variables()) {
            Picked(tiles, rows).read(cx, variable, 0, &mut values);
            let shift = values.iter().map(|&value| squash(value)).sum::<f64>() / rows.len() as f64 - typical;
            distinct = distinct.max(shift * shift / variance.max(1e-9) - knob("chance", 6.0) / rows.len() as f64);
        }
    }
    distinct
}
