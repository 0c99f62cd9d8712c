"""Checks the options that several functions take, and names them in messages."""

import math
import numbers
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, get_args

from fidcore._types import Method, Metric

METRICS: tuple[Metric, ...] = get_args(Metric.__value__)
METHODS: tuple[Method, ...] = get_args(Method.__value__)

_flags: ContextVar[Mapping[str, str] | None] = ContextVar("fidcore.flags", default=None)


def option(name: str, value: object = None) -> str:
    """Spells an option as its user types it: `dump=1` in Python, and `--dump 1` in the command."""
    if (flags := _flags.get()) is None:
        return name if value is None else f"{name}={value!r}"
    flag = flags.get(name, "--" + name.replace("_", "-"))
    return flag if value is None else f"{flag} {shlex.quote(str(value))}"


@contextmanager
def options_as_flags(irregular: Mapping[str, str]) -> Iterator[None]:
    """Makes `option` spell flags. `irregular` has those that are not named after their option."""
    with _flags.set(irregular):
        yield


def as_plain(values: Any) -> Any:
    """Turns an array or a tensor of options into a list, since a tensor's items are tensors."""
    return (
        values.tolist() if hasattr(values, "__dlpack__") and hasattr(values, "tolist") else values
    )


def is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def as_whole(value: Any, least: int, most: int, rule: str) -> int:
    """Returns a whole number in this range, or raises an error that states the `rule`."""
    is_whole = isinstance(value, (int, numbers.Integral)) and not isinstance(value, bool)
    if not (is_whole and least <= int(value) <= most):
        raise ValueError(f"{rule}, not {value!r}")
    return int(value)


def as_seed(seed: int) -> int:
    rule = f"{option('seed')} must be a whole number from 0 to 2**64 - 1"
    return as_whole(seed, 0, 2**64 - 1, rule)


def as_confidence(confidence: Any) -> float:
    if not (isinstance(confidence, numbers.Real) and confidence < 1 and 0 < float(confidence) < 1):
        raise ValueError(
            f"{option('confidence')} must be between 0 and 1, such as 0.95, not {confidence!r}"
        )
    return float(confidence)


def as_alpha(alpha: Any, argument: str = "") -> float:
    if is_number(alpha):
        with suppress(OverflowError):
            if 0 < float(alpha) < math.inf:
                return float(alpha)
    raise ValueError(
        f"{argument or option('alpha')} must be a finite number above 0, not {alpha!r}"
    )


def as_adrs_target(adrs: Any, argument: str) -> float:
    if not (is_number(adrs) and 0 <= adrs < 1e308):
        raise ValueError(f"{argument} must be an ADRS of 0 or more, such as 0.01, not {adrs!r}")
    return float(adrs)


def as_share(value: Any, argument: str) -> float:
    if not (is_number(value) and 0 < value <= 1):
        raise ValueError(
            f"{argument} must be a share above 0 and up to 1, such as 0.9, not {value!r}"
        )
    return float(value)


def as_choice[Word: str](value: Word, choices: tuple[Word, ...], argument: str) -> Word:
    if not isinstance(value, str) or value not in choices:
        *others, last = map(repr, choices)
        raise ValueError(f"{argument} must be {', '.join(others)} or {last}, not {value!r}")
    return value
