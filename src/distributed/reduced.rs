//! OLS, ODM and AODM on partitioned rows, by merging the QR factors of the partitions.

use crate::Result;
use crate::order::{Column, NanPolicy, Rows};
use crate::regression::averaging::{self, Average, Subsets};
use crate::regression::design::{Design, power_for};
use crate::regression::least_squares::{Band, LeastSquares};
use crate::regression::odm::{limit, tolerance};
use crate::regression::tiles::Tiles;
use crate::regression::{Extent, Factor, Fit};
use crate::runtime::{Context, buffer};

/// A summary of some rows that is sufficient for least squares.
pub struct Reduced {
    /// The factor of the kept rows, in units that `largest` and `heaviest` determine.
    pub factor: Factor,
    /// Each column's greatest magnitude.
    pub largest: Vec<f64>,
    /// The greatest weight.
    pub heaviest: f64,
    pub extent: Extent,
    pub usable: usize,
    pub omitted: usize,
}

pub enum Averaging<'a> {
    /// One fit, with the signs that [`Design::nonnegative`] would ask for.
    None { nonnegative: &'a [bool] },
    /// The subsets are averaged on this machine.
    Local(Subsets),
    /// The result of [`Reduced::subset_sums`], added up over all ranges.
    Summed(&'a [f64]),
}

impl Reduced {
    /// `within` holds the whole table's `largest`, and bands in the units that it determines. If it
    /// is given, only the rows that lie in all the bands are kept.
    pub fn new(
        cx: &Context,
        (columns, weights): (&[Column], Option<&Column>),
        within: Option<(Vec<f64>, Vec<Band>)>,
    ) -> Result<Self> {
        let (mut design, mut heaviest) = (Design::new(cx, columns, NanPolicy::Omit)?, 1.0);
        if let Some(column) = weights {
            let weights = design.read_weights(column, NanPolicy::Omit)?;
            heaviest = weights.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
            design = design.reweighted(cx, weights)?;
        }
        let own = design.largest.iter().zip(&design.units).map(|(most, unit)| most / unit.power);
        let (largest, bands) = within.unwrap_or_else(|| (own.collect(), Vec::new()));
        let design =
            Design { units: Vec::new(), largest: Vec::new(), ..design }.scaled(largest.clone())?;
        let mut kept = buffer::zeroed(design.samples())?;
        let factor = Factor::new(cx, &design, &mut kept, |tile, kept| {
            kept.fill(true);
            bands.iter().for_each(|band| band.narrow(cx, tile, kept));
        })?;
        let extent = Extent::new(cx, &design, |sample| kept[sample])?;
        let (usable, omitted) = (design.samples(), design.omitted);
        Ok(Self { factor, largest, heaviest, extent, usable, omitted })
    }

    pub fn merge(self, cx: &Context, other: Self) -> Result<Self> {
        let largest: Vec<_> =
            self.largest.iter().zip(&other.largest).map(|(a, b)| a.max(*b)).collect();
        let heaviest = self.heaviest.max(other.heaviest);
        let (usable, omitted) = (self.usable + other.usable, self.omitted + other.omitted);
        let extent = self.extent.clone().merge(&other.extent);
        let [first, second] = [self, other].map(|each| each.rescaled(&largest, heaviest));
        Ok(Self { factor: first.merge(cx, &second)?, largest, heaviest, extent, usable, omitted })
    }

    fn rescaled(self, largest: &[f64], heaviest: f64) -> Factor {
        let (mut factor, lighter) = (self.factor, self.heaviest / heaviest);
        factor.weight *= lighter;
        if factor.weight == 0.0 {
            factor.samples = 0;
        }
        for (variable, (&old, &new)) in self.largest.iter().zip(largest).enumerate() {
            let ratio = power_for(new) / power_for(old);
            factor.means[variable] *= ratio;
            (0..=variable).for_each(|row| factor.root[row][variable] *= ratio * lighter.sqrt());
        }
        factor
    }

    /// Returns the band of rows that ODM keeps. `self` must summarise the whole table.
    pub fn odm_band(&self, cx: &Context, alpha: f64) -> Result<Band> {
        let fit = self.solve(cx)?;
        let limit = self.with_design(|design| Ok(limit(alpha, fit.sigma(), design)))?;
        Ok(Band { plane: fit.plane, limit })
    }

    /// Returns the band that holds all kept rows if the fit is exact, or `None` if it cannot be.
    pub fn exact_band(&self, cx: &Context) -> Result<Option<Band>> {
        let (fit, limit) = (self.solve(cx)?, self.with_design(|design| Ok(tolerance(design)))?);
        Ok((fit.sigma() <= limit).then_some(Band { plane: fit.plane, limit }))
    }

    /// Returns AODM's sums over one of the `2^bits` ranges of the subsets.
    pub fn subset_sums(&self, cx: &Context, range: u64, bits: usize) -> Result<Vec<f64>> {
        averaging::published_sums(cx, &self.solve(cx)?.triangle, range, bits)
    }

    /// The result's `inliers` is empty, since the rows are not here.
    pub fn fit(&self, cx: &Context, averaging: Averaging) -> Result<Fit> {
        let fit = self.solve(cx)?;
        let average = match averaging {
            Averaging::None { nonnegative } => {
                Average::of_one(fit.triangle.solve_nonnegative(cx, nonnegative)?.coefficients)
            }
            Averaging::Local(how) => averaging::published_average(cx, &fit.triangle, how)?,
            Averaging::Summed(sums) => averaging::from_sums(sums),
        };
        self.with_design(|design| fit.into_averaged_fit(design, average))
    }

    fn solve(&self, cx: &Context) -> Result<LeastSquares> {
        LeastSquares::from_factor(cx, &self.factor, self.usable)?.determined()
    }

    /// Calls `task` with a design that has the table's units but no rows.
    fn with_design<T>(&self, task: impl FnOnce(&Design) -> Result<T>) -> Result<T> {
        let mut columns = vec![Column::from_floats(&[]); self.largest.len()];
        columns.iter_mut().enumerate().for_each(|(id, column)| column.id = id);
        let design = Design { omitted: self.omitted, ..Design::on(&columns, Rows::All(0)) };
        task(&design.scaled(self.largest.clone())?)
    }
}
