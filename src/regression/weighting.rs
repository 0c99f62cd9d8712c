//! Gives weights to the rows of a design, and removes the rows of weight 0.

use super::design::Design;
use super::tiles::Tiles;
use crate::order::{Column, NanPolicy, check_lengths, refuse_missing};
use crate::runtime::{Context, buffer};
use crate::{Error, Result};

/// A weight below this share of the greatest is too small to square, and counts as 0.
const LEAST_WEIGHT: f64 = 1e-100;

impl<'a> Design<'a> {
    /// Like [`Design::new`], with the caller's `weights` if there are any.
    pub fn weighted(
        cx: &Context,
        columns: &'a [Column<'a>],
        weights: Option<&'a Column<'a>>,
        nan_policy: NanPolicy,
    ) -> Result<Self> {
        let mut design = Self::new(cx, columns, nan_policy)?;
        let Some(column) = weights else { return Ok(design) };
        let weights = design.read_weights(column, nan_policy)?;
        let design = design.reweighted(cx, weights)?;
        match design.samples() {
            count @ 0..2 => Err(Error::TooFewWeights { column: column.id, count }),
            _ => Ok(design),
        }
    }

    /// Returns each sample's weight. A missing weight becomes 0, and its row counts as omitted.
    pub(crate) fn read_weights(
        &mut self,
        column: &'a Column<'a>,
        nan_policy: NanPolicy,
    ) -> Result<Vec<f64>> {
        check_lengths(std::slice::from_ref(column), self.columns[0].len())?;
        if nan_policy == NanPolicy::Raise {
            refuse_missing(column, 0..column.len())?;
        }
        self.weight_column = Some(column);
        let mut weights = buffer::zeroed(self.samples())?;
        for (sample, weight) in weights.iter_mut().enumerate() {
            let row = self.rows.row(sample);
            if column.is_missing(row) {
                self.omitted += 1;
                continue;
            }
            *weight = column.value(row);
            if !(0.0..f64::INFINITY).contains(weight) {
                return Err(Error::BadWeight { column: column.id, row });
            }
        }
        Ok(weights)
    }

    /// Returns the design with these weights, on any scale, in place of its own.
    pub fn reweighted(&self, cx: &Context, mut weights: Vec<f64>) -> Result<Self> {
        let greatest = weights.iter().fold(0.0, |most: f64, &weight| most.max(weight));
        weights.iter_mut().for_each(|weight| *weight /= greatest);
        let mut samples = buffer::collect(0..weights.len() as u32)?;
        samples.retain(|&sample| weights[sample as usize] >= LEAST_WEIGHT);
        weights.retain(|&weight| weight >= LEAST_WEIGHT);
        let mut design = if samples.len() < self.samples() {
            let design = Self::on(self.columns, self.rows.pick(cx, samples)?);
            let largest = design.magnitudes(cx)?;
            design.scaled(largest)?
        } else {
            self.try_clone()?
        };
        (design.omitted, design.groups) = (self.omitted, self.groups);
        (design.weight_column, design.nonnegative) = (self.weight_column, self.nonnegative);
        design.weights = weights.iter().any(|&weight| weight < 1.0).then_some(weights);
        Ok(design)
    }

    pub fn weight(&self, sample: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[sample])
    }
}
