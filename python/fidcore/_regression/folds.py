"""The units that rows are held out or drawn in, and the folds of a cross-validation."""

import copy
import heapq
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._input.columns import as_floats, as_mask
from fidcore._input.errors import TooFewRowsError, fault
from fidcore._input.options import as_seed, as_whole
from fidcore._regression.data import Data, as_folds
from fidcore._types import NanPolicy, Values

MAX_SPLITS = 100
# Few groups allow few splits, so the search for new ones ends after this many draws for each.
_DRAWS_PER_SPLIT = 20


class Units(NamedTuple):
    """Groups, or without them distinct rows. The order of the rows has no say in their numbers."""

    usable: NDArray[np.bool_]
    numbers: NDArray[np.intp]
    """Each usable row's unit."""
    size: int
    labels: list[Any]
    """Of the groups, if there are any."""


def row_digests(data: Data, nan_policy: NanPolicy, seed: int = 0) -> NDArray[np.uint64]:
    """A hash of each row, which is 0 for one that no fit can use."""
    try:
        return _core.row_digests(data.for_core, as_seed(seed), nan_policy)
    except _core.ColumnError as error:
        raise data.explain(error) from None


def find_units(data: Data, seed: int, nan_policy: NanPolicy, job: str) -> Units:
    digests = row_digests(data, nan_policy, seed)
    usable, numbers = digests != 0, np.zeros(len(digests), np.intp)
    labels: list[Any] = []
    if data.groups is None:
        distinct, numbers[usable] = np.unique(digests[usable], return_inverse=True)
        size = len(distinct)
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


class Folds:
    """One split of the units into folds."""

    def __init__(self, data: Data, folds: int, seed: int, nan_policy: NanPolicy) -> None:
        folds = as_folds(folds)
        units = find_units(data, seed, nan_policy, "cross-validation")
        self.data, self.units, self.count = data, units, min(folds, units.size)
        self.actual = np.where(units.usable, as_floats(data.target), np.nan)
        self._seed, self._place = as_seed(seed), ""
        self._assign(self._deal(None))

    def splits(self, count: int) -> list[Folds]:
        """This split and others that follow the seed. No two are alike, so there may be fewer."""
        rule = f"splits must be a whole number from 1 to {MAX_SPLITS}"
        if (count := as_whole(count, 1, MAX_SPLITS, rule)) == 1 or self.count == self.units.size:
            return [self]
        rng, found = np.random.default_rng(self._seed), [self]
        seen = {_partition(self._deal(None))}
        for _ in range(_DRAWS_PER_SPLIT * count):
            fold_of = self._deal(rng)
            if (partition := _partition(fold_of)) not in seen:
                seen.add(partition)
                found.append(other := copy.copy(self))
                other._assign(fold_of)
                other._place = f" in split {len(found)}"
            if len(found) == count:
                break
        return found

    def _deal(self, rng: np.random.Generator | None) -> NDArray[np.intp]:
        """The fold of each unit. Without `rng` it is that of the first split."""
        units = self.units
        if not units.labels:
            return (rng.permutation(units.size) if rng else np.arange(units.size)) % self.count
        sizes = np.bincount(units.numbers[units.usable])
        # Large groups still tend to go first, which keeps the folds about equal.
        priorities = sizes * rng.random(units.size) if rng else sizes
        return _balanced(sizes, np.argsort(-priorities, kind="stable"), self.count)

    def _assign(self, fold_of: NDArray[np.intp]) -> None:
        self._fold_of = np.where(self.units.usable, fold_of[self.units.numbers], -1)

    def rows_of(self, fold: int) -> NDArray[np.intp]:
        return np.flatnonzero(self._fold_of == fold)

    @contextmanager
    def without(self, fold: int) -> Iterator[Data]:
        """Blanking their target leaves rows out with no copy of the features."""
        try:
            yield self.data._replace(target=np.where(self._fold_of == fold, np.nan, self.actual))
        except TooFewRowsError as error:
            place = f"fold {fold + 1} of {self.count}{self._place}"
            raise TooFewRowsError(f"without {place}, {error}") from None

    def counted(self, scored: Values) -> NDArray[np.bool_]:
        """The usable rows that the user's `scored` picks."""
        counted = self.units.usable
        if scored is not None:
            flags = as_mask(scored, "scored", *self.data.columns)
            if len(flags) != len(counted):
                raise fault("length", "scored", len(flags), len(counted), first="y")
            counted = counted & flags
        if counted.sum() < 2:
            raise fault("too_few_rows", "scored", int(counted.sum()))
        return counted


def _partition(fold_of: NDArray[np.intp]) -> bytes:
    """The same for two splits that differ only in how their folds are numbered."""
    first_units = np.unique(fold_of, return_index=True)[1]
    return first_units[fold_of].tobytes()


def _balanced(sizes: NDArray[np.intp], order: NDArray[np.intp], folds: int) -> NDArray[np.intp]:
    """The fold of each group: taken in `order`, each joins that with the fewest rows so far."""
    fold_of, loads = np.zeros_like(sizes), [(0, fold) for fold in range(folds)]
    for group in order.tolist():
        load, fold = loads[0]
        fold_of[group] = fold
        heapq.heapreplace(loads, (load + int(sizes[group]), fold))
    return fold_of
