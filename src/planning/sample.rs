//! Measures an estimate on a sample, with each doubt that its intervals must allow for: the luck
//! of the draw, the true front, and the true ranges. `benches/planning.py` checks the constants.

use super::frame::State;
use super::imputation::Imputation;
use super::survey::Survey;
use super::{Frame, Scoring};
use crate::Result;
use crate::decisions::Spread;
use crate::metrics::{Caveat, Expanded, Linearised, MetricKind, PercentErrors, percent_error};
use crate::order::{Column, Rows};
use crate::runtime::sum::mean;
use crate::runtime::{Context, buffer};
use crate::scoring::Objective;

/// A variance from two draws in each stratum is too small in just those samples that miss a
/// model's rare gross errors, so the sampling errors count this many times.
const DRAW_DOUBT: f64 = 1.1;
/// The plausible fronts share one model, so they differ less from each other than from the true
/// front. Their spread counts this many times.
const FRONT_DOUBT: f64 = 3.0;

/// A survey's sample, with the weights that its rows may have.
pub struct Sample<'a> {
    frame: &'a Frame<'a>,
    survey: &'a Survey,
    scoring: Scoring,
    rows: Vec<u32>,
    pair_excess: Vec<f64>,
    /// The two [`Imputation::found_weights`], and then the weights from each plausible front.
    weights: Vec<Vec<f64>>,
}

pub struct Measured {
    /// In the order of [`MetricKind::ALL`].
    metrics: [Uncertain; 4],
    /// The number of sampled rows that work and have an estimate.
    pub rows: usize,
    pub rho_chance: f64,
    pub errors: PercentErrors,
    pub caveat: Option<Caveat>,
}

struct Uncertain {
    value: f64,
    /// Independent errors, whose squares add up to the variance.
    errors: Vec<f64>,
    /// The effective sample size, which is infinite if every design was simulated.
    size: f64,
    /// The reason why there is no confidence interval, if there is none.
    caveat: Option<Caveat>,
}

/// A metric under one set of weights, and its effective sample size.
type Weighted = (Linearised, f64);

impl<'a> Sample<'a> {
    pub fn new(
        cx: &Context,
        frame: &'a Frame,
        survey: &'a Survey,
        designs: usize,
        scoring: Scoring,
    ) -> Result<Self> {
        let Survey { population, sample, .. } = survey;
        let mut weights = Vec::new();
        if !sample.is_empty() {
            let (sampled, own) =
                (Rows::Only(buffer::copy(sample)?), buffer::copy(&survey.expansions)?);
            let expansions = sampled.spread(own, population.len(), 0.0)?;
            let imputation = Imputation::new(cx, frame, population, |at| expansions[at], designs)?;
            if imputation.is_informed() {
                let of_sample = |weights: Vec<f64>| cx.gather(sample, |at| weights[at]);
                for found in imputation.found_weights(cx, scoring.falloff)? {
                    weights.push(of_sample(found)?);
                }
                weights.extend(imputation.map(cx, scoring.falloff, scoring.seed, of_sample)?);
            }
        }
        let rows = cx.gather(sample, |at| population[at])?;
        Ok(Self { frame, survey, scoring, rows, pair_excess: survey.pair_excess()?, weights })
    }

    /// About how many rows' worth of sorting it takes to measure one estimate.
    pub fn work(&self) -> usize {
        16 * self.rows.len() * self.weights.len()
    }

    pub fn measure(&self, cx: &Context, actual: &Column, estimate: &Column) -> Result<Measured> {
        let actual = Objective::new(actual, None).column;
        let (mut expansions, mut scored) = (buffer::copy(&self.survey.expansions)?, Vec::new());
        for (expansion, &row) in expansions.iter_mut().zip(&self.rows) {
            match self.frame.state(row) == State::Working && !estimate.is_missing(row as usize) {
                true => buffer::push(&mut scored, (row as usize, *expansion))?,
                false => *expansion = 0.0,
            }
        }
        let (rows, errors) = (scored.len(), percent_errors(&actual, estimate, &scored));
        let is_constant = |column: &Column| {
            scored.iter().all(|&(row, _)| column.key(row) == column.key(scored[0].0))
        };
        let caveat = match rows {
            ..2 => Some(Caveat::TooFewRows),
            _ => Caveat::given([&actual, estimate].map(is_constant), &[]),
        };
        if caveat.is_some() {
            let undefined =
                |_| Uncertain { value: f64::NAN, errors: Vec::new(), size: f64::NAN, caveat };
            let metrics = MetricKind::ALL.map(undefined);
            return Ok(Measured { metrics, rows, rho_chance: f64::NAN, errors, caveat });
        }
        let [x, y] = [&actual, estimate].map(|column| column.take_or_worst(cx, &self.rows));
        let (strata, pair_excess) = (&self.survey.strata, &self.pair_excess[..]);
        let expanded = Expanded { columns: [x?, y?], expansions, strata, pair_excess };
        let (metrics, rho_chance) = self.metrics(cx, &expanded)?;
        let caveat = Caveat::given([false; 2], &metrics.each_ref().map(|metric| metric.value));
        Ok(Measured { metrics, rows, rho_chance, errors, caveat })
    }

