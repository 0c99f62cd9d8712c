"""Reduces each partition's rows to a small QR factor, from which a fit can be computed."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from fidcore import _core
from fidcore._input.columns import find_columns
from fidcore._input.names import as_distinct_names
from fidcore._models.term_syntax import terms_of, without_repeats
from fidcore._models.terms import Term, Terms, columns_of, evaluate, plain, unless_plain
from fidcore._regression.data import TrainingData
from fidcore._types import Names
from fidcore.dask._faults import Check, Faults, infinite, missing, numeric_columns, passing
from fidcore.dask._partitions import DaskFrame, Frame, meta_of


class RowFilter(NamedTuple):
    """Keeps the rows that lie in all the bands."""

    largest: list[float]
    """Each column's greatest magnitude in the whole table, which sets the units of the bands."""
    bands: list[_core._Band]


class Reduction(NamedTuple):
    faults: Faults
    reduced: _core._Reduced | None
    """None only if `faults` has an error under either `nan_policy`."""

    def merge(self, later: Reduction) -> Reduction:
        both = self.reduced and later.reduced and _core.merge_reduced(self.reduced, later.reduced)
        return Reduction(self.faults.merge(later.faults), both)


class FitColumns:
    """The names of the columns that a fit reads, checked against the table."""

    def __init__(
        self, table: DaskFrame, target: Hashable, features: Names, terms: Terms, weight: Hashable
    ) -> None:
        meta = meta_of(table)
        self.target, self.weights = target, [] if weight is None else [weight]
        self.sources = as_distinct_names(features, "features")
        self.terms: tuple[Term, ...] | None = None
        find_columns(meta, [target], "target")
        find_columns(meta, self.sources, "features")
        find_columns(meta, self.weights, "sample_weight")
        if terms is not None:
            made = terms_of(terms, meta, [str(name) for name in (target, *self.weights)])
            made = without_repeats([*(plain(str(name)) for name in self.sources), *made])
            self.sources, self.terms = [*columns_of(made)], unless_plain(made)
        if not self.sources:
            raise ValueError("name the columns to predict from, with features or terms")
        if target in self.sources:
            raise ValueError(f"the target {target!r} is among the features, which gives it away")

    def read(self, partition: Frame, number: int) -> TrainingData:
        features, target, weights = (
            numeric_columns(partition, number, names)
            for names in (self.sources, [self.target], self.weights)
        )
        if self.terms:
            features = evaluate(self.terms, partition, "table")
        return TrainingData(features, target, weights if self.weights else None)

    def reduce(self, within: RowFilter | None, partition: Frame, number: int) -> Reduction:
        data = self.read(partition, number)
        try:
            reduced = _core.reduce_rows(data, within)
        except ValueError:
            # The core counts rows within the partition. `Faults` counts them in the whole table.
            if (faults := _faults_in(data)).first_error("omit"):
                return Reduction(faults, None)
            raise
        faults = _faults_in(data) if reduced["omitted"] else Faults(len(partition), {})
        return Reduction(faults, reduced)


def _faults_in(data: TrainingData) -> Faults:
    checks = missing(data.features, data.target)
    usable = passing(checks)
    for columns in (data.features, data.target):
        checks += infinite("infinite", columns, usable)
    if data.weights:
        values = data.weights.floats()
        is_bad = usable & ((values < 0) | np.isinf(values))
        checks += [*missing(data.weights), Check("bad_weight", data.weights.labels[0], is_bad)]
    return Faults.of(data.target.rows, checks)
