//! Tables with nearly as many features as rows, or more.

use fearless_simd::dispatch;

use crate::Result;
use crate::linalg::{Cholesky, Matrix, add_products};
use crate::regression::Fit;
use crate::regression::design::{TILE, Tiles};
use crate::runtime::Context;

/// Whether there are so many features that they can fit outliers as well as the rest.
pub fn is_crowded(tiles: &dyn Tiles) -> bool {
    4 * (tiles.variables() - 1) >= tiles.samples()
}

/// The features that are more likely in than out, with the target, if they are not crowded too.
pub fn likely_features(cx: &Context, tiles: &dyn Tiles, model: &Fit) -> Result<Option<Matrix>> {
    let is_likely =
        |&variable: &usize| model.inclusion.get(variable).is_none_or(|&share| share > 0.5);
    let variables: Vec<_> = (0..tiles.variables()).filter(is_likely).collect();
    let few = tiles.copy(cx, &variables)?;
    Ok((variables.len() > 1 && !is_crowded(&few)).then_some(few))
}

/// As many features as samples, with the same inner products. A ridge cannot tell them apart.
pub fn narrowed(cx: &Context, wide: &Matrix) -> Result<Matrix> {
    let (samples, features) = (wide.columns(), wide.rows() - 1);
    let scale = |values: &[f64]| {
        let squares: f64 = values.iter().map(|value| value * value).sum();
        (samples as f64 / squares.max(1e-200)).sqrt()
    };
    // Fewer features get a weaker ridge, which this makes up for.
    let share = (samples as f64 / features as f64).sqrt();
    let scales: Vec<_> = (0..features).map(|feature| share * scale(&wide[feature])).collect();
    let mut products = Matrix::zeros(samples, samples)?;
    for (first, scales) in (0..).step_by(TILE).zip(scales.chunks(TILE)) {
        cx.poll()?;
        let tile = Matrix::from_fn(samples, scales.len(), |sample, at| {
            wide[first + at][sample] * scales[at]
        })?;
        dispatch!(cx.level(), simd => add_products(simd, &tile, &mut products));
    }
    let Cholesky { lower } = Cholesky::new(cx, &products, samples, |_| 1e-12 * samples as f64)?;
    Matrix::from_fn(samples + 1, samples, |variable, sample| {
        if variable < samples { lower[sample][variable] } else { wide[features][sample] }
    })
}