    /// Returns the four metrics, and the level of WFM_ρ by chance.
    fn metrics(&self, cx: &Context, expanded: &Expanded) -> Result<([Uncertain; 4], f64)> {
        let (ranks, ties) = (expanded.ranks(cx)?, self.scoring.ties);
        let tau = |weights: &[f64]| {
            let (tau, pairs) = expanded.tau(cx, weights, ties)?;
            Ok((tau, self.effective_size(pairs.into_iter())))
        };
        let plain = |(metric, size): Weighted| self.uncertain(&[&metric], 0.0, size);
        let (fm_tau, size) = tau(&buffer::collect(self.rows.iter().map(|_| 1.0))?)?;
        let wfm_tau = cx.map(self.weights.len(), self.work(), |at| tau(&self.weights[at]))?;
        let (mut wfm_rho, mut chances) = (Vec::new(), Vec::new());
        for weights in &self.weights {
            let (rho, chance) = ranks.weighted_rho(weights, ties)?;
            let shares = expanded.expansions.iter().zip(weights).map(|(e, w)| e * w);
            wfm_rho.push((rho, self.effective_size(shares)));
            chances.push(chance);
        }
        let weighted = |each: &[Weighted]| {
            let (outlier, fronts) = (each[1].0.value - each[0].0.value, &each[2..]);
            let size = 1.0 / mean(fronts.iter().map(|(_, size)| 1.0 / size));
            self.uncertain(&Vec::from_iter(fronts.iter().map(|each| &each.0)), outlier, size)
        };
        let fm_rho = plain((ranks.rho(ties)?, size))?;
        let metrics = [fm_rho, weighted(&wfm_rho)?, plain((fm_tau, size))?, weighted(&wfm_tau)?];
        Ok((metrics, mean(chances.into_iter().skip(2))))
    }

    /// Pools a metric over the plausible fronts. An unseen outlier would change it by `outlier`.
    fn uncertain(&self, fronts: &[&Linearised], outlier: f64, size: f64) -> Result<Uncertain> {
        let value = mean(fronts.iter().map(|each| each.value));
        let influence = |row| DRAW_DOUBT * mean(fronts.iter().map(|each| each.influences[row]));
        let influences = buffer::collect((0..self.rows.len()).map(influence))?;
        let mut errors = self.survey.contrasts(&influences)?;
        let scale = FRONT_DOUBT / (fronts.len() as f64).sqrt();
        buffer::extend(&mut errors, fronts.iter().map(|each| scale * (each.value - value)))?;
        buffer::push(&mut errors, outlier)?;
        let caveat = if errors.iter().any(|error| error.is_nan()) {
            Some(Caveat::WeightOnTies)
        } else if !self.survey.is_complete {
            Some(Caveat::BlankDesigns)
        } else {
            (size < Spread::MIN_SIZE).then_some(Caveat::FewPoints)
        };
        Ok(Uncertain { value, errors, size, caveat })
    }

    /// Returns half of Kish's effective size of rows with these `shares` of a sum, as it takes two
    /// draws to see a stratum's variance. A row that stands only for itself adds no doubt.
    fn effective_size(&self, shares: impl Iterator<Item = f64> + Clone) -> f64 {
        let total = shares.clone().sum::<f64>();
        let doubt =
            |(share, expansion): (f64, &f64)| (share / total).powi(2) * (1.0 - 1.0 / expansion);
        0.5 / shares.zip(&self.survey.expansions).map(doubt).sum::<f64>()
    }
}

impl Measured {
    pub fn value(&self, kind: MetricKind) -> f64 {
        self.metrics[kind as usize].value
    }

    pub fn why_no_interval(&self, kind: MetricKind) -> Option<Caveat> {
        self.metrics[kind as usize].caveat
    }

    /// About how many of the sampled rows WFM_τ rests on.
    pub fn effective_size(&self) -> f64 {
        self.metrics[MetricKind::WfmTau as usize].size.clamp(0.0, self.rows as f64)
    }

    /// Returns the spread of a metric, or of its difference from that of `rival`.
    pub fn spread(&self, cx: &Context, kind: MetricKind, rival: Option<&Self>) -> Result<Spread> {
        let (own, rival) =
            (&self.metrics[kind as usize], rival.map(|each| &each.metrics[kind as usize]));
        if own.caveat.is_some() || rival.is_some_and(|rival| rival.caveat.is_some()) {
            return Ok(Spread::UNKNOWN);
        }
        Spread::new(cx, &own.errors, rival.map(|rival| &rival.errors[..]), own.size)
    }
}

/// `scored` holds rows with their expansions. The largest error is only that among them.
fn percent_errors(actual: &Column, estimate: &Column, scored: &[(usize, f64)]) -> PercentErrors {
    if estimate.descending || scored.len() < 2 {
        return PercentErrors::UNDEFINED;
    }
    let error = |row: usize| percent_error(actual.value(row), estimate.value(row));
    let designs = scored.iter().map(|(_, expansion)| expansion).sum::<f64>();
    PercentErrors {
        mean: scored.iter().map(|&(row, expansion)| expansion * error(row)).sum::<f64>() / designs,
        max: scored.iter().map(|&(row, _)| error(row)).fold(0.0, f64::max),
    }
}
