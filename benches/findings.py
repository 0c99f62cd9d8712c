"""How often `by_parameter` names a planted fault, and how often it blames a sound model.

Run python benches/findings.py with FIDCORE_DATA set. With --tuning, it runs the spaces and seeds
on which the tests' constants were chosen, which the report leaves out.
"""

import argparse
import os
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

import fidcore

DATA = Path(os.environ["FIDCORE_DATA"])
FAULTS = "backwards", "ignored"
# The noise of a model of real designs, as a share of a parameter's typical effect.
REAL_NOISE = 0.25


def simulated(levels, share, noise):
    """Makes grids in which log values add up effects, interactions and noise of measurement.

    A parameter's effect spans 0.3 to 1, and one in three is not monotonic. The last parameter has
    no effect, and the one before it has a tenth of the usual one, so neither gets a fault.
    """

    def make(rng):
        grid = np.indices(levels).reshape(len(levels), -1).T
        grid = grid[rng.permutation(len(grid))[: round(share * len(grid))]]
        shapes = [np.cumsum(rng.uniform(0.5, 1.5, count)) for count in levels]
        shapes = [rng.permutation(each) if rng.random() < 1 / 3 else each for each in shapes]
        spans = rng.uniform(0.3, 1, len(levels)) * rng.choice([-1, 1], len(levels))
        spans[-2:] *= 0.1, 0
        scaled = [(each - each.mean()) / np.ptp(each) for each in shapes]
        effects = spans * np.column_stack(
            [each[at] for each, at in zip(scaled, grid.T, strict=True)]
        )
        weights = np.triu(rng.normal(0, 0.3, (len(levels), len(levels))), 1)

        def value(effects):
            return effects.sum(axis=1) + np.einsum("ni,ij,nj->n", effects, weights, effects)

        def model(at, factor):
            return value(effects * np.where(np.arange(len(levels)) == at, factor, 1))

        actual = value(effects) + rng.normal(0, noise / 2, len(grid))
        return grid, actual, model, rng.integers(len(levels) - 2), noise

    return make


def real(grid, values, share):
    """Makes samples of a real space, in which a fault scales each design's departure from the mean
    of its line. It goes in a parameter whose effect is at least half of the median one."""
    values = np.log(np.asarray(values, float))
    grid = np.column_stack([np.unique(each, return_inverse=True)[1] for each in np.transpose(grid)])
    departures = []
    for at in range(grid.shape[1]):
        lines = np.unique(np.delete(grid, at, axis=1), axis=0, return_inverse=True)[1]
        departures.append(values - (np.bincount(lines, values) / np.bincount(lines))[lines])
    sizes = np.abs(departures).mean(axis=1)
    typical = np.median(sizes)

    def make(rng):
        rows = rng.permutation(len(grid))[: round(share * len(grid))]

        def model(at, factor):
            return (values + (factor - 1) * departures[at])[rows]

        planted = rng.choice(np.flatnonzero(sizes >= typical / 2))
        return grid[rows], values[rows], model, planted, REAL_NOISE * typical

    return make


def spaces(is_tuning):
    gpu = pl.read_csv(DATA / "gpu-convolution/data.csv", infer_schema_length=None)
    gpu = gpu.cast(dict.fromkeys(gpu.columns[7:], pl.Float64), strict=False).drop_nulls()
    if is_tuning:
        for share in (1, 0.3):
            yield f"4⁵ grid, {share:.0%}", simulated((4,) * 5, share, 0.05)
            yield f"6 × 4 × 3 × 4 grid, {share:.0%}", simulated((6, 4, 3, 4), share, 0.1)
            yield f"convolution on A4000, {share:.0%}", real(gpu[:, :7], gpu["A4000"], share)
        yield "30 × 20 × 3 × 3 grid, 5%", simulated((30, 20, 3, 3), 0.05, 0.07)
        yield "convolution on W7800, 10%", real(gpu[:, :7], gpu["W7800"], 0.1)
        return
    for levels, shares in {
        (5, 4, 3, 3, 2): (1, 0.5, 0.2),
        (8, 6, 5, 4, 3, 2): (1, 0.1, 0.02),
        (2,) * 12: (1, 0.1),
        (25, 12, 4, 4): (1, 0.05),
    }.items():
        name = " × ".join(map(str, levels)) if len(levels) < 12 else "2¹²"
        for share in shares:
            yield f"{name} grid, {share:.0%}", simulated(levels, share, 0.07)
    nas, macro = pl.read_csv(DATA / "nasbench-201/data.csv"), read_macro()
    for share in (1, 0.1):
        yield f"convolution on A6000, {share:.0%}", real(gpu[:, :7], gpu["A6000"], share)
        yield f"NAS-Bench-201 latency, {share:.0%}", real(nas[:, :6], nas["edgegpu_latency"], share)
        yield f"NAS-Bench-Macro, {share:.0%}", real(macro[0], macro[1]["mean_acc"], share)


