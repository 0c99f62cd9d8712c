"""Reads limits that a working design must keep, such as `lut <= 50000`."""

import math
import operator
import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore._input.names import as_names
from fidcore._input.numbers import parse_number
from fidcore._input.options import option
from fidcore._types import Constraints

_COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
    "≤": operator.le,
    "≥": operator.ge,
}
_FORM = re.compile(rf"([^<>=≤≥]+?)({'|'.join(_COMPARISONS)})([^<>=≤≥]+)")


class Constraint(NamedTuple):
    column: str
    comparison: str
    limit: float

    def is_kept(self, values: NDArray[Any]) -> NDArray[np.bool_]:
        return np.asarray(_COMPARISONS[self.comparison](np.asarray(values), self.limit))


def as_constraints(constraints: Constraints) -> tuple[Constraint, ...]:
    return tuple(map(_parse, as_names(constraints)))


def _parse(text: object) -> Constraint:
    if isinstance(text, str) and (parts := _FORM.fullmatch(text.strip())):
        limit = parse_number(parts[3])
        if limit is not None and not math.isnan(limit):
            return Constraint(parts[1].strip(), parts[2], limit)
    raise ValueError(
        f"{option('constraints')} must be a column, a comparison and a number, "
        f"such as 'lut <= 50000', not {text!r}"
    )
