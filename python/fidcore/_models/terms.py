"""Features that are products and powers of a table's columns."""

import math
import numbers
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore._display.records import ScalarRecord
from fidcore._display.words import distinct
from fidcore._input.alignment import check_alignment
from fidcore._input.columns import Columns, find_columns
from fidcore._input.frames import column_names
from fidcore._types import Table

MAX_FEATURES = 5000

type Factors = tuple[tuple[str, float], ...]


@dataclass(frozen=True, eq=False, repr=False)
class Term(ScalarRecord):
    """A feature that is a product of columns, each raised to a power.

    Fits also take terms as text, such as `"cycles * V^2"`. Use this class for a column whose name
    would be ambiguous there.

    Args:
        factors: A pair `(name, power)` for each column.

    Raises:
        ValueError: If there is no factor, a name is not text, or a power is 0 or not finite.

    Examples:
        >>> fidcore.Term((("cycles", 1), ("V", 2), ("seconds", -1)))
        Term('cycles * V^2 / seconds')
    """

    factors: Factors
    """A pair `(name, power)` for each column."""

    def __post_init__(self) -> None:
        try:
            factors = tuple((name, power) for name, power in self.factors)
        except TypeError, ValueError:
            factors = ()
        if not factors or not all(_is_factor(*factor) for factor in factors):
            raise ValueError(
                "a Term's factors must be pairs of a column's name and a finite power other "
                f"than 0, not {self.factors!r}"
            )
        object.__setattr__(self, "factors", tuple((name, float(power)) for name, power in factors))

    @property
    def columns(self) -> list[str]:
        """The names of the columns that it is made from."""
        return [name for name, _ in self.factors]

    @property
    def is_plain(self) -> bool:
        """Whether it is just one column, unchanged."""
        return self.factors[0][1] == len(self.factors) == 1

    def __str__(self) -> str:
        words = []
        for name, power in self.factors:
            words += ["*" if power > 0 else "/", name + f"^{abs(power):g}" * (abs(power) != 1)]
        return " ".join(words[1:] if words[0] == "*" else ["1", *words])

    def __repr__(self) -> str:
        return f"Term({str(self)!r})"


type Terms = str | Term | Iterable[str | Term] | None


def _is_factor(name: object, power: object) -> bool:
    is_power = isinstance(power, numbers.Real) and 0 < abs(float(power)) < math.inf
    return isinstance(name, str) and is_power


def plain(column: str) -> Term:
    return Term(((column, 1),))


def columns_of(terms: Iterable[Term]) -> list[str]:
    return list(dict.fromkeys(name for term in terms for name in term.columns))


def unless_plain(terms: Sequence[Term]) -> tuple[Term, ...] | None:
    return None if all(term.is_plain for term in terms) else tuple(terms)


def check_table(table: Table, argument: str) -> list[Any]:
    """Raises unless this is a table, and returns the names of its columns."""
    if (names := column_names(table)) is None:
        raise ValueError(
            f"terms find columns by name, so {argument} must be a data frame or a mapping of "
            f"columns, not {type(table).__name__}"
        )
    return names


def evaluate(terms: Sequence[Term], table: Table, argument: str) -> Columns:
    """Computes the terms. One is missing where a factor is, or where it is undefined, as 1/0 is."""
    check_table(table, argument)
    raw = find_columns(table, columns_of(terms), argument)
    check_alignment(raw)
    raw.check_lengths()
    positions = {name: at for at, name in enumerate(raw.names)}

    def power_of(name: str, power: float) -> NDArray[Any]:
        values = raw.arrays[positions[name]]
        if values.dtype != np.float64:
            values = raw.floats(positions[name])
        if power < 0:
            return np.where(values == 0, np.nan, values**power)
        return values if power == 1 else values**power

    # The cache pays because many counters share one scale, such as V².
    @cache
    def product(factors: Factors) -> NDArray[Any]:
        first = power_of(*factors[0])
        return first * product(factors[1:]) if factors[1:] else first

    with np.errstate(all="ignore"):
        arrays = [
            raw.arrays[positions[term.columns[0]]] if term.is_plain else product(term.factors)
            for term in terms
        ]
    product.cache_clear()
    labels = [f"{'column' if term.is_plain else 'term'} {str(term)!r}" for term in terms]
    return Columns(arrays, argument, False, distinct(list(map(str, terms))), raw.indexes, labels)
