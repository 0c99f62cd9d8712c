//! Decides which rows to keep.
//!
//! The trusted rows are fitted alone, and the clusters join them. A tight cut frees that fit of
//! one-sided faults, and it then judges the other suspects. The final cut is wide, since counter
//! data is only roughly linear: a model that drops its worst real rows extrapolates wildly on the
//! workloads that they stood for.

use fearless_simd::dispatch;

use super::admission::Admission;
use super::huber::Huber;
use super::noise::{Trend, quantile, those};
use super::suspects::{Pile, Strays, Suspects};
use crate::Result;
use crate::regression::tiles::Tiles;
use crate::runtime::{Context, buffer};

/// The share of a pool or a pile that must fit.
const MOST: f64 = 0.8;
/// In standard deviations: the error of a row that fits, and the typical one of a group that does.
const ROW_FITS: f64 = 3.0;
const GROUP_FITS: f64 = 2.0;
/// In standard deviations: the tight cut, and the least final one.
const TIGHT_CUT: f64 = 3.5;
const LEAST_CUT: f64 = 5.0;
/// The final cut is this many times the error at which the lighter tail holds [`TAIL_SHARE`].
const TAILS: f64 = 4.0;
const TAIL_SHARE: f64 = 0.025;

pub fn screen<'a>(
    cx: &Context,
    tiles: &'a dyn Tiles,
    shares: Option<&'a [f64]>,
    suspects: &Suspects,
) -> Result<Huber<'a>> {
    let Suspects { clusters, far_clusters, strays, piles, far_targets, target_spread, trusted } =
        suspects;
    let mut fit = Huber::new(cx, tiles, shares, buffer::copy(trusted)?, *target_spread)?;
    for ((weight, target), &far) in fit.weights.iter_mut().zip(&fit.target).zip(far_targets) {
        *weight /= if far { (target * target).max(1.0) } else { 1.0 };
    }
    fit.start(cx)?;

    let mut admission = Admission::default();
    admission.consider(cx, &mut fit, clusters)?;
    admission.consider(cx, &mut fit, far_clusters)?;
    let strays: Vec<_> = strays.iter().chain(&admission.refused).collect();

    let mut eligible = buffer::collect(std::iter::repeat_n(true, tiles.samples()))?;
    let piled = piles.iter().flat_map(|pile| &pile.rows);
    let unjudged = strays.iter().flat_map(|each| each.rows()).chain(piled);
    unjudged.for_each(|&row| eligible[row as usize] = false);
    let mut screen = Screen { eligible, own_scales: admission.own_scales(&fit)? };
    fit.rescale()?;
    let trend = trend_of(&fit)?;
    screen.settle_under(cx, &mut fit, trend, TIGHT_CUT)?;

    if !(strays.is_empty() && piles.is_empty()) {
        fit.fit(cx, true)?;
    }
    let trend = trend_of(&fit)?;
    screen.own_scales = admission.own_scales(&fit)?;
    screen.judge(&fit, trend, &strays, piles)?;
    let limit = screen.final_cut(cx, &fit, trend)?;
    screen.settle_under(cx, &mut fit, trend, limit)?;
    Ok(fit)
}

fn trend_of(fit: &Huber) -> Result<Trend> {
    Trend::new(&fit.fitted, &fit.errors, &fit.kept, fit.scale)
}

struct Screen {
    /// False for the suspects that were not cleared.
    eligible: Vec<bool>,
    /// For the rows of a cluster, the scale of its errors; else 0.
    own_scales: Vec<f64>,
}

