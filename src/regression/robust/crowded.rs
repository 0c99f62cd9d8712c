//! Tables with nearly as many features as rows, or more.

use super::finish::finish;
use super::huber::huber_weights;
use crate::Result;
use crate::linalg::{Cholesky, Matrix, add_products};
use crate::regression::design::Design;
use crate::regression::tiles::{TILE, Tiles};
use crate::regression::{Fit, Subsets};
use crate::runtime::{Context, buffer};

const MOST_SECOND_LOOKS: usize = 3;

/// Whether there are so many features that they can fit outliers as well as the rest.
pub fn is_crowded(tiles: &dyn Tiles) -> bool {
    4 * (tiles.variables() - 1) >= tiles.samples()
}

/// Outliers hide among crowded features, but not among the few that turn out to matter.
pub fn finish_crowded(
    cx: &Context,
    design: &Design,
    tiles: &dyn Tiles,
    shares: &[f64],
    mut weights: Vec<f64>,
    subsets: Subsets,
) -> Result<Fit> {
    let mut model = finish(cx, design, tiles, buffer::copy(&weights)?, None, subsets)?;
    for _ in 0..MOST_SECOND_LOOKS {
        let Some(few) = likely_features(cx, tiles, &model)? else { break };
        let kept =
            shares.iter().zip(&weights).map(|(share, &weight)| share * f64::from(weight > 0.0));
        let again = huber_weights(cx, &few, &buffer::collect(kept)?, None)?;
        let is_settled =
            weights.iter().zip(&again).all(|(&before, &now)| now > 0.0 || before == 0.0);
        weights = again;
        model = finish(cx, design, tiles, buffer::copy(&weights)?, None, subsets)?;
        if is_settled {
            break;
        }
    }
    Ok(model)
}

/// The features that are more likely in than out, with the target, if they are not crowded too.
fn likely_features(cx: &Context, tiles: &dyn Tiles, model: &Fit) -> Result<Option<Matrix>> {
    let is_likely =
        |&variable: &usize| model.inclusion.get(variable).is_none_or(|&share| share > 0.5);
    let variables: Vec<_> = (0..tiles.variables()).filter(is_likely).collect();
    let few = tiles.copy(cx, &variables)?;
    Ok((variables.len() > 1 && !is_crowded(&few)).then_some(few))
}

/// As many features as samples, with the same inner products. A ridge cannot tell them apart.
pub fn narrowed(cx: &Context, wide: &Matrix) -> Result<Matrix> {
    let (samples, features) = (wide.columns(), wide.rows() - 1);
    // Each feature is brought to one length. Fewer get a weaker ridge, which this makes up for.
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
