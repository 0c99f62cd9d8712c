//! Finds the lines of a design space. A parameter's line is a set of designs that agree in every
//! other parameter, so two designs differ in that parameter alone only if they share a line.
//!
//! The simple algorithm sorts the rows by all other parameters, once for each parameter. We instead
//! pack those into one key, and renumber the keys whenever they would overflow. Each half of the
//! parameters shares the key of the other half, so `p` parameters take `p log p` passes.

use crate::Result;
use crate::order::{Column, Kind, argsort, number_values};
use crate::runtime::{Context, buffer};

/// A parameter's distinct values, numbered in rising order.
pub struct Values {
    pub numbers: Vec<u32>,
    /// For each value, a row that has it.
    pub examples: Vec<u32>,
}

impl Values {
    pub fn new(cx: &Context, column: &Column) -> Result<Self> {
        let (numbers, examples) = match column.is_empty() {
            true => Default::default(),
            false => number_values(cx, column)?,
        };
        Ok(Self { numbers, examples })
    }

    fn bits(&self) -> u32 {
        self.examples.len().next_power_of_two().ilog2()
    }
}

/// The rows of one parameter's lines, line after line and by rising value within each. Lines with
/// one value are left out. The order of the lines does not depend on that of the rows.
#[derive(Default)]
pub struct Lines {
    pub rows: Vec<u32>,
    /// The number of each row's value.
    pub values: Vec<u32>,
    pub lengths: Vec<u32>,
}

/// A key for each row, which is equal for rows that agree in some of the parameters.
struct Keys {
    keys: Vec<u64>,
    bits: u32,
    /// Whether all keys are known to differ, so that no further parameter can matter.
    are_distinct: bool,
}

impl Keys {
    fn column(&self) -> Column<'_> {
        Column::strided(Kind::Unsigned, (&self.keys).into(), 1)
    }

    /// Appends each of `parameters`, so that the last one is in the lowest bits.
    fn with(&self, cx: &Context, parameters: &[Values]) -> Result<Self> {
        if self.are_distinct {
            return Ok(Self { keys: Vec::new(), ..*self });
        }
        let mut joint = Self { keys: buffer::copy(&self.keys)?, ..*self };
        for parameter in parameters {
            let bits = parameter.bits();
            if joint.bits + bits > u64::BITS {
                let dense = Values::new(cx, &joint.column())?;
                if dense.examples.len() == joint.keys.len() {
                    return Ok(Self { keys: Vec::new(), bits: 0, are_distinct: true });
                }
                joint.keys.iter_mut().zip(&dense.numbers).for_each(|(key, &to)| *key = to.into());
                joint.bits = dense.bits();
            }
            cx.update(&mut joint.keys, |rows, keys| {
                for (key, &number) in keys.iter_mut().zip(&parameter.numbers[rows]) {
                    *key = *key << bits | u64::from(number);
                }
            })?;
            joint.bits += bits;
        }
        Ok(joint)
    }
}

/// Calls `task` with each parameter's position and lines. There must be at least one parameter.
pub fn map_lines<T: Send>(
    cx: &Context,
    parameters: &[Values],
    task: impl Fn(usize, Lines) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let keys = buffer::zeroed(parameters[0].numbers.len())?;
    descend(cx, Keys { keys, bits: 0, are_distinct: false }, parameters, 0, &task)
}

/// `others` holds all parameters but `parameters`, whose positions start at `first`.
fn descend<T: Send>(
    cx: &Context,
    others: Keys,
    parameters: &[Values],
    first: usize,
    task: &(impl Fn(usize, Lines) -> Result<T> + Sync),
) -> Result<Vec<T>> {
    if let [parameter] = parameters {
        let lines = lines_of(cx, others, parameter)?;
        return Ok(vec![task(first, lines)?]);
    }
    let (left, right) = parameters.split_at(parameters.len() / 2);
    let (mut found, later) = cx.join(
        others.keys.len() * parameters.len(),
        || descend(cx, others.with(cx, right)?, left, first, task),
        || descend(cx, others.with(cx, left)?, right, first + left.len(), task),
    )?;
    found.extend(later);
    Ok(found)
}

fn lines_of(cx: &Context, others: Keys, parameter: &Values) -> Result<Lines> {
    let (mut lines, bits) = (Lines::default(), parameter.bits());
    let all = others.with(cx, std::slice::from_ref(parameter))?;
    if all.are_distinct || bits == 0 {
        return Ok(lines);
    }
    drop(others);
    let order = argsort(cx, &all.column())?.order;
    let keys = cx.gather(&order, |row| all.keys[row])?;
    let mut start = 0;
    (lines.rows, lines.values) =
        (buffer::with_capacity(keys.len())?, buffer::with_capacity(keys.len())?);
    for line in keys.chunk_by(|first, second| first >> bits == second >> bits) {
        if line.first() != line.last() {
            lines.rows.extend(&order[start..][..line.len()]);
            lines.values.extend(line.iter().map(|key| (key % (1 << bits)) as u32));
            buffer::push(&mut lines.lengths, line.len() as u32)?;
        }
        start += line.len();
    }
    Ok(lines)
}
