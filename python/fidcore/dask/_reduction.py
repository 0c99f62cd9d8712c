"""Reduces the rows of a fit to a small factor, a partition at a time."""

from collections.abc import Hashable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fidcore import _core
from fidcore._input.columns import Columns, find_columns
from fidcore._input.names import as_distinct_names
from fidcore._regression.data import TrainingData
from fidcore._regression.term_syntax import terms_of, without_repeats
from fidcore._regression.terms import Term, Terms, columns_of, evaluate, plain, unless_plain
from fidcore._types import Names
from fidcore.dask._faults import Faults, complete, infinite, missing, numbers_of
from fidcore.dask._partitions import Frame

if TYPE_CHECKING:
    from fidcore._core import _Band, _Reduced


class Reduction(NamedTuple):
    faults: Faults
    reduced: _Reduced | None
    """None if a fault left nothing to reduce."""

    def merge(self, later: Reduction) -> Reduction:
        reduced = (
            self.reduced and later.reduced and _core.merge_reduced(self.reduced, later.reduced)
        )
        return Reduction(self.faults.merge(later.faults), reduced)


class Variables:
    """The columns that a fit reads, checked on a table's `outline`."""

    def __init__(
        self, outline: Frame, target: Hashable, features: Names, terms: Terms, weight: Hashable
    ) -> None:
        self.target, self.weights = target, [] if weight is None else [weight]
        self.sources = as_distinct_names(features, "features")
        self.terms: tuple[Term, ...] | None = None
        find_columns(outline, [target], "target")
        find_columns(outline, self.sources, "features")
        find_columns(outline, self.weights, "sample_weight")
        if terms is not None:
            made = terms_of(terms, outline, [str(name) for name in (target, *self.weights)])
            made = without_repeats([*(plain(str(name)) for name in self.sources), *made])
            self.sources, self.terms = [*columns_of(made)], unless_plain(made)
        if not self.sources:
            raise ValueError("name the columns to predict from, with features or terms")
        if target in self.sources:
            raise ValueError(f"the target {target!r} is among the features, which gives it away")

    def read(self, part: Frame, number: int) -> tuple[Columns, Columns, Columns]:
        """The features, the target, and the weights if there are any."""
        features, target, weights = (
            numbers_of(part, number, names) for names in (self.sources, [self.target], self.weights)
        )
        return evaluate(self.terms, part, "table") if self.terms else features, target, weights

    def reduce(
        self, within: tuple[list[float], list[_Band]] | None, part: Frame, number: int
    ) -> Reduction:
        features, target, weights = self.read(part, number)
        reduced = None
        # The checks below find any fault again, in a form that knows its row in the whole table.
        with suppress(ValueError):
            reduced = _core.reduce_rows(
                TrainingData(features, target, weights if weights.width else None), within
            )
            _, _, omitted = reduced[0]
            if not omitted:
                return Reduction(Faults(len(part), {}), reduced)
        variables = joined(features, target)
        gaps = missing(variables)
        checks = [*gaps, *infinite("infinite", variables, complete(gaps)), *missing(weights)]
        if weights.width:
            values = weights.floats()
            is_bad = complete(gaps) & ((values < 0) | np.isinf(values))
            checks.append(("bad_weight", weights.labels[0], is_bad))
        return Reduction(Faults.of(len(part), checks), reduced)


def joined(features: Columns, target: Columns) -> Columns:
    labels = [*features.labels, *target.labels]
    return Columns([*features.arrays, *target.arrays], "table", own_labels=labels)
