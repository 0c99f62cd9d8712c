//! The least shortfall of a set of picks in two objectives.
//!
//! The picks that no other pick dominates form a staircase. Along it, the shortfall from a target
//! rises in the first objective and falls in the second, so the best pick is next to where the two
//! cross. Neighbouring targets cross at about the same step, so each search starts from the last.

/// Points that rise in the first objective and fall in the second, both of which are minimised.
pub struct Staircase<'a> {
    steps: &'a [[f64; 2]],
    /// The first step at which the last target's first shortfall was the greater, or the end.
    crossing: usize,
}

impl<'a> Staircase<'a> {
    pub fn new(steps: &'a [[f64; 2]]) -> Self {
        Self { steps, crossing: 0 }
    }

    #[inline(always)]
    pub fn least_shortfall(&mut self, target: [f64; 2]) -> f64 {
        let of = |step: &[f64; 2]| [0, 1].map(|at| shortfall(step[at], target[at]));
        let is_early = |[first, second]: [f64; 2]| first < second;
        let around = |at: usize| [at.wrapping_sub(1), at].map(|at| self.steps.get(at).map(of));
        let [mut before, mut after] = around(self.crossing);
        if !before.is_none_or(is_early) || after.is_some_and(is_early) {
            self.crossing = self.steps.partition_point(|step| is_early(of(step)));
            [before, after] = around(self.crossing);
        }
        let before = before.map_or(f64::INFINITY, |[_, second]| second);
        after.map_or(before, |[first, _]| first.min(before))
    }
}

/// This is one objective's term of [`super::shapes::Shortfall`].
#[inline(always)]
pub fn shortfall(value: f64, target: f64) -> f64 {
    if value > target { (value - target) / target.abs() } else { 0.0 }
}
