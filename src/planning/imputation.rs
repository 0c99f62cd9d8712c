//! Plausible fronts for a space that is only partly simulated.
//!
//! The weights depend on the true front and ranges, which a sample falls short of. So we fill in
//! the unsimulated designs many times, and take the weights of each completed space. This is
//! multiple imputation by local residual draws (Schenker and Taylor), on normal scores so that it
//! suits any distribution. The made-up values only shape the weights, and are never scored.

use std::iter::once;

use fastrand::Rng;
use statrs::distribution::{ContinuousCDF, Normal};

use super::Frame;
use super::frame::State;
use crate::Result;
use crate::linalg::{Cholesky, Matrix};
use crate::order::{Column, Ranking, Rows, argsort};
use crate::pareto::{Falloff, Front, distances};
use crate::runtime::{Context, buffer};

/// The completed spaces have about this many designs in all.
const IMPUTED_DESIGNS: usize = 1 << 21;
const MIN_IMPUTATIONS: usize = 8;
const MAX_IMPUTATIONS: usize = 32;
/// A design takes the residual of one of this many simulated designs with a like prediction.
const DONORS: usize = 24;
/// The standard deviation of the noise that smooths those residuals, as a share of theirs.
const SMOOTHING: f64 = 0.4;
/// More columns would fit a sample's noise, and leave residuals that are too small.
const MAX_PREDICTORS: usize = 8;
const RIDGE: f64 = 0.1;
/// No normal score is farther than this from the extremes of a sample.
const FARTHEST: f64 = 16.0;

pub struct Imputation {
    known: Vec<Column<'static>>,
    /// The normal scores of the known objectives and the estimates, for each design.
    predictors: Vec<Vec<f64>>,
    targets: Vec<Target>,
    /// The simulated designs, including those of the sample that failed.
    donors: Vec<u32>,
    is_unsimulated: Vec<bool>,
    /// Quantiles of the standard normal distribution, to draw noise from.
    noise: [f64; 256],
    /// Widens the residuals of a thinned space, so that its extremes are those of the whole.
    stretch: f64,
}

/// An objective that takes a simulation, turned so that smaller is better.
struct Target {
    /// Both have an entry for each design, which is NaN unless the design is known to work.
    values: Vec<f64>,
    scores: Vec<f64>,
    /// The `(score, value)` corners of the curve that turns a normal score into a value.
    knots: Vec<(f64, f64)>,
}

impl Imputation {
    /// `rows` are a part of a space with this many `designs`. `expansion` says how many designs the
    /// simulated one at each position stands for, and is 0 outside the sample.
    pub fn new(
        cx: &Context,
        frame: &Frame,
        rows: &[u32],
        expansion: impl Fn(usize) -> f64,
        designs: usize,
    ) -> Result<Self> {
        let mut believed = frame.believed(cx, rows)?;
        believed.rotate_right(frame.known.len());
        let predictors = cx.map(believed.len().min(MAX_PREDICTORS), rows.len(), |at| {
            let ranks = Ranking::new(cx, &believed[at])?.doubled;
            cx.gather(&ranks, |doubled| {
                normal_score((doubled + 1) as f64 / (2 * rows.len()) as f64)
            })
        })?;
        believed.truncate(frame.known.len());
        let states = cx.gather(rows, |row| frame.states[row])?;
        let having = |test: &dyn Fn(State, usize) -> bool| {
            let mut found = buffer::collect(0..rows.len() as u32)?;
            found.retain(|&design| test(states[design as usize], design as usize));
            Ok(found)
        };
        let working = having(&|state, _| state == State::Working)?;
        let target = |actual: &Column| {
            let sign = if actual.descending { -1.0 } else { 1.0 };
            let values =
                cx.gather(&working, |design| sign * actual.value(rows[design] as usize))?;
            Target::new(cx, values, &working, |at| expansion(at).max(1.0), rows.len())
        };
        Ok(Self {
            known: believed,
            predictors,
            targets: frame.actual.iter().map(target).collect::<Result<_>>()?,
            // Failures that were known without simulating say nothing of the other designs.
            donors: having(&|state, at| {
                state == State::Working || state == State::Failed && expansion(at) > 0.0
            })?,
            is_unsimulated: buffer::collect(states.iter().map(|&each| each == State::Unsimulated))?,
            noise: std::array::from_fn(|at| normal_score((at as f64 + 0.5) / 256.0)),
            stretch: ((designs as f64).ln() / (rows.len() as f64).ln()).max(1.0).sqrt(),
        })
    }

    /// Whether enough simulated designs work to say anything about the others.
    pub fn is_informed(&self) -> bool {
        !self.targets[0].knots.is_empty()
    }