impl Screen {
    fn judge(
        &mut self,
        fit: &Huber,
        trend: Trend,
        strays: &[&Strays],
        piles: &[Pile],
    ) -> Result<()> {
        // `doubt` multiplies the part of a row's standard deviation that comes from extrapolating.
        let size_with = |row: u32, doubt: f64| {
            let [fitted, target, error] =
                [&fit.fitted, &fit.target, &fit.errors].map(|all| all[row as usize]);
            // One of the two may be far out only because of the fault.
            let level = if target.abs() < fitted.abs() { target } else { fitted };
            let own_share = (error / (target - fitted)).powi(2).min(1.0);
            let widening = (own_share + doubt * doubt * (1.0 - own_share)).sqrt();
            error.abs() / (fit.scale * trend.at(level) * widening)
        };
        let size = |&row: &u32| size_with(row, 1.0);
        let mut clear = |&row: &u32| self.eligible[row as usize] = true;
        for strays in strays {
            // In a pool, glitches of minor features fit, and must not outvote the rest.
            // In one band, all rows share the error of one coefficient, which is a single draw.
            let (share, limit, doubt) =
                if strays.are_pooled { (MOST, ROW_FITS, 1.0) } else { (0.5, GROUP_FITS, 1.75) };
            let mut sizes = buffer::with_capacity(strays.near.len() + strays.far.len())?;
            sizes.extend(strays.rows().map(|&row| size_with(row, doubt)));
            if quantile(&mut sizes, share) <= limit {
                strays.rows().for_each(&mut clear);
            }
            strays.near.iter().filter(|row| size(row) <= ROW_FITS).for_each(&mut clear);
        }
        for Pile { rows, is_cluster } in piles {
            // A sensor that sticks at an ordinary value fits many of its rows by chance.
            let most = quantile(&mut buffer::collect(rows.iter().map(size))?, MOST);
            if most <= GROUP_FITS * if *is_cluster { 2.0 } else { 1.0 } {
                rows.iter().for_each(&mut clear);
            }
        }
        Ok(())
    }

    /// Fits, keeping only the eligible rows whose errors are within `limit`.
    fn settle_under(&self, cx: &Context, fit: &mut Huber, trend: Trend, limit: f64) -> Result<()> {
        self.cut(cx, fit, trend, limit)?;
        fit.reweigh(cx)?;
        fit.settle(cx, |fit| self.cut(cx, fit, trend, limit))
    }

    /// Each row's error, in its own standard deviations.
    fn standard_errors(&self, cx: &Context, fit: &Huber, trend: Trend) -> Result<Vec<f64>> {
        cx.build(fit.errors.len(), |rows, sizes| {
            let [fitted, target, errors, own] =
                [&fit.fitted, &fit.target, &fit.errors, &self.own_scales]
                    .map(|all| &all[rows.start..][..sizes.len()]);
            dispatch!(cx.level(), _ => for (row, size) in sizes.iter_mut().enumerate() {
                let scale = fit.scale * trend.at_row(fitted[row], target[row]);
                *size = errors[row] / scale.max(own[row]);
            })
        })
    }

    fn cut(&self, cx: &Context, fit: &mut Huber, trend: Trend, mut limit: f64) -> Result<()> {
        let sizes = self.standard_errors(cx, fit, trend)?;
        let eligible = || sizes.iter().zip(&self.eligible).map(|(size, &each)| (size.abs(), each));
        // On few rows, each cut could shrink the scale for the next. A majority always stays.
        let majority = sizes.len() / 2 + 1;
        if eligible().filter(|&(size, eligible)| eligible & (size <= limit)).count() < majority {
            let mut sizes = those(eligible())?;
            let share = ((majority - 1) as f64 / (sizes.len() - 1) as f64).min(1.0);
            limit = quantile(&mut sizes, share);
        }
        for ((kept, &eligible), size) in fit.kept.iter_mut().zip(&self.eligible).zip(sizes) {
            *kept = eligible & (size.abs() <= limit);
        }
        Ok(())
    }

    /// Real errors with heavy tails have two of them, but faults mostly lie on one side.
    fn final_cut(&self, cx: &Context, fit: &Huber, trend: Trend) -> Result<f64> {
        let sizes = self.standard_errors(cx, fit, trend)?;
        let mut limit = LEAST_CUT;
        for _ in 0..3 {
            let rows = sizes.iter().zip(&self.eligible);
            let mut inside =
                those(rows.map(|(&size, &eligible)| (size, eligible & (size.abs() < limit))))?;
            let lighter = f64::min(
                -quantile(&mut inside, TAIL_SHARE),
                quantile(&mut inside, 1.0 - TAIL_SHARE),
            );
            let earlier = std::mem::replace(&mut limit, LEAST_CUT.max(TAILS * lighter));
            if !sizes.iter().any(|size| (earlier..limit).contains(&size.abs())) {
                break;
            }
        }
        Ok(limit)
    }
}
