"""Times `fidelity_matrix`, and a metric within groups, beside the peers."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl
from scipy import stats
from timing import duration, race, ratios

import fidcore
from fidcore.boosting import lightgbm_metric


class Case(NamedTuple):
    call: str
    input: str
    shape: tuple
    make: Callable
    ours: Callable
    peers: dict
    """Each peer's call and target."""

    @property
    def n(self):
        return self.shape[0] * self.shape[1]


def models(rng, rows, columns):
    return (rng.lognormal(size=(rows, 1)) * rng.lognormal(0, 0.5, (rows, columns)),)


def model_frame(rng, rows, columns):
    return (pd.DataFrame(*models(rng, rows, columns)),)


def schedules(rng, groups, size, label=lambda numbers: numbers):
    actual, estimated = models(rng, groups * size, 2)[0].T
    return (
        pl.DataFrame({"x": actual, "y": estimated, "g": label(np.arange(groups).repeat(size))}),
    )


def polars_rho(table):
    return table.group_by("g").agg(pl.corr("x", "y", method="spearman"))[:, 1].mean()


def within(metric):
    return lambda table: metric(table["x"], table["y"], by=table["g"])


def cases():
    def matrix(metric):
        return lambda table: fidcore.fidelity_matrix(table, metric=metric).values

    spearman = {"scipy": (lambda table: stats.spearmanr(table).statistic, 2)}
    kendall = {"pandas": (lambda table: table.corr("kendall").to_numpy(), 30)}
    for shape in ((1000, 300), (10**5, 20)):
        yield Case("fidelity_matrix", "ρ", shape, models, matrix("fm_rho"), spearman)
        yield Case("fidelity_matrix", "τ", shape, model_frame, matrix("fm_tau"), kendall)
    kinds = {
        "in runs": schedules,
        "shuffled": partial(schedules, label=np.random.default_rng(0).permutation),
        "text labels": partial(schedules, label=lambda numbers: numbers.astype(str)),
    }
    polars, shape = {"polars' ρ": (polars_rho, 2)}, (20_000, 50)
    for name, make in kinds.items():
        yield Case("fm_rho, by", name, shape, make, within(fidcore.fm_rho), polars)
    yield Case("fm_tau, by", "in runs", shape, schedules, within(fidcore.fm_tau), polars)
    metric, sizes = lightgbm_metric("fm_rho"), np.full(*shape)
    yield Case(
        "lightgbm_metric",
        "a later round of ρ",
        shape,
        schedules,
        lambda table: metric(table["x"], table["y"], None, sizes)[1],
        polars,
    )


def measure(case, seed):
    """A table row, and what went wrong if anything did."""
    calls = {"fidcore": case.ours} | {name: call for name, (call, _) in case.peers.items()}
    times, answers = race(calls, [case.make(np.random.default_rng(seed), *case.shape)])
    cells, faults = ratios(times, case.peers)
    for name in case.peers:
        if "fm_tau" not in case.call and not np.allclose(answers[name], answers["fidcore"]):
            faults.append(f"{name} disagrees")
    label = [case.call, case.input, "{:,} × {:,}".format(*case.shape)]
    row = [*label, duration(times["fidcore"]), ", ".join(cells)]
    return row, [f"{', '.join(label)}: {fault}" for fault in faults]
