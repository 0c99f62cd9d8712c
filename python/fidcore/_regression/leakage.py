"""Finds target leakage: features that give the target away, as current does for power."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore._fidelity.metrics import fm_tau
from fidcore._fidelity.ranks import average_ranks
from fidcore._regression.data import TrainingData

# Ranks ignore units, and mostly ignore a varying voltage. On a Cortex-A15, current has a τ of
# 0.97 with power, and over 0.94 if a tenth of the readings are faulty. No honest feature of
# thirteen real power tables passes 0.88.
_GIVEAWAY_TAU = 0.93
# This share of the rows, those whose two ranks differ most, is left out, so faults hide nothing.
_TRIMMED = 0.1
# With fewer rows, an honest feature often puts them all in order by luck.
_FEWEST_ROWS = 20
# This many rows give τ to about 0.01, and keep the check cheap on any table.
_SAMPLED_ROWS = 1000


class Giveaway(NamedTuple):
    feature: Hashable
    tau: float
    """Kendall's τ with the target, on the nine tenths of the rows that agree best."""


def find_giveaways(data: TrainingData) -> list[Giveaway]:
    """Finds features that alone put the rows in the target's order or its reverse, worst first."""
    # Sampling by the rows' hashes makes the result independent of their order.
    digests, rows = np.unique(data.row_digests(), return_index=True)
    rows = rows[digests != 0][:_SAMPLED_ROWS]
    if len(rows) < _FEWEST_ROWS:
        return []
    target = _centred_ranks(data.target.floats()[rows])
    found = []
    for at, name in enumerate(data.features.keys):
        tau = _trimmed_tau(_centred_ranks(data.features.floats(at)[rows]), target)
        if abs(tau) >= _GIVEAWAY_TAU:
            found.append(Giveaway(name, tau))
    return sorted(found, key=lambda each: -abs(each.tau))


def _centred_ranks(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return average_ranks(values) - (len(values) + 1) / 2


def _trimmed_tau(feature: NDArray[np.float64], target: NDArray[np.float64]) -> float:
    gaps = np.abs(np.sign(feature @ target) * feature - target)
    rows = np.argsort(gaps, kind="stable")[: len(gaps) - int(_TRIMMED * len(gaps))]
    feature, target = feature[rows], target[rows]
    return float(fm_tau(target, feature)) if np.ptp(feature) and np.ptp(target) else 0.0
