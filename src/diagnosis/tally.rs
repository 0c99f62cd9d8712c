//! Adds up one parameter's pairs and tests over its lines.
//!
//! Pairs are counted between rows, as τ's definition has it. Tests are made between designs, each
//! with the mean ranks of its rows, so that repeating a row adds no evidence. Short lines compare
//! all their pairs, and long ones go to the kernels that serve whole columns.

use super::evidence::{Evidence, Response, Variation};
use super::findings::Tests;
use crate::Result;
use crate::metrics::PairSums;
use crate::order::{Column, Ranking};
use crate::runtime::{Context, buffer};

const SHORT_LINE: usize = 96;

/// A row of a line.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct Point {
    pub row: u32,
    /// The number of its value of the parameter.
    pub value: u32,
    /// The doubled ranks of its actual value and its estimate, in the whole space.
    pub ranks: [u32; 2],
}

/// The rows of a line that have one value.
#[derive(Clone, Copy)]
struct Design {
    value: usize,
    /// Where its rows start and end in the line.
    rows: [usize; 2],
    ranks: [f64; 2],
    /// The pairs among its own rows, which are not neighbours.
    repeats: PairSums<i64>,
}

/// The sums for a parameter or for one of its steps.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub pairs: PairSums<i64>,
    pub tests: Tests,
}

pub struct Tallies<'a> {
    cx: &'a Context,
    /// The share of a change in the actual rank that the estimate's rank should show at least.
    due_share: f64,
    whole: Tally,
    /// The step from each value to the next.
    pub steps: Vec<Tally>,
    /// How the actual values respond to the parameter, and how the estimates do.
    responses: [Response; 2],
    pub variation: Variation,
    /// The current line, and the centred ranks that its actual values and estimates have within it.
    designs: Vec<Design>,
    centred: [Vec<f64>; 2],
}

impl<'a> Tallies<'a> {
    pub fn new(cx: &'a Context, values: usize, due_share: f64) -> Result<Self> {
        Ok(Self {
            cx,
            due_share,
            whole: Tally::default(),
            steps: buffer::collect(std::iter::repeat_n(Tally::default(), values))?,
            responses: [Response::new(values)?, Response::new(values)?],
            variation: Variation::default(),
            designs: Vec::new(),
            centred: Default::default(),
        })
    }

    /// Adds a line, and returns the sums of its pairs of neighbours.
    pub fn add(&mut self, line: &[Point]) -> Result<PairSums<i64>> {
        self.load(line)?;
        let pairs = between(self.cx, line, &self.designs)?;
        self.whole.pairs = self.whole.pairs.zip_with(pairs, |total, more| total + more);
        self.add_steps(line, pairs)?;
        self.rank_within_line()?;
        let (designs, [actual, estimated]) = (&self.designs, &self.centred);
        let (count, tests) = (designs.len() as f64, &mut self.whole.tests);
        tests.agreement += Evidence::of(designs.len(), |at| [actual[at], estimated[at]]);
        tests.best_case += Evidence::of_equal_orders(count);
        self.variation.add(designs.len(), |at| designs[at].ranks[0]);
        for (response, ranks) in self.responses.iter_mut().zip(&self.centred) {
            response.add(|at| designs[at].value, ranks);
        }
        Ok(pairs)
    }