    /// Calls `task` with the weights of each completed space. A design that fails has weight 0.
    pub fn map<T: Send>(
        &self,
        cx: &Context,
        falloff: Falloff,
        seed: u64,
        task: impl Fn(Vec<f64>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let len = self.is_unsimulated.len();
        let count = match self.is_unsimulated.contains(&true) {
            true => (IMPUTED_DESIGNS / len).clamp(MIN_IMPUTATIONS, MAX_IMPUTATIONS),
            false => 1,
        };
        let mut rng = Rng::with_seed(seed);
        let seeds = Vec::from_iter((0..count).map(|_| rng.u64(..)));
        cx.map(count, count * len, |number| {
            let completed = self.complete(cx, &mut Rng::with_seed(seeds[number]))?;
            task(self.weights(cx, &completed, falloff)?)
        })
    }

    /// Returns the weights that the simulated designs have among themselves, and then those if an
    /// unseen outlier doubled each range. No sample can rule one out, unless it is the whole space.
    pub fn found_weights(&self, cx: &Context, falloff: Falloff) -> Result<[Vec<f64>; 2]> {
        let unsimulated = self.is_unsimulated.iter().filter(|&&each| each).count();
        let chance = unsimulated as f64 / self.is_unsimulated.len() as f64;
        let with_outlier = |Target { values, knots, .. }: &Target| {
            let (best, worst) = (knots[1].1, knots[knots.len() - 2].1);
            let outlier = (worst + chance * worst - chance * best).min(f64::MAX);
            buffer::collect(values.iter().map(|&each| if each == worst { outlier } else { each }))
        };
        let widened = self.targets.iter().map(with_outlier).collect::<Result<Vec<_>>>()?;
        let found = Vec::from_iter(self.targets.iter().map(|each| &each.values));
        Ok([self.weights(cx, &found, falloff)?, self.weights(cx, &widened, falloff)?])
    }

    fn weights(
        &self,
        cx: &Context,
        actual: &[impl AsRef<[f64]>],
        falloff: Falloff,
    ) -> Result<Vec<f64>> {
        let len = self.is_unsimulated.len();
        let mut working = buffer::collect(0..len as u32)?;
        working
            .retain(|&design| actual.iter().all(|each| !each.as_ref()[design as usize].is_nan()));
        let working = Rows::Only(working);
        let actual = actual.iter().map(|values| Column::from_floats(values.as_ref()));
        let objectives = Vec::from_iter(actual.chain(self.known.iter().map(Column::view)));
        let points = working.of_each(cx, &objectives)?;
        let mut weights = distances(cx, &points, &Front::new(cx, &points)?)?;
        falloff.apply(cx, &mut weights)?;
        working.spread(weights, len, 0.0)
    }

    /// Fills in one objective after another, so that each can follow those before it.
    fn complete(&self, cx: &Context, rng: &mut Rng) -> Result<Vec<Vec<f64>>> {
        let (mut completed, mut all_scores) = (Vec::new(), Vec::<Vec<f64>>::new());
        for target in &self.targets {
            let predictors = all_scores.iter().chain(&self.predictors).take(MAX_PREDICTORS);
            let predicted = self.predict(cx, &Vec::from_iter(predictors), target, rng)?;
            let mut donors = buffer::collect(self.donors.iter().map(|&donor| donor as usize))?;
            // A design fails along with its first donor, so later objectives need none that failed.
            donors.retain(|&donor| completed.is_empty() || !target.scores[donor].is_nan());
            rng.shuffle(&mut donors);
            donors.sort_by(|&first, &second| predicted[first].total_cmp(&predicted[second]));
            let levels = buffer::collect(donors.iter().map(|&donor| predicted[donor]))?;
            let residuals = donors.iter().map(|&donor| target.scores[donor] - predicted[donor]);
            let residuals = buffer::collect(residuals)?;

            let width = DONORS.min(donors.len());
            let moments = buffer::collect(residuals.windows(width).map(mean_and_deviation))?;

            let (mut values, mut scores) =
                (buffer::copy(&target.values)?, buffer::copy(&target.scores)?);
            for design in (0..values.len()).filter(|&design| self.is_unsimulated[design]) {
                let level = predicted[design];
                let mut place = levels.partition_point(|&each| each < level);
                if levels.get(place) == Some(&level) {
                    place = rng.usize(place..=levels.partition_point(|&each| each <= level));
                }
                let first = place.saturating_sub(width / 2).min(moments.len() - 1);
                let (mean, deviation) = moments[first];
                let own = residuals[first + rng.usize(..width)] - mean;
                let noise = deviation * self.noise[usize::from(rng.u8(..))];
                let residual = (1.0 - SMOOTHING * SMOOTHING).sqrt() * own + SMOOTHING * noise;
                scores[design] = level + mean + self.stretch * residual;
                values[design] = interpolate(&target.knots, scores[design]);
            }
            scores.iter_mut().filter(|score| score.is_nan()).for_each(|score| *score = 0.0);
            completed.push(values);
            all_scores.push(scores);
        }
        Ok(completed)
    }

    /// Predicts each design's score by a fit that may bend at the median of each predictor. A
    /// Bayesian bootstrap of the simulated designs makes it vary as much as it is uncertain.
    fn predict(
        &self,
        cx: &Context,
        predictors: &[&Vec<f64>],
        target: &Target,
        rng: &mut Rng,
    ) -> Result<Vec<f64>> {
        let terms = |design: usize| {
            once(1.0)
                .chain(predictors.iter().flat_map(move |each| [each[design], each[design].abs()]))
        };
        let size = 1 + 2 * predictors.len();
        let (mut gram, mut slopes) = (Matrix::zeros(size, size)?, vec![0.0; size]);
        let donors = self.donors.iter().map(|&donor| donor as usize);
        for donor in donors.filter(|&donor| !target.scores[donor].is_nan()) {
            let weight = -(1.0 - rng.f64()).ln();
            for (at, term) in terms(donor).enumerate() {
                slopes[at] += weight * term * target.scores[donor];
                let products = gram[at].iter_mut().zip(terms(donor));
                products.for_each(|(sum, other)| *sum += weight * term * other);
            }
        }
        Cholesky::new(cx, &gram, size, |_| RIDGE)?.solve(&mut slopes);
        let predict = |design| terms(design).zip(&slopes).map(|(term, slope)| term * slope).sum();
        buffer::collect((0..self.is_unsimulated.len()).map(predict))
    }
}

impl Target {
    /// `values` belong to the `working` ones of `len` designs.
    fn new(
        cx: &Context,
        values: Vec<f64>,
        working: &[u32],
        expansion: impl Fn(usize) -> f64,
        len: usize,
    ) -> Result<Self> {
        let (mut scores, mut knots) = (buffer::zeroed(values.len())?, Vec::new());
        if values.len() >= 2 {
            let expansion = |at: &u32| expansion(working[*at as usize] as usize);
            let order = argsort(cx, &Column::from_floats(&values))?.order;
            let (total, mut below) = (order.iter().map(expansion).sum::<f64>(), 0.0);
            for tied in order.chunk_by(|&a, &b| values[a as usize] == values[b as usize]) {
                let middle = below + tied.iter().map(expansion).sum::<f64>() / 2.0;
                for at in tied {
                    scores[*at as usize] = normal_score(middle / total);
                    // Each design has a knot, so a best value that many share is not passed.
                    let score = normal_score((below + expansion(at) / 2.0) / total);
                    buffer::push(&mut knots, (score, values[*at as usize]))?;
                    below += expansion(at);
                }
            }
            // Each tail goes on with the slope of its last standard deviation.
            let [low, high] =
                [(knots[0], -1.0), (knots[knots.len() - 1], 1.0)].map(|(end, way)| {
                    let slope = end.1 - interpolate(&knots, end.0 - way);
                    (end.0 + way * FARTHEST, (end.1 + slope * FARTHEST).clamp(f64::MIN, f64::MAX))
                });
            buffer::extend(&mut knots, [high, low].into_iter())?;
            knots.rotate_right(1);
        }
        let working = Rows::Only(buffer::copy(working)?);
        let [values, scores] = [values, scores].map(|each| working.spread(each, len, f64::NAN));
        Ok(Self { values: values?, scores: scores?, knots })
    }
}

fn normal_score(share: f64) -> f64 {
    Normal::standard().inverse_cdf(share)
}

/// Follows the line through `knots`, which is level beyond them. NaN gives NaN.
fn interpolate(knots: &[(f64, f64)], score: f64) -> f64 {
    let next = knots.partition_point(|knot| knot.0 < score).clamp(1, knots.len() - 1);
    let ((left, low), (right, high)) = (knots[next - 1], knots[next]);
    let share = ((score - left) / (right - left)).clamp(0.0, 1.0);
    (low * (1.0 - share) + high * share).clamp(low, high)
}

/// Passes over NaN, which is the residual of a design that failed.
fn mean_and_deviation(residuals: &[f64]) -> (f64, f64) {
    let working = residuals.iter().filter(|residual| !residual.is_nan());
    let count = working.clone().count() as f64;
    let mean = working.clone().sum::<f64>() / count;
    let squares = working.map(|residual| (residual - mean).powi(2)).sum::<f64>();
    (mean, (squares / (count - 1.0).max(1.0)).sqrt())
}
