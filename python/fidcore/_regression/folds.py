"""Splits the rows into folds, keeping together the rows that belong together."""

import copy
import heapq
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._input.columns import Columns, as_mask
from fidcore._input.errors import TooFewRowsError, fault
from fidcore._input.options import as_seed, as_whole, option
from fidcore._regression.data import TrainingData
from fidcore._types import Values

MAX_SPLITS = 100
# Few groups allow few splits, so the search for new ones ends after this many draws for each.
_DRAWS_PER_SPLIT = 20


class Units(NamedTuple):
    """What is held out or resampled whole: the groups, or without groups the distinct rows.

    Their numbering does not depend on the order of the rows.
    """

    usable: NDArray[np.bool_]
    numbers: NDArray[np.intp]
    """Each usable row's unit."""
    size: int
    labels: Sequence[Any]
    """The labels of the groups that have usable rows, or nothing without groups."""


def as_folds(folds: int) -> int:
    return as_whole(folds, 2, 10**9, f"{option('folds')} must be a whole number, 2 or more")


def find_units(data: TrainingData, seed: int, job: str) -> Units:
    digests = data.row_digests(seed)
    usable, numbers = digests != 0, np.zeros(len(digests), np.intp)
    labels: Sequence[Any] = []
    if data.groups is None:
        distinct = _core.number_values(Columns([digests[usable]], "X", True))
        numbers[usable], size = distinct["numbers"], len(distinct["examples"])
    else:
        codes, labels = data.groups
        is_used = np.bincount(codes[usable], minlength=len(labels)) > 0
        numbers[usable] = (np.cumsum(is_used) - 1)[codes[usable]]
        labels = [label for label, used in zip(labels, is_used, strict=True) if used]
        size = len(labels)
    if size < 2:
        noun = "distinct usable rows" if data.groups is None else "groups with usable rows"
        raise ValueError(f"{job} needs at least two {noun}, not {size}")
    return Units(usable, numbers, size, labels)


class Split:
    """One split of the units into folds."""

    def __init__(self, data: TrainingData, folds: int, seed: int) -> None:
        folds = as_folds(folds)
        units = find_units(data, seed, "cross-validation")
        self.data, self.units, self.folds = data, units, min(folds, units.size)
        self.actual = np.where(units.usable, data.target.floats(), np.nan)
        self._seed, self._place = as_seed(seed), ""
        self._assign(self._draw(None))

    def with_others(self, count: int) -> list[Split]:
        """Returns up to `count` different splits, starting with this one."""
        rule = f"splits must be a whole number from 1 to {MAX_SPLITS}"
        if (count := as_whole(count, 1, MAX_SPLITS, rule)) == 1 or self.folds == self.units.size:
            return [self]
        rng, found = np.random.default_rng(self._seed), [self]
        seen = {_partition(self._draw(None))}
        for _ in range(_DRAWS_PER_SPLIT * count):
            fold_of = self._draw(rng)
            if (partition := _partition(fold_of)) not in seen:
                seen.add(partition)
                found.append(other := copy.copy(self))
                other._assign(fold_of)
                other._place = f" in split {len(found)}"
            if len(found) == count:
                break
        return found

    def _draw(self, rng: np.random.Generator | None) -> NDArray[np.intp]:
        """Assigns each unit to a fold. The first split has no `rng`."""
        units = self.units
        if not units.labels:
            return (rng.permutation(units.size) if rng else np.arange(units.size)) % self.folds
        sizes = np.bincount(units.numbers[units.usable])
        # Large groups still tend to go first, which keeps the folds about equal.
        priorities = sizes * rng.random(units.size) if rng else sizes
        return _balanced(sizes, np.argsort(-priorities, kind="stable"), self.folds)

    def _assign(self, fold_of: NDArray[np.intp]) -> None:
        self._fold_of = np.where(self.units.usable, fold_of[self.units.numbers], -1)

    def rows_of(self, fold: int) -> NDArray[np.intp]:
        return np.flatnonzero(self._fold_of == fold)

    @contextmanager
    def without(self, fold: int) -> Iterator[TrainingData]:
        """Leaves a fold out by blanking its target, which avoids a copy of the features."""
        target = Columns([np.where(self._fold_of == fold, np.nan, self.actual)], "y", True)
        try:
            yield self.data._replace(target=target, nan_policy="omit")
        except TooFewRowsError as error:
            place = f"fold {fold + 1} of {self.folds}{self._place}"
            raise TooFewRowsError(f"without {place}, {error}") from None

    def scored_rows(self, scored: Values) -> NDArray[np.bool_]:
        """Returns the usable rows among those that the user's `scored` picks."""
        rows = self.units.usable
        if scored is not None:
            rows = rows & as_mask(scored, "scored", self.data.target, self.data.features)
        if rows.sum() < 2:
            raise fault("too_few_rows", column="scored", rows=int(rows.sum()))
        return rows


def _partition(fold_of: NDArray[np.intp]) -> bytes:
    """Returns a key that two splits share if they differ only in how their folds are numbered."""
    first_units = np.full(fold_of.max() + 1, len(fold_of))
    np.minimum.at(first_units, fold_of, np.arange(len(fold_of)))
    return bytes(first_units[fold_of])


def _balanced(sizes: NDArray[np.intp], order: NDArray[np.intp], folds: int) -> NDArray[np.intp]:
    """Takes the groups in `order`, and puts each in the fold that has the fewest rows so far."""
    fold_of, loads = np.zeros_like(sizes), [(0, fold) for fold in range(folds)]
    for group in order.tolist():
        load, fold = loads[0]
        fold_of[group] = fold
        heapq.heapreplace(loads, (load + int(sizes[group]), fold))
    return fold_of