def read_macro():
    table = pl.read_csv(DATA / "nasbench-macro/data.csv", schema_overrides={"arch": pl.String})
    return np.array([list(map(int, each)) for each in table["arch"]]), table


def has_alarm(found):
    return not {*found.finding, *found.steps.finding}.isdisjoint(FAULTS)


def trial(make, rng):
    """Yields what happened to a sound model, and to three with a fault."""
    grid, actual, model, planted, noise = make(rng)

    def diagnose(factor, noise):
        estimated = model(planted, factor).round(9) + rng.normal(0, noise, len(grid))
        return fidcore.by_parameter(actual, estimated, grid)

    if has_alarm(diagnose(1, noise)):
        yield "false alarm"
    for kind, found in {
        "backwards": diagnose(-1, noise),
        "ignored": diagnose(0, 0),
        "ignored, with noise": diagnose(0, noise),
    }.items():
        finding = found.finding[planted]
        yield kind if finding == kind.split(",")[0] else f"{kind}: {finding}"


def planted_faults(is_tuning, trials, rng):
    kinds = "backwards", "ignored", "ignored, with noise"
    print("space | designs | false alarms |", " | ".join(f"{each} (too few)" for each in kinds))
    for name, make in spaces(is_tuning):
        counts = Counter(outcome for _ in range(trials) for outcome in trial(make, rng))
        rates = [
            f"{counts[kind] / trials:.1%} ({counts[f'{kind}: too few pairs'] / trials:.0%})"
            for kind in kinds
        ]
        cells = name, f"{len(make(rng)[0]):,}", f"{counts['false alarm'] / trials:.1%}", *rates
        print(" | ".join(cells), flush=True)


def noise_alone(trials, rng):
    """These are the hardest cases for false alarms, since every test is on its boundary."""
    print("\nactual values that are pure noise | designs | false alarms")
    for levels, share, repeats in (
        ((4,) * 4, 1, 1),
        ((4,) * 4, 1, 3),
        ((2,) * 10, 0.2, 1),
        ((40, 2), 1, 1),
    ):
        whole, alarms = np.indices(levels).reshape(len(levels), -1).T, 0
        for _ in range(trials):
            grid = whole[rng.permutation(len(whole))[: round(share * len(whole))]]
            rows = np.repeat(np.arange(len(grid)), repeats)
            estimated = grid @ (rng.normal(size=len(levels)) * rng.integers(0, 2, len(levels)))
            actual = rng.normal(size=len(grid))
            alarms += has_alarm(fidcore.by_parameter(actual[rows], estimated[rows], grid[rows]))
        print(f"{levels}, {share:.0%}, {repeats} rows each | {len(grid)} | {alarms / trials:.1%}")
    grid, table = read_macro()
    first, second = table["acc_run1"].to_numpy(), table["acc_run2"].to_numpy()
    samples = (rng.permutation(len(grid))[:1500] for _ in range(trials))
    alarms = [has_alarm(fidcore.by_parameter(first[at], second[at], grid[at])) for at in samples]
    print(
        f"NAS-Bench-Macro, one training run as the model of another | 1,500 | {np.mean(alarms):.1%}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--trials", type=int, default=1000)
    options = parser.parse_args()
    generator = np.random.default_rng(0 if options.tuning else 2)
    planted_faults(options.tuning, options.trials, generator)
    if not options.tuning:
        noise_alone(options.trials, generator)
