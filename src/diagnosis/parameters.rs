//! Scores an estimate on the pairs of designs that differ in one parameter and no other.

use super::findings::{Family, Finding, Judged};
use super::inversions::{Costliest, Inversion, Stake, keep_costliest};
use super::lines::{Lines, Values, map_lines};
use super::tally::{Point, Tallies, Tally};
use crate::Result;
use crate::metrics::{Estimate, RankSums, Ties};
use crate::order::{Column, NanPolicy, Ranking, Rows, check_lengths};
use crate::pareto::Falloff;
use crate::runtime::{CHUNK, Context, buffer};
use crate::scoring::{Admission, Geometry, Groups, Objective, map_spaces};

/// Under noise alone, an estimate's rank moves by about ρ times the actual rank's change. An
/// estimate that ignores a parameter shows clearly less than this share of that.
const DUE_SHARE: f64 = 0.75;
/// This stands in for a lower ρ, since an estimate that follows nothing ignores every parameter.
const LEAST_RHO: f64 = 0.25;

/// What was found for one estimate in one design space. Its rows are those of the table.
pub struct Diagnosis<T = Judged> {
    pub rows: usize,
    pub parameters: Vec<Parameter<T>>,
    pub inversions: Vec<Inversion>,
}

pub struct Parameter<T = Judged> {
    /// The number of its distinct values.
    pub values: usize,
    pub outcome: T,
    /// The steps that have pairs, by rising value.
    pub steps: Vec<Step<T>>,
}

pub struct Step<T = Judged> {
    /// A row with the lower value, and a row with the higher one.
    pub examples: [u32; 2],
    /// How often the actual value rises, minus how often it falls; and the same for the estimate.
    pub trends: [f64; 2],
    pub outcome: T,
}

/// Diagnoses each estimate in each group, group after group. The estimates take turns to belong to
/// each of the first `estimated` objectives. An estimate's tests are corrected over all groups.
pub fn diagnose_by_group(
    cx: &Context,
    [objectives, estimates, parameters]: [&[Column]; 3],
    estimated: usize,
    (groups, admission): (Groups, Admission),
    (falloff, confidence): (Falloff, f64),
) -> Result<Vec<Diagnosis>> {
    check_lengths(parameters, objectives[0].len())?;
    let parameters = Estimate::check_each(cx, parameters, NanPolicy::Omit)?;
    let by_group =
        map_spaces(cx, (objectives, estimates), groups, admission, |space, estimates| {
            let Geometry { members, distances: mut weights, .. } = space;
            falloff.apply(cx, &mut weights)?;
            cx.map(estimates.len(), estimates.len() * weights.len(), |at| {
                let (actual, estimate) = (&objectives[at % estimated], estimates[at]);
                let needed = [&[estimate], &parameters[..]].concat();
                let Some(kept) = Estimate::complete_indices(&needed, &members.rows)? else {
                    return tally(cx, (&members.rows, &weights), actual, estimate, &parameters);
                };
                let weights = cx.gather(&kept, |index| weights[index])?;
                tally(cx, (&members.rows.pick(cx, kept)?, &weights), actual, estimate, &parameters)
            })
        })?;
    let families = cx.map(estimates.len(), 0, |at| {
        let tested = || by_group.iter().flat_map(|group| &group[at].parameters);
        let steps = tested().flat_map(|each| &each.steps).map(|step| &step.outcome);
        let parameters = Family::of_parameters(tested().map(|each| &each.outcome), confidence);
        Ok([parameters, Family::of_steps(steps, confidence)])
    })?;
    let tallied = buffer::flatten(by_group, |each| each)?;
    let rows = tallied.iter().map(|each| each.rows).sum();
    cx.map(tallied.len(), rows, |at| tallied[at].judged(&families[at % estimates.len()]))
}

impl Diagnosis<Tally> {
    fn judged(&self, [of_parameters, of_steps]: &[Family; 2]) -> Result<Diagnosis> {
        let parameter = |Parameter { values, outcome, steps }: &Parameter<Tally>| {
            let mut outcome = of_parameters.judge(outcome);
            if *values == 1 {
                outcome.finding = Finding::Constant;
            }
            let steps = steps.iter().map(|&Step { examples, trends, ref outcome }| Step {
                examples,
                trends,
                outcome: of_steps.judge(outcome),
            });
            Ok(Parameter { values: *values, outcome, steps: buffer::collect(steps)? })
        };
        let parameters = self.parameters.iter().map(parameter).collect::<Result<_>>()?;
        Ok(Diagnosis { rows: self.rows, parameters, inversions: buffer::copy(&self.inversions)? })
    }
}