    /// Completes the tests of the parameter as a whole. `lines` must be those that were added.
    pub fn finish<'b>(&mut self, lines: impl Iterator<Item = &'b [Point]>) -> Result<Tally> {
        let (mut whole, shapes) = (self.whole, self.responses.each_ref().map(Response::test));
        whole.tests.no_response = Some(shapes.map(|(p_value, _)| p_value));
        if !whole.tests.may_be_ignored() {
            return Ok(whole);
        }
        for line in lines {
            self.load(line)?;
            let effect = |value: usize| self.responses[0].at(value, shapes[0].1);
            whole.tests.surplus += Evidence::of(self.designs.len(), |at| {
                [effect(self.designs[at].value), self.surplus(self.designs[at].ranks)]
            });
        }
        Ok(whole)
    }

    fn surplus(&self, [actual, estimated]: [f64; 2]) -> f64 {
        estimated - self.due_share * actual
    }

    fn load(&mut self, line: &[Point]) -> Result<()> {
        self.designs.clear();
        buffer::reserve(&mut self.designs, line.len())?;
        let mut start = 0;
        for rows in line.chunk_by(|first, second| first.value == second.value) {
            let (ranks, repeats) = match rows {
                [only] => (only.ranks.map(f64::from), PairSums::default()),
                _ => {
                    let total =
                        |side| rows.iter().map(|row| u64::from(row.ranks[side])).sum::<u64>();
                    let means = [0, 1].map(|side: usize| total(side) as f64 / rows.len() as f64);
                    (means, pair_sums(self.cx, rows)?)
                }
            };
            let (value, rows) = (rows[0].value as usize, [start, start + rows.len()]);
            self.designs.push(Design { value, rows, ranks, repeats });
            start = rows[1];
        }
        Ok(())
    }

    fn add_steps(&mut self, line: &[Point], line_pairs: PairSums<i64>) -> Result<()> {
        for both @ [from, to] in self.designs.array_windows() {
            if to.value != from.value + 1 {
                continue;
            }
            let pairs = match self.designs.len() {
                2 => line_pairs,
                _ => between(self.cx, &line[from.rows[0]..to.rows[1]], both)?,
            };
            let change = [0, 1].map(|side| to.ranks[side] - from.ranks[side]);
            let (surplus, step) = (self.surplus(change), &mut self.steps[from.value]);
            step.pairs = step.pairs.zip_with(pairs, |total, more| total + more);
            step.tests.add_pair(change.map(sign), surplus);
        }
        Ok(())
    }

    /// Like [`Ranking::centred`], the ranks are doubled.
    fn rank_within_line(&mut self) -> Result<()> {
        for (side, centred) in self.centred.iter_mut().enumerate() {
            let ranks = self.designs.iter().map(|design| design.ranks[side]);
            centred.clear();
            if ranks.len() <= SHORT_LINE {
                let beaten = |own: f64| ranks.clone().map(|other| order(own, other)).sum::<i32>();
                centred.extend(ranks.clone().map(|own| f64::from(beaten(own))));
            } else {
                let ranking = ranking_of(self.cx, ranks)?;
                buffer::extend(centred, (0..ranking.rows()).map(|at| ranking.centred(at)))?;
            }
        }
        Ok(())
    }
}

/// Sums the pairs of `rows` that belong to different `designs`.
#[inline(always)]
fn between(cx: &Context, rows: &[Point], designs: &[Design]) -> Result<PairSums<i64>> {
    let all = pair_sums(cx, rows)?;
    if rows.len() == designs.len() {
        return Ok(all);
    }
    Ok(designs.iter().fold(all, |sums, each| sums.zip_with(each.repeats, |all, own| all - own)))
}

#[inline(always)]
fn pair_sums(cx: &Context, rows: &[Point]) -> Result<PairSums<i64>> {
    if rows.len() > SHORT_LINE {
        let ranking = |side: usize| ranking_of(cx, rows.iter().map(|row| row.ranks[side].into()));
        let sums: [i128; 4] = PairSums::count(cx, &ranking(0)?, &ranking(1)?)?.into();
        return Ok(sums.map(|sum| sum as i64).into());
    }
    let mut sums = PairSums::<i32>::default();
    for (at, later) in rows.iter().enumerate() {
        for earlier in &rows[..at] {
            let [x, y] = [0, 1].map(|side| order(later.ranks[side], earlier.ranks[side]));
            sums = sums.zip_with([1, x * y, x & 1, y & 1].into(), |total, more| total + more);
        }
    }
    Ok(<[i32; 4]>::from(sums).map(i64::from).into())
}

fn ranking_of(cx: &Context, values: impl ExactSizeIterator<Item = f64>) -> Result<Ranking> {
    Ranking::new(cx, &Column::from_floats(&buffer::collect(values)?))
}

#[inline(always)]
fn order<T: PartialOrd>(first: T, second: T) -> i32 {
    i32::from(first > second) - i32::from(first < second)
}

#[inline(always)]
fn sign(change: f64) -> f64 {
    order(change, 0.0).into()
}
