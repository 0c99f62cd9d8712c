//! Handles high-dimensional tables: those with at most four rows per feature.

use super::final_fit::final_fit;
use super::huber::huber_weights;
use crate::Result;
use crate::linalg::{Cholesky, Matrix, add_products};
use crate::regression::design::Design;
use crate::regression::tiles::{TILE, Tiles};
use crate::regression::{Fit, Subsets};
use crate::runtime::{Context, buffer};

const MOST_REFITS: usize = 3;

/// Whether there are enough features to fit the outliers as well as the other rows.
pub fn is_high_dimensional(tiles: &dyn Tiles) -> bool {
    4 * (tiles.variables() - 1) >= tiles.samples()
}

/// Fits, then looks for outliers again using only the likely features, which cannot mask them.
pub fn fit_high_dimensional(
    cx: &Context,
    design: &Design,
    tiles: &dyn Tiles,
    case_weights: &[f64],
    mut weights: Vec<f64>,
    subsets: Subsets,
) -> Result<Fit> {
    let mut model = final_fit(cx, design, tiles, buffer::copy(&weights)?, None, subsets)?;
    for _ in 0..MOST_REFITS {
        let Some(few) = likely_features(cx, tiles, &model)? else { break };
        let kept = (0..weights.len()).map(|row| case_weights[row] * f64::from(weights[row] > 0.0));
        let again = huber_weights(cx, &few, &buffer::collect(kept)?, None)?;
        model = final_fit(cx, design, tiles, buffer::copy(&again)?, None, subsets)?;
        if weights.iter().zip(&again).all(|(&before, &now)| now > 0.0 || before == 0.0) {
            break;
        }
        weights = again;
    }
    Ok(model)
}

/// Copies the target and the features whose inclusion is over 0.5, if these are few enough.
fn likely_features(cx: &Context, tiles: &dyn Tiles, model: &Fit) -> Result<Option<Matrix>> {
    let is_likely =
        |&variable: &usize| model.inclusion.get(variable).is_none_or(|&share| share > 0.5);
    let variables: Vec<_> = (0..tiles.variables()).filter(is_likely).collect();
    let few = tiles.copy(cx, &variables)?;
    Ok((variables.len() > 1 && !is_high_dimensional(&few)).then_some(few))
}

/// Replaces the features by as many as there are samples, with the same inner products between
/// samples. Ridge regression gives the same fitted values on both.
pub fn narrowed(cx: &Context, wide: &Matrix) -> Result<Matrix> {
    let (samples, features) = (wide.columns(), wide.rows() - 1);
    // Give all features one length, chosen to offset the weaker ridge that fewer features get.
    let weight = |feature: usize| {
        let squares: f64 = wide[feature].iter().map(|value| value * value).sum();
        (samples * samples) as f64 / features as f64 / squares.max(1e-200)
    };
    let weights: Vec<_> = (0..features).map(weight).collect();
    let mut products = Matrix::zeros(samples, samples)?;
    for (first, weights) in (0..).step_by(TILE).zip(weights.chunks(TILE)) {
        let tile = Matrix::from_fn(samples, weights.len(), |sample, at| wide[first + at][sample])?;
        add_products(cx, &tile, weights, &mut products)?;
    }
    let Cholesky { lower } = Cholesky::new(cx, &products, samples, |_| 1e-12 * samples as f64)?;
    Matrix::from_fn(samples + 1, samples, |variable, sample| {
        if variable < samples { lower[sample][variable] } else { wide[features][sample] }
    })
}
