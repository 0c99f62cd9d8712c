"""The best few counters."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._display.records import ArrayRecord
from fidcore._display.tabular import Grid, Tabular, brief
from fidcore._display.words import counted
from fidcore._input.columns import names_of, width
from fidcore._input.frames import as_names, position_of
from fidcore._input.options import as_whole
from fidcore._progress import as_progress
from fidcore._regression.data import Data, as_data, as_sampling, fit
from fidcore._regression.model import LinearModel
from fidcore._regression.terms import Terms
from fidcore._types import Names, NanPolicy, Progress, Subsets, Values

MAX_COUNT = 100


@dataclass(frozen=True, eq=False, repr=False)
class FeatureSelection(Tabular, ArrayRecord):
    """The chosen counters. Iterating over it gives `features`."""

    features: tuple[Hashable, ...]
    """The names of the chosen features in their own order, or numbers if `X` has no names."""
    indices: NDArray[np.int64]
    """Their numbers."""
    counters: tuple[Hashable, ...]
    """The columns that were counted. Without terms, they are the features."""
    exact: bool
    """False if the search was greedy, so that a better subset may exist."""
    r_squared: float
    """Of least squares on the chosen features and the `inliers`."""
    inliers: NDArray[np.bool_]
    """The rows that subsets were judged on: those that `fit_robust` keeps with every feature."""
    model: LinearModel
    """`fit_robust` on the chosen features."""

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.features)

    def __len__(self) -> int:
        return len(self.features)

    def _grid(self) -> Grid:
        search = "the best" if self.exact else "a greedy choice of"
        caption = (
            f"FeatureSelection: {search} {counted(len(self.counters), 'counter')}, "
            f"R² {brief(self.r_squared)} on {self.inliers.sum():,} of {len(self.inliers):,} rows"
        )
        rows = zip(self.features, self.model.coef.tolist(), strict=True)
        return Grid(["feature", "coef"], rows, len(self), caption)


def select_features(
    X: Values,
    y: Values,
    count: int,
    *,
    keep: Names = (),
    groups: Values = None,
    terms: Terms = None,
    sample_weight: Values = None,
    subsets: Subsets = "auto",
    seed: int = 0,
    nan_policy: NanPolicy = "raise",
    progress: Progress = None,
) -> FeatureSelection:
    """The `count` features that leave the least sum of squares, on the rows `fit_robust` keeps.

    Those in `keep`, by name or number, are among them. With `terms` it counts counters instead:
    a term's counter is its first column, unless that column scales others, as voltage does.

    The search is exact up to 10¹⁰ subsets, and greedy beyond; `exact` says which. `groups` names
    each row's workload, as in `fit_robust`.

    >>> X = np.random.default_rng(0).normal(size=(50, 6))
    >>> select_features(X, X[:, 1] - 2 * X[:, 4] + X[:, 5] / 10, 2).features
    (1, 4)
    """
    data = as_data(X, y, "robust", subsets, terms, sample_weight, groups, nan_policy)
    candidates = Candidates(data, keep, subsets, seed)
    counts = [candidates.as_count(count, "count")]
    (choice,), inliers = candidates.choose(data, counts, nan_policy, as_progress(progress))
    names: Sequence[Hashable] = names_of(data.features) or range(width(data.features))
    return FeatureSelection(
        features=tuple(names[at] for at in choice.features),
        indices=np.array(choice.features, dtype=np.int64),
        counters=choice.counters,
        exact=choice.exact,
        r_squared=1 - choice.unexplained,
        inliers=inliers,
        model=fit("robust", data.only(choice.features), nan_policy, None, subsets, seed),
    )


class Choice(NamedTuple):
    counters: tuple[Hashable, ...]
    features: list[int]
    unexplained: float
    exact: bool


class Candidates:
    """The counters that there are to choose from, and the features that each brings."""

    def __init__(self, data: Data, keep: Names, subsets: Subsets, seed: int) -> None:
        count = width(data.features)
        self._sampling = as_sampling("robust", subsets, seed, count)
        owners: Sequence[Hashable] = names_of(data.features) or range(count)
        self.scales: list[Hashable] = []
        if data.terms:
            owners = [term.columns[0] for term in data.terms]
            self.scales += dict.fromkeys(name for term in data.terms for name in term.columns[1:])
        self._features: dict[Hashable, list[int]] = {}
        for at, owner in enumerate(owners):
            self._features.setdefault(owner, []).append(at)
        self.counters = [each for each in self._features if each not in self.scales]
        if not self.counters:
            raise ValueError("there is no counter to choose, since every column scales another")
        self.kept = {self._find(name) for name in as_names(keep)} - set(self.scales)
        self._open = [each for each in self.counters if each not in self.kept]

    def _find(self, name: Any) -> Hashable:
        known = self.counters + self.scales
        is_number = isinstance(name, int | np.integer) and not isinstance(name, bool)
        if is_number and name not in known and 0 <= name < len(self.counters):
            return self.counters[int(name)]
        return known[position_of(name, known, "keep", "counter")]

    def as_count(self, count: int, argument: str) -> int:
        least, most = max(1, len(self.kept)), len(self.counters)
        rule = (
            f"{argument} must be a whole number from {least:,} to {most:,}, the count of counters"
        )
        count = as_whole(count, least, most, rule + ", and include those kept" * (least > 1))
        if count > MAX_COUNT + len(self.kept) and count < most:
            raise ValueError(f"{argument} is {count:,}, more than the limit of {MAX_COUNT}")
        return count

    def choose(
        self, data: Data, counts: Sequence[int], nan_policy: NanPolicy, progress: Progress
    ) -> tuple[list[Choice], NDArray[np.bool_]]:
        """A choice for each count, and the rows that they were judged on."""
        given = [*self.kept, *self.scales]
        offered = self._features_of(given), [self._features[each] for each in self._open]
        wanted = [count - len(self.kept) for count in counts]
        try:
            found, inliers = _core.select(
                data.for_core, offered, wanted, self._sampling, nan_policy, progress
            )
        except _core.ColumnError as error:
            raise data.explain(error) from None

        def choice(numbers: list[int], unexplained: float, exact: bool) -> Choice:
            chosen = {*given, *(self._open[at] for at in numbers)}
            counters = tuple(each for each in self.counters if each in chosen)
            return Choice(counters, self._features_of(list(chosen)), unexplained, exact)

        return [choice(*each) for each in found], inliers

    def _features_of(self, owners: Sequence[Hashable]) -> list[int]:
        return sorted(at for owner in owners for at in self._features.get(owner, ()))
