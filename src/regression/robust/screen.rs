//! Rejects the flagged rows that raise the held-out error, and keeps the others.

use super::flagged::Flagged;
use super::folds::Folds;
use super::huber::huber_weights;
use super::outlier_test::OutlierTest;
use super::shrinkage::SIGNIFICANT;
use super::training::FoldGrams;
use crate::Result;
use crate::regression::tiles::Tiles;
use crate::runtime::{Context, buffer};

/// Returns each row's Huber weight, which is 0 for a rejected row. If it computed the folds' Gram
/// matrices under those weights times the case weights, it returns them too.
pub fn screen(
    cx: &Context,
    tiles: &dyn Tiles,
    case_weights: &[f64],
    flagged: &Flagged,
    folds: &Folds,
) -> Result<(Vec<f64>, Option<FoldGrams>)> {
    let mut rows = buffer::copy(&flagged.rows)?;
    if rows.is_empty() || 2 * rows.len() >= case_weights.len() {
        return Ok((huber_weights(cx, tiles, case_weights, None)?, None));
    }
    let mut unflagged = buffer::copy(case_weights)?;
    rows.iter().for_each(|&row| unflagged[row as usize] = 0.0);
    let mut weights = huber_weights(cx, tiles, &unflagged, None)?;
    let mut sums =
        folds.sums(cx, tiles, 0..unflagged.len() as u32, |row| weights[row] * case_weights[row])?;
    let mut test = OutlierTest::new(cx, tiles, case_weights, folds, &unflagged, &sums, &rows)?;
    drop(unflagged);
    let mut joined = test.weights(&rows)?;
    // A misfit needs no test if its Huber weight is already 0.
    if rows.iter().zip(&joined).any(|(&row, &weight)| weight > 0.0 && test.is_misfit(row)) {
        let rejected = test_sets(case_weights.len(), flagged, &mut test)?;
        rows.retain(|&row| !rejected[row as usize]);
        if rows.len() < joined.len() {
            joined = test.weights(&rows)?;
        }
    }
    rows.iter().zip(joined).for_each(|(&row, weight)| weights[row as usize] = weight);
    sums.add(&folds.sums(cx, tiles, rows.into_iter(), |row| weights[row] * case_weights[row])?);
    Ok((weights, Some(sums)))
}

/// Returns whether each row is rejected. Likely faults are tested first, so that their harm is not
/// attributed to other sets that share rows with them.
fn test_sets(samples: usize, flagged: &Flagged, test: &mut OutlierTest) -> Result<Vec<bool>> {
    let Flagged { by_feature, random, extreme, .. } = flagged;
    let (mut rejected, mut tested) = (buffer::zeroed(samples)?, buffer::zeroed(samples)?);
    random.iter().for_each(|rows| mark(&mut tested, rows));

    // Activity seldom saves power, so a rejection that favours a negative slope needs more proof.
    let threshold = |&slope: &f64| SIGNIFICANT * if slope < 0.0 { 2.0 } else { 1.0 };
    let mut sets = Vec::from_iter(random.iter().zip(test.plane.coefficients.iter().map(threshold)));
    sets.retain(|(rows, _)| rows.iter().any(|&row| test.is_misfit(row)));
    let mut test_faults = |rows: &[u32], threshold: f64| {
        test.outliers_among(rows, threshold - flagged.evidence(rows.len()), 0.0)
    };

    // A fault in most features is tested as one set, since each part alone may do little harm.
    if let Some(most) = flagged.widespread() {
        random.iter().filter(|rows| rows.len() <= most).for_each(|rows| mark(&mut rejected, rows));
        let mut pool = buffer::collect(0..samples as u32)?;
        pool.retain(|&row| rejected[row as usize]);
        let lowest = sets.iter().map(|each| each.1).fold(f64::MAX, f64::min);
        if test_faults(&pool, lowest)?.is_empty() {
            rejected.fill(false);
        }
    }
    let pooled = buffer::copy(&rejected)?;
    for (rows, threshold) in sets {
        let rows = without(rows, &pooled)?;
        let outliers = test_faults(&rows, threshold)?;
        // If most of the rows are misfits, the rest fit only by luck. Otherwise they may be valid.
        mark(&mut rejected, if 2 * outliers.len() > rows.len() { &rows } else { &outliers });
    }
    for (rows, _) in extreme.iter().filter(|(_, looks_random)| *looks_random) {
        if !test_faults(rows, SIGNIFICANT)?.is_empty() {
            mark(&mut rejected, rows);
        }
    }

    // The remaining sets may be real workloads, so their harm must also exceed the rejection cost.
    let mut test_workload = |rows: &[u32], exempt: &[bool]| {
        let rows = without(rows, exempt)?;
        test.outliers_among(&rows, SIGNIFICANT, test.rejection_cost(&rows))
    };
    for (rows, _) in extreme {
        let outliers = test_workload(rows, &rejected)?;
        mark(&mut rejected, &outliers);
        mark(&mut tested, rows);
    }
    for rows in by_feature {
        mark(&mut rejected, &test_workload(rows, &tested)?);
    }
    Ok(rejected)
}

fn mark(flags: &mut [bool], rows: &[u32]) {
    rows.iter().for_each(|&row| flags[row as usize] = true);
}

fn without(rows: &[u32], flags: &[bool]) -> Result<Vec<u32>> {
    let mut rest = buffer::copy(rows)?;
    rest.retain(|&row| !flags[row as usize]);
    Ok(rest)
}
