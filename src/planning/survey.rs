//! Works out which simulated designs make up the sample, and how many designs each stands for.

use super::allocation::Planned;
use super::frame::State;
use super::{CERTAIN, Frame, LEFT_OUT, RESERVE};
use crate::Result;
use crate::order::{Buckets, Rows};
use crate::runtime::{Context, buffer};

/// Designs that are still blank may be the slow ones. A sample gets intervals only if at most this
/// share is blank. `docs/planning.md` says how much even that can cost.
const MOST_BLANK: f64 = 0.05;

pub struct Survey {
    /// The pool and all designs with a result, in an order that does not depend on the table's.
    pub population: Vec<u32>,
    /// The sample, stratum after stratum, as positions in `population`.
    pub sample: Vec<u32>,
    /// How many designs each one of `sample` stands for.
    pub expansions: Vec<f64>,
    /// Positions in `sample`.
    pub strata: Buckets,
    /// The last round that the sample includes.
    pub round: u8,
    /// Whether nearly all designs that were drawn up to that round have a result.
    pub is_complete: bool,
}

impl Survey {
    pub fn new(cx: &Context, frame: &Frame, rows: &Rows, plan: &Planned) -> Result<Self> {
        let has_result = |row: u32| frame.state(row) != State::Unsimulated;
        let is_whole = rows.iter().all(has_result);
        // A space that was simulated in full needs no plan.
        let stratum_of = |row: u32| match plan.strata[row as usize] {
            _ if is_whole => CERTAIN,
            LEFT_OUT if frame.state(row) == State::Working => CERTAIN,
            stratum => stratum,
        };
        let mut population = buffer::collect(rows.iter())?;
        population.retain(|&row| stratum_of(row) >= CERTAIN || frame.state(row) == State::Working);
        let population = frame.sorted(cx, &population, |row| plan.tag(row))?;
        let (round, is_complete) = last_complete_round(&population, plan, has_result);

        let numbers = cx.gather(&population, |row| stratum_of(row as u32))?;
        let count = numbers.iter().max().map_or(0, |&last| last as usize + 1);
        let members = Buckets::of_all(cx, &numbers, count, |at| at as u32)?;
        let pooled = numbers.iter().filter(|&&stratum| stratum > CERTAIN).count();
        let reserve = rows.iter().filter(|&row| stratum_of(row) == RESERVE).count();
        let thinning = 1.0 + reserve as f64 / pooled.max(1) as f64;

        let (mut sample, mut expansions, mut ends) = (Vec::new(), Vec::new(), Vec::new());
        let mut designs = 0.0;
        for stratum in CERTAIN as usize..count {
            let mut drawn = buffer::copy(members.get(stratum))?;
            let size = drawn.len() as f64 * if stratum > CERTAIN as usize { thinning } else { 1.0 };
            let row = |at: &u32| population[*at as usize];
            if !drawn.iter().map(row).all(has_result) {
                drawn.retain(|at| (1..=round).contains(&plan.drawn[row(at) as usize]));
            }
            let expansion = size / drawn.len() as f64;
            drawn.retain(|at| has_result(row(at)));
            buffer::extend(&mut expansions, drawn.iter().map(|_| expansion))?;
            buffer::extend(&mut sample, drawn.into_iter())?;
            designs += size;
            // A stratum needs two results for a variance, and with fewer it joins the next.
            if sample.len() >= ends.last().map_or(0, |&(end, _)| end) + 2 {
                buffer::push(&mut ends, (sample.len(), std::mem::take(&mut designs)))?;
            }
        }
        let last = ends.pop().map_or(0.0, |(_, own)| own);
        buffer::push(&mut ends, (sample.len(), last + designs))?;

        // The designs with a result also stand for the blank ones in their stratum.
        let mut starts = buffer::with_capacity(ends.len() + 1)?;
        starts.push(0);
        for (end, designs) in ends {
            let own = &mut expansions[starts[starts.len() - 1] as usize..end];
            let scale = designs / own.iter().sum::<f64>();
            own.iter_mut().for_each(|expansion| *expansion *= scale);
            starts.push(end as u32);
        }
        let strata = Buckets { items: buffer::collect(0..sample.len() as u32)?, starts };
        Ok(Self {
            population,
            sample,
            expansions,
            strata,
            round,
            is_complete: is_complete || is_whole,
        })
    }

    /// See [`Expanded::pair_excess`](crate::metrics::Expanded::pair_excess).
    pub fn pair_excess(&self) -> Result<Vec<f64>> {
        let excess = |(rows, designs): (f64, f64)| (1.0 - rows / designs) / (rows - 1.0);
        buffer::collect(self.sizes().map(excess))
    }

    /// Turns each row's influence into independent terms whose squares add up to the variance.
    /// They are Helmert's contrasts within each stratum, with a finite population correction.
    pub fn contrasts(&self, influences: &[f64]) -> Result<Vec<f64>> {
        let mut contrasts = buffer::with_capacity(influences.len())?;
        for (stratum, (rows, designs)) in self.sizes().enumerate() {
            let scale = (1.0 - rows / designs) * rows / (rows - 1.0);
            let mut sum = 0.0;
            for (before, influence) in influences[self.strata.span(stratum)].iter().enumerate() {
                let before = before as f64;
                if before > 0.0 && scale > 0.0 {
                    let gap = influence - sum / before;
                    contrasts.push(gap * (scale * before / (before + 1.0)).sqrt());
                }
                sum += influence;
            }
        }
        Ok(contrasts)
    }

    /// Yields each stratum's number of sampled rows, and of designs.
    fn sizes(&self) -> impl ExactSizeIterator<Item = (f64, f64)> {
        let spans = (0..self.strata.starts.len() - 1).map(|stratum| self.strata.span(stratum));
        spans.map(|span| (span.len() as f64, self.expansions[span].iter().sum()))
    }
}

/// Returns the last round up to which few draws are blank. If there is none, it returns the last
/// round that has any result, and false.
fn last_complete_round(
    rows: &[u32],
    plan: &Planned,
    has_result: impl Fn(u32) -> bool,
) -> (u8, bool) {
    let mut counts = [[0; 2]; 256];
    for &row in rows {
        counts[usize::from(plan.drawn[row as usize])][usize::from(has_result(row))] += 1;
    }
    let (mut complete, mut begun, mut blank, mut drawn) = (None, 0, 0, 0);
    for (round, [without, with]) in (0..=u8::MAX).zip(counts).skip(1) {
        (blank, drawn) = (blank + without, drawn + without + with);
        if with > 0 {
            begun = round;
            if f64::from(blank) <= MOST_BLANK * f64::from(drawn) {
                complete = Some(round);
            }
        }
    }
    (complete.unwrap_or(begun), complete.is_some())
}
