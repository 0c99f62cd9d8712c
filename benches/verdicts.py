"""How often the verdict's statistics hold: python benches/verdicts.py, with FIDCORE_DATA set."""

import os
import warnings
from itertools import combinations, product
from pathlib import Path

import numpy as np
import polars as pl

import fidcore
from fidcore._fidelity.sentinels import find_sentinel
from fidcore._fidelity.summary import shortlist

DATA = Path(os.environ["FIDCORE_DATA"])
GPUS = ["A100", "A4000", "A6000", "MI250X", "W6600", "W7800"]
WORDS = ["CompilationFailedConfig", "RuntimeFailedConfig"]
TRIALS = 1000


def real_comparisons():
    """Each data set's name, with comparisons of its groups."""

    def compared(table, **options):
        return fidcore.compare_table(table, **{"failed": "none", "nan_policy": "omit"} | options)

    spector = pl.read_csv(DATA / "spector/data.csv", infer_schema_length=None)
    roles = ("time", "logic", "est_time"), ("logic", "time", "est_logic_pct")
    yield (
        "Spector, by benchmark",
        [
            compared(spector, actual=actual, others=other, estimated=model, by="benchmark")
            for actual, other, model in roles
        ],
    )
    nas = pl.read_csv(DATA / "nasbench-201/data.csv")
    names = {"actual": "val_accs", "maximize": "val_accs", "others": "edgegpu_latency"}
    yield (
        "NAS-Bench-201, by two edges",
        [
            compared(nas, **names, estimated=nas.columns[10:], by=edges)
            for edges in combinations(nas.columns[:6], 2)
        ],
    )
    gpu = pl.read_csv(DATA / "gpu-convolution/data.csv", infer_schema_length=None)
    yield (
        "GPU convolution, by block width",
        [
            compared(
                gpu, actual=name, estimated="[AMW]*", by="block_size_x", failed=[*WORDS, "none"]
            )
            for name in GPUS
        ],
    )


def shortlists(rng):
    print("data | groups | held out at random | the largest spaces held out")
    for name, results in real_comparisons():
        at_random, largest = [], []
        for result in results:
            for rows in result.to_polars().drop_nulls("to_recall").partition_by("estimate"):
                budgets = rows.sort(pl.col("n") + pl.col("omitted"))["to_recall"].to_numpy()
                kept = max(9, 2 * len(budgets) // 3)
                largest.append(np.mean(budgets[kept:] <= shortlist(budgets[:kept], 0.9)))
                for each in (rng.permutation(budgets) for _ in range(200)):
                    at_random.append(np.mean(each[kept:] <= shortlist(each[:kept], 0.9)))
        print(f"{name} | {kept} | {np.mean(at_random):.1%} | {np.mean(largest):.1%}")


def workloads(rng, groups, models, size=60):
    """Models that are equally good, with an error that differs from group to group."""
    time = rng.lognormal(size=(groups, size))
    table = {"app": np.arange(groups).repeat(size), "time": time.ravel()}
    table["area"] = (rng.lognormal(0, 0.5, time.shape) / time).ravel()
    for model in range(models):
        noise = rng.lognormal(-1, 0.7, (groups, 1))
        table[f"m{model}"] = (time * rng.lognormal(0, noise, time.shape)).ravel()
    names = {"actual": "time", "others": "area", "estimated": "m*", "by": "app"}
    return fidcore.compare_table(table, **names, failed="none").summary.rows


def summaries(rng):
    (truth,) = workloads(rng, 20_000, 1)
    print("groups | models | mean covered | cost covered | false leads in order | in cost")
    for groups, models in ((5, 2), (12, 2), (12, 13), (30, 5)):
        trials = [workloads(rng, groups, models) for _ in range(TRIALS)]
        shares = (
            [row.low <= truth.mean <= row.high for row, *_ in trials],
            [row.to_recall_low <= truth.to_recall <= row.to_recall_high for row, *_ in trials],
            [any(row.p_value < 0.05 for row in rows) for rows in trials],
            [any(row.to_recall_p_value < 0.05 for row in rows) for rows in trials],
        )
        print(groups, models, *(f"{np.mean(each):.1%}" for each in shares), sep=" | ")


def noise_as_a_model(rng):
    nas = pl.read_csv(DATA / "nasbench-201/data.csv")
    for others, models in product(((), "edgegpu_latency"), (1, 13)):
        names = {"actual": "val_accs", "maximize": "val_accs", "others": others}
        tables = (
            nas.with_columns(pl.Series(f"noise{at}", rng.random(len(nas))) for at in range(models))
            for _ in range(300)
        )
        said = [
            fidcore.compare_table(each, **names, estimated="noise*").verdict() for each in tables
        ]
        caught = np.mean(["no better than no model" in each.split(". ")[0] for each in said])
        print(f"{models} of noise beside {others or 'no other objective'}: caught in {caught:.1%}")


def sentinels(rng):
    sound = {
        "lognormal": lambda n: rng.lognormal(5, 2, n),
        "whole lognormal": lambda n: rng.lognormal(12, 3, n).round(),
        "Cauchy": lambda n: rng.standard_cauchy(n),
        "Poisson": lambda n: rng.poisson(rng.uniform(1, 30), n).astype(float),
        "whole normal": lambda n: rng.normal(rng.uniform(0, 9), 2, n).round(),
    }
    for name, draw in sound.items():
        alarms = [find_sentinel(draw(n)) is not None for n in (10, 100, 1000) for _ in range(3000)]
        print(f"false alarms on {name}: {np.mean(alarms):.2%}")
    spector = pl.read_csv(DATA / "spector/data.csv", infer_schema_length=None)
    columns = [each for part in spector.partition_by("benchmark") for each in part["time", "logic"]]
    for mark in (-1, 0, 9999, 999_999, 1e9, 2**32 - 1, 1e30):
        outside = [each for each in columns if not 0 < mark <= each.max()]
        found = sum(find_sentinel(np.append(each, float(mark))) is not None for each in outside)
        print(
            f"{mark} is found in {found} of the {len(outside)} Spector columns that it is outside"
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore", fidcore.UndefinedMetricWarning)
    for part in (shortlists, sentinels, noise_as_a_model, summaries):
        part(np.random.default_rng(2))
