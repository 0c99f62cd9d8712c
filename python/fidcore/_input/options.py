"""Checks of the options that several functions take."""

import numbers
from typing import Any, get_args

from fidcore._types import Metric


def as_whole(value: Any, least: int, most: int, rule: str) -> int:
    is_whole = type(value) is int or (
        isinstance(value, numbers.Integral) and not isinstance(value, bool)
    )
    if not (is_whole and least <= int(value) <= most):
        raise ValueError(f"{rule}, not {value!r}")
    return int(value)


def as_seed(seed: int) -> int:
    return as_whole(seed, 0, 2**64 - 1, "seed must be a whole number from 0 to 2**64 - 1")


def as_confidence(confidence: Any, argument: str = "confidence") -> float:
    if not (isinstance(confidence, numbers.Real) and confidence < 1 and 0 < float(confidence) < 1):
        raise ValueError(f"{argument} must be between 0 and 1, such as 0.95, not {confidence!r}")
    return float(confidence)


def as_metric(metric: Metric) -> Metric:
    if not isinstance(metric, str) or metric not in get_args(Metric.__value__):
        raise ValueError(
            f"metric must be 'fm_rho', 'wfm_rho', 'fm_tau' or 'wfm_tau', not {metric!r}"
        )
    return metric
