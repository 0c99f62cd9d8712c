//! The design matrix: a rescaled view of the usable rows of the features and the target.

use fearless_simd::dispatch;

use super::scan::{Cost, reduce};
use super::tiles::Tiles;
use crate::linalg::{Matrix, transpose};
use crate::order::{Column, NanPolicy, Rows, check_lengths, complete_rows};
use crate::runtime::{Context, buffer};
use crate::{Error, Result};

/// Rescaled values are clamped to this, so that sums of their squares stay finite.
const LARGEST: f64 = 1e100;
/// A column's greatest magnitude is scaled to about 2 to this power, far from any underflow.
const TOP_EXPONENT: i32 = 150;

/// Turns a column's value into `(value * power - origin) * scale`.
#[derive(Clone, Copy)]
pub struct Unit {
    /// A power of two, so that multiplying by it is exact. It prevents overflow.
    pub power: f64,
    pub origin: f64,
    pub scale: f64,
}

impl Unit {
    #[inline(always)]
    pub fn apply(self, value: f64) -> f64 {
        ((value * self.power - self.origin) * self.scale).clamp(-LARGEST, LARGEST)
    }
}

/// Returns the [`Unit::power`] for a column with this greatest magnitude.
pub fn power_for(largest: f64) -> f64 {
    let exponent = ((largest.to_bits() >> 52) as i32 - 1023).max(-800);
    f64::from_bits(((1023 + TOP_EXPONENT - exponent) as u64) << 52)
}

/// Nothing is copied: each pass reads the caller's columns again.
pub struct Design<'a> {
    pub columns: &'a [Column<'a>],
    pub rows: Rows,
    /// The number of rows omitted for a missing value.
    pub omitted: usize,
    /// Each sample's weight, above 0 and at most 1. `None` if all are equal.
    pub weights: Option<Vec<f64>>,
    /// The caller's own weights, if it gave any.
    pub weight_column: Option<&'a Column<'a>>,
    /// The workload of each of the caller's rows, if known.
    pub groups: Option<&'a [u32]>,
    /// Whether each feature's coefficient may not be negative. It is empty if all are free.
    pub nonnegative: &'a [bool],
    /// Each column's unit. While this is empty, values are read unscaled.
    pub units: Vec<Unit>,
    /// Each column's greatest magnitude, times its unit's `power`.
    pub largest: Vec<f64>,
}

impl<'a> Design<'a> {
    pub(crate) fn on(columns: &'a [Column<'a>], rows: Rows) -> Self {
        let (units, largest) = (Vec::new(), Vec::new());
        Self {
            columns,
            rows,
            omitted: 0,
            weights: None,
            weight_column: None,
            groups: None,
            nonnegative: &[],
            units,
            largest,
        }
    }

    /// Takes the complete rows, which must be finite, and scales each column by a power of two.
    pub fn new(cx: &Context, columns: &'a [Column<'a>], nan_policy: NanPolicy) -> Result<Self> {
        check_lengths(columns, columns[0].len())?;
        let mut design = Self::on(columns, Rows::All(columns[0].len()));
        let mut largest = design.magnitudes(cx)?;
        if columns.iter().zip(&largest).any(|(each, most)| each.masked.is_some() || most.is_nan()) {
            design.rows = complete_rows(cx, columns, nan_policy)?;
            design.omitted = columns[0].len() - design.samples();
            largest = design.magnitudes(cx)?;
        }
        design.scaled(largest)
    }

    /// Sets each column's unit from its greatest magnitude.
    pub(crate) fn scaled(mut self, largest: Vec<f64>) -> Result<Self> {
        for (column, largest) in self.columns.iter().zip(largest) {
            if !largest.is_finite() {
                let mut rows = (0..self.samples()).map(|index| self.rows.row(index));
                let row = rows.find(|&row| !column.value(row).is_finite()).unwrap_or_default();
                return Err(Error::Infinite { column: column.id, row });
            }
            let power = power_for(largest);
            self.units.push(Unit { power, origin: 0.0, scale: 1.0 });
            self.largest.push(largest * power);
        }
        Ok(self)
    }

    pub fn try_clone(&self) -> Result<Self> {
        let weights = self.weights.as_deref().map(buffer::copy).transpose()?;
        Ok(Self {
            rows: self.rows.try_clone()?,
            weights,
            units: self.units.clone(),
            largest: self.largest.clone(),
            ..*self
        })
    }

    pub fn features(&self) -> usize {
        self.columns.len() - 1
    }

    #[inline(always)]
    pub fn value(&self, variable: usize, sample: usize) -> f64 {
        self.units[variable].apply(self.columns[variable].value(self.rows.row(sample)))
    }

    #[inline(always)]
    fn rescale(&self, variable: usize, values: &mut [f64]) {
        if let Some(&unit) = self.units.get(variable) {
            values.iter_mut().for_each(|value| *value = unit.apply(*value));
        }
    }

    /// Returns each column's greatest magnitude. A NaN wins, because its bits compare highest.
    pub(super) fn magnitudes(&self, cx: &Context) -> Result<Vec<f64>> {
        let start = || Ok(vec![0; self.columns.len()]);
        let visit = |widest: &mut Vec<u64>, _, tile: &mut Matrix| {
            dispatch!(cx.level(), _ => for (variable, widest) in widest.iter_mut().enumerate() {
                let bits = tile[variable].iter().map(|value| value.abs().to_bits());
                *widest = bits.fold(*widest, u64::max);
            });
            Ok(())
        };
        let merge = |a, b| Ok(std::iter::zip(a, b).map(|(a, b)| u64::max(a, b)).collect());
        let widest = reduce(cx, self, Cost::Linear, start, visit, merge)?;
        Ok(widest.into_iter().map(f64::from_bits).collect())
    }
}

impl Tiles for Design<'_> {
    fn samples(&self) -> usize {
        self.rows.count()
    }

    fn variables(&self) -> usize {
        self.columns.len()
    }

    fn read(&self, cx: &Context, variable: usize, start: usize, values: &mut [f64]) {
        let column = &self.columns[variable];
        dispatch!(cx.level(), _ => {
            match &self.rows {
                Rows::All(_) => column.read_values(start, values),
                Rows::Only(rows) => {
                    for (value, &row) in values.iter_mut().zip(&rows[start..]) {
                        *value = column.value(row as usize);
                    }
                }
            }
            self.rescale(variable, values);
        })
    }

    fn pick(&self, variable: usize, samples: &[u32], values: &mut [f64]) {
        let column = &self.columns[variable];
        for (value, &sample) in values.iter_mut().zip(samples) {
            *value = column.value(self.rows.row(sample as usize));
        }
        self.rescale(variable, values);
    }

    fn load(&self, cx: &Context, start: usize, tile: &mut Matrix) {
        // Row-major features are transposed in bulk. The target is usually a separate array.
        let together = &self.columns[..self.features()];
        let mut done = 0;
        if let (Rows::All(_), Some((words, stride))) =
            (&self.rows, Column::side_by_side(together, start))
        {
            dispatch!(cx.level(), simd => {
                done = transpose(simd, bytemuck::cast_slice(words), stride, together.len(), tile);
                for (variable, column) in together.iter().enumerate() {
                    column.decode(&mut tile[variable][..done]);
                    self.rescale(variable, &mut tile[variable][..done]);
                }
            })
        }
        if done < tile.columns() {
            (0..together.len())
                .for_each(|at| self.read(cx, at, start + done, &mut tile[at][done..]));
        }
        self.read(cx, together.len(), start, &mut tile[together.len()]);
    }
}
