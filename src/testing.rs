//! Inputs and contexts that the kernels' tests share.

use crate::runtime::{Context, supported_levels};

/// Returns a serial context for each supported instruction set, and one threaded context.
pub fn contexts() -> Vec<Context> {
    let levels = supported_levels();
    let widest = levels[levels.len() - 1].1;
    let serial = levels.into_iter().map(|(_, level)| Context::serial(level));
    serial.chain([Context::threaded(widest)]).collect()
}

/// Returns columns that are hard to sort: tied, nearly equal, extreme or already ordered values.
pub fn patterns(len: usize) -> Vec<Vec<f64>> {
    let mut rng = fastrand::Rng::with_seed(len as u64);
    let odd = [f64::NEG_INFINITY, -1e308, -5e-324, -0.0, 0.0, 5e-324, 0.1, f64::INFINITY];
    let shapes: [&dyn Fn(usize, f64) -> f64; 11] = [
        &|_, random| (random * 30.0).exp(),
        &|_, random| random - 0.5,
        &|_, random| (random * 5.0).floor() / 10.0,
        &|_, random| (random * len as f64 / 2.0).floor(),
        &|row, random| [-1.0, 1.0, 1e9][row % 3] * (1.0 + random * 1e-13),
        &|_, random| odd[(random * 8.0) as usize],
        &|row, random| if row == 0 { 1e300 } else { 1.0 + (random * 3e3).floor() * f64::EPSILON },
        &|row, _| row as f64,
        &|row, _| (row / 3) as f64 / 10.0,
        &|row, _| -(row as f64),
        &|_, _| 3.0,
    ];
    shapes.iter().map(|shape| (0..len).map(|row| shape(row, rng.f64())).collect()).collect()
}

/// Returns four permutations of `0..len`: random, nearly sorted, sorted and reversed.
pub fn permutations(len: usize) -> [Vec<u32>; 4] {
    let mut rng = fastrand::Rng::with_seed(len as u64);
    let sorted: Vec<u32> = (0..len as u32).collect();
    let (mut random, mut local) = (sorted.clone(), sorted.clone());
    rng.shuffle(&mut random);
    local.chunks_mut(100).for_each(|chunk| rng.shuffle(chunk));
    let reversed = sorted.iter().rev().copied().collect();
    [random, local, sorted, reversed]
}

/// Returns five design spaces by column: uniform points, a coarse grid, a plane on which every
/// point is Pareto-optimal, two concentric spheres, and a stack of planes.
pub fn clouds(len: usize, objectives: usize) -> Vec<Vec<Vec<f64>>> {
    let mut rng = fastrand::Rng::with_seed((len * objectives) as u64);
    type Transform = dyn Fn(f64, &[f64], usize) -> f64;
    let shapes: [&Transform; 5] = [
        &|value, _, _| value,
        &|value, _, _| (value * 5.0).floor(),
        &|value, point, _| value / point.iter().sum::<f64>(),
        &|value, point, row| {
            value / point.iter().map(|v| v * v).sum::<f64>().sqrt() * [1.0, 1.3][row % 2]
        },
        &|value, point, row| value / point.iter().sum::<f64>() + (row % 97) as f64 / 500.0,
    ];
    let points: Vec<Vec<f64>> =
        (0..len).map(|_| (0..objectives).map(|_| rng.f64()).collect()).collect();
    let column = |shape: &Transform, objective: usize| {
        points.iter().enumerate().map(|(row, point)| shape(point[objective], point, row)).collect()
    };
    shapes
        .iter()
        .map(|shape| (0..objectives).map(|objective| column(shape, objective)).collect())
        .collect()
}
