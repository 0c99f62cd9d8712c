//! Finds only the first Pareto layers, when the rows of interest lie in those.
//!
//! We drop the rows that the deeper points of a sample dominate. Whatever dominates a row that is
//! left is also left, so its layer does not change. A dropped row lies deeper than some of those
//! sampled points, so no layer down to the shallowest of them has lost a row.

use super::{grid, layers};
use crate::Result;
use crate::order::{Column, Rows};
use crate::runtime::{Context, buffer};

/// With fewer rows, a failed attempt would cost too large a share of finding all layers.
const MIN_ROWS: usize = 1 << 16;
/// The sampled points in this many first layers of the sample drop no rows.
const SPARED_LAYERS: u32 = 8;

/// Works like [`layers`], but rows that are deeper than all of `wanted` may share one last layer.
pub fn layers_down_to(cx: &Context, objectives: &[Column], wanted: &[u32]) -> Result<Vec<u32>> {
    let len = objectives[0].len();
    if len >= MIN_ROWS
        && wanted.len() < len / 16
        && let Some(found) = attempt(cx, objectives, wanted)?
    {
        return Ok(found);
    }
    layers(cx, objectives)
}

fn attempt(cx: &Context, objectives: &[Column], wanted: &[u32]) -> Result<Option<Vec<u32>>> {
    let Some(sample) = grid::sample(objectives) else { return Ok(None) };
    let depths = layers(cx, &sample.of_each(cx, objectives)?)?;
    let deep = sample.iter().zip(depths).filter(|&(_, depth)| depth >= SPARED_LAYERS);
    let deep = Rows::Only(deep.map(|(row, _)| row).collect());
    let Some(left) = grid::survivors(cx, objectives, &deep)? else { return Ok(None) };
    let place = |row: u32| left.binary_search(&row).ok();
    let Some(wanted) = wanted.iter().map(|&row| place(row)).collect::<Option<Vec<_>>>() else {
        return Ok(None);
    };
    let (deep, left) = (Vec::from_iter(deep.iter().filter_map(place)), Rows::Only(left));
    let found = layers(cx, &left.of_each(cx, objectives)?)?;
    let complete = deep.iter().map(|&at| found[at]).min().unwrap_or(0);
    if wanted.iter().any(|&at| found[at] > complete) {
        return Ok(None);
    }
    let found = buffer::collect(found.into_iter().map(|layer| layer.min(complete + 1)))?;
    left.spread(found, objectives[0].len(), complete + 1).map(Some)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{clouds, contexts};

    #[test]
    fn match_all_layers_as_deep_as_wanted() {
        let (cx, mut shortened) = (&contexts().pop().unwrap(), 0);
        for points in [2, 3].into_iter().flat_map(|objectives| clouds(20_000, objectives)) {
            let columns = Vec::from_iter(points.iter().map(|values| Column::from_floats(values)));
            let all = layers(cx, &columns).unwrap();
            for depth in [0, 5, 20, 30, 45, 200] {
                let Some(row) = all.iter().position(|&layer| layer == depth) else { continue };
                let Some(found) = attempt(cx, &columns, &[row as u32]).unwrap() else { continue };
                let clipped =
                    |layers: &[u32]| Vec::from_iter(layers.iter().map(|&each| each.min(depth + 1)));
                assert!(clipped(&found) == clipped(&all), "{depth}");
                shortened += 1;
            }
        }
        assert!(shortened >= 5);
    }
}