fn tally(
    cx: &Context,
    (rows, weights): (&Rows, &[f64]),
    objective: &Column,
    estimate: Estimate,
    parameters: &[Estimate],
) -> Result<Diagnosis<Tally>> {
    let (count, is_maximized) = (rows.count(), objective.descending);
    let rising = Objective::new(objective, None).column;
    let actual = rows.of(cx, &rising)?;
    let (ranks, due_share) = ranks_of(cx, &actual, &rows.of(cx, estimate.column)?)?;
    let stakes = cx.build(count, |indices, stakes| {
        for (stake, index) in stakes.iter_mut().zip(indices) {
            let loss = if is_maximized { -actual.value(index) } else { actual.value(index) };
            *stake = Stake { loss, weight: weights[index] };
        }
    })?;
    let values = cx.map(parameters.len(), parameters.len() * count, |at| {
        Values::new(cx, &rows.of(cx, parameters[at].column)?)
    })?;
    let in_table = |index: u32| rows.row(index as usize) as u32;
    let found = map_lines(cx, &values, |at, lines| {
        let (examples, points) = (&values[at].examples, points_of(cx, &lines, &ranks)?);
        let each_line = || {
            let mut rest = &points[..];
            lines.lengths.iter().map_while(move |&length| rest.split_off(..length as usize))
        };
        let tallied_values = if points.is_empty() { 0 } else { examples.len() };
        let mut tallies = Tallies::new(cx, tallied_values, due_share)?;
        let mut costliest = Costliest::new(at, &stakes, is_maximized);
        for (number, line) in each_line().enumerate() {
            if number % CHUNK == 0 {
                cx.poll()?;
            }
            let pairs = tallies.add(line)?;
            if pairs.concordance < pairs.untied_actual.min(pairs.untied_estimate) {
                costliest.add(number, line)?;
            }
        }
        let (outcome, mut steps) = (tallies.finish(each_line())?, Vec::new());
        for (ends, &outcome) in examples.array_windows().zip(&tallies.steps) {
            if outcome.pairs.all > 0 {
                let (examples, trends) = (ends.map(in_table), outcome.tests.trends());
                buffer::push(&mut steps, Step { examples, trends, outcome })?;
            }
        }
        Ok((
            Parameter { values: examples.len(), outcome, steps },
            tallies.variation,
            costliest.found,
        ))
    })?;
    let (mut parameters, variations, inversions): (Vec<_>, Vec<_>, _) = found.into_iter().collect();
    for (parameter, own) in parameters.iter_mut().zip(&variations) {
        parameter.outcome.tests.only_noise = Some(own.test(&variations));
    }
    let mut inversions = buffer::flatten(inversions, |mut each: Inversion| {
        (each.better, each.preferred) = (in_table(each.better), in_table(each.preferred));
        each
    })?;
    keep_costliest(&mut inversions);
    Ok(Diagnosis { rows: count, parameters, inversions })
}

/// Returns each row's two doubled ranks, and the share of a change that the estimate should show.
fn ranks_of(cx: &Context, actual: &Column, estimate: &Column) -> Result<(Vec<[u32; 2]>, f64)> {
    let (actual, estimated) =
        cx.join(actual.len(), || Ranking::new(cx, actual), || Ranking::new(cx, estimate))?;
    let rho = RankSums::new(cx, &actual, &estimated)?.rho(Ties::Adjusted);
    let ranks = actual.doubled.iter().zip(&estimated.doubled).map(|(&x, &y)| [x, y]);
    Ok((buffer::collect(ranks)?, DUE_SHARE * rho.max(LEAST_RHO)))
}

fn points_of(cx: &Context, lines: &Lines, ranks: &[[u32; 2]]) -> Result<Vec<Point>> {
    cx.build(lines.rows.len(), |places, points| {
        for (point, place) in points.iter_mut().zip(places) {
            let row = lines.rows[place];
            *point = Point { row, value: lines.values[place], ranks: ranks[row as usize] };
        }
    })
}
