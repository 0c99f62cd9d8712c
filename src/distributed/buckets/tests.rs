use bytemuck::Zeroable;

use super::*;
use crate::metrics::Ties;
use crate::order::{Column, NanPolicy};
use crate::pareto::Falloff;
use crate::runtime::Context;
use crate::scoring::{Admission, Fidelity, Groups, score_by_group};
use crate::testing::{contexts, patterns};

fn by_bucket<T: Clone>(parts: &[Bucketed<T>]) -> Vec<Vec<T>> {
    let mut buckets = vec![Vec::new(); parts[0].sizes.len()];
    for Bucketed { items, sizes } in parts {
        let mut items = items.iter().cloned();
        for (bucket, &size) in buckets.iter_mut().zip(sizes) {
            bucket.extend(items.by_ref().take(size as usize));
        }
    }
    buckets
}

fn in_buckets(cx: &Context, columns: SpaceRows, falloff: Falloff) -> Fidelity {
    let partitioner = Partitioner::new(cx, columns, falloff, 40).unwrap();
    let (keyed, mut total, estimates) = partitioner.distribute(cx, columns, falloff).unwrap();
    let actual = keyed.sizes.clone();
    let mut keep = |partial| total = total.plus(partial);
    let (mut second, mut third) = (Vec::new(), Vec::new());
    for (bucket, keyed) in by_bucket(&[keyed]).iter().enumerate() {
        let (bucketed, partial) = partitioner.actual_stage(cx, bucket, keyed).unwrap();
        keep(partial);
        second.push(bucketed);
    }
    for (bucket, keyed) in by_bucket(&second).iter().enumerate() {
        let (bucketed, partial) =
            partitioner.estimate_stage(cx, bucket, keyed, [&actual, &estimates]).unwrap();
        keep(partial);
        third.push(bucketed);
    }
    let buckets = by_bucket(&third).into_iter().enumerate();
    let mut cells =
        buckets.map(|(bucket, rows)| partitioner.weight_stage(cx, bucket, &rows).unwrap());
    let mut all = cells.next().unwrap();
    cells.for_each(|later| all.extend(cx, &later).unwrap());
    total.plus(all.partial).finish(columns.1.len(), false, Ties::Adjusted)
}

#[test]
fn match_the_space_in_memory() {
    let (cx, shapes) = (&contexts()[0], patterns(500));
    let finite = || shapes.iter().filter(|values| values.iter().all(|value| value.is_finite()));
    for (actual, other) in finite().zip(finite().cycle().skip(2)) {
        for (estimate, s) in shapes.iter().zip([1000.0, 0.0, 3.0].into_iter().cycle()) {
            let objectives = [Column::from_floats(actual), Column::from_floats(other)];
            let (estimates, falloff) = ([Column::from_floats(estimate)], Falloff { s, k: 1.0 });
            let options =
                (falloff, Ties::Adjusted, Admission { policy: NanPolicy::Raise, outcomes: None });
            let whole = score_by_group(cx, &objectives, &estimates, Groups(None), options);
            let [expected, found] =
                [whole.unwrap()[0][0], in_buckets(cx, (&objectives, &estimates[0]), falloff)];
            let figures =
                |of: Fidelity| [of.fm_rho, of.wfm_rho, of.fm_tau, of.wfm_tau, of.effective_n];
            for (a, b) in figures(expected).into_iter().zip(figures(found)) {
                let is_same = (a - b).abs() <= 1e-12 * a.abs().max(1.0) || a.is_nan() && b.is_nan();
                assert!(is_same, "{expected:?} {found:?}");
            }
            assert_eq!((expected.caveat, expected.front_size), (found.caveat, found.front_size));
        }
    }
}

#[test]
fn counts_stay_exact_past_64_bits() {
    let big = 1 << 40;
    let cells = |counts: [u64; 4]| ContingencyTable {
        width: 2,
        counts: counts.into(),
        weights: counts.map(|count| count as f64).into(),
        partial: PartialSums::zeroed(),
    };
    let mut all = cells([big + 1, big, 0, 0]);
    all.extend(&contexts()[0], &cells([0, 0, big, big - 1])).unwrap();
    let big = i128::from(big);
    assert_eq!(all.partial.pairs[..2], [4 * big * big - 1, -1]);
    assert_eq!(all.pairs_within(1.0).pairs[..2], [2 * big * (4 * big - 1), -1]);
}
