"""Chooses the few counters that predict best."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._display.frames import ArrayTable
from fidcore._display.words import brief, counted
from fidcore._input.names import as_names, position_of
from fidcore._input.options import as_whole, option
from fidcore._models.model import LinearModel
from fidcore._models.terms import Terms
from fidcore._progress import as_progress
from fidcore._regression.data import TrainingData, as_data
from fidcore._regression.fitter import Fitter
from fidcore._types import Names, NanPolicy, Nonnegative, Progress, Subsets, Values

MAX_COUNT = 100


@dataclass(frozen=True, eq=False, repr=False)
class FeatureSelection(ArrayTable):
    """The counters that `select_features` chose. Iterating over it gives `features`."""

    features: tuple[Hashable, ...]
    """The chosen features in their original order, by name, or by position if `X` has no names."""
    indices: NDArray[np.int64]
    """Their positions among all the features."""
    counters: tuple[Hashable, ...]
    """The chosen counters. Without terms, these are the same as `features`."""
    exact: bool
    """False if the search was greedy, so that a better subset may exist."""
    r_squared: float
    """The R² of least squares on the chosen features and the `inliers`."""
    inliers: NDArray[np.bool_]
    """The rows that the subsets were judged on: those that `fit_robust` keeps with all features."""
    model: LinearModel
    """The result of `fit_robust` on the chosen features."""

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.features)

    def __len__(self) -> int:
        return len(self.features)

    def _table(self) -> dict[str, list[Any]]:
        return {"feature": list(self.features), "coef": self.model.coef.tolist()}

    def _caption(self) -> str:
        search = "the best" if self.exact else "a greedy choice of"
        return (
            f"FeatureSelection: {search} {counted(len(self.counters), 'counter')}, "
            f"R² {brief(self.r_squared)} on {self.inliers.sum():,} of {len(self.inliers):,} rows"
        )


def select_features(
    X: Values,
    y: Values,
    count: int,
    *,
    keep: Names = (),
    groups: Values = None,
    nonnegative: Nonnegative = False,
    terms: Terms = None,
    sample_weight: Values = None,
    subsets: Subsets = "auto",
    seed: int = 0,
    nan_policy: NanPolicy = "raise",
    progress: Progress = None,
) -> FeatureSelection:
    """Choose the few counters that predict the target best.

    It finds the subset with the least sum of squared residuals, on the rows that `fit_robust`
    keeps. The search is exact up to 10¹⁰ subsets, or 10⁶ with `nonnegative`, and then greedy.

    Without `terms`, each feature is a counter. With them, a term belongs to its first column, and a
    column that scales other columns, as voltage does, is always kept and is not counted.

    Args:
        X: The features, with a row for each sample, as an array or a table.
        y: The target value of each sample.
        count: How many counters to choose, up to 100.
        keep: The names or positions of counters that must be among those chosen.
        groups: The workload of each row, as in `fit_robust`.
        nonnegative: The features whose coefficients may not be negative, as in `fit_robust`.
        terms: Products and powers of the columns of `X` to use as the features, such as
            `["ev_* * V^2", "V"]`. `X` must then be a table.
        sample_weight: How much each row counts. A row of weight 0 is left out.
        subsets: Which subsets the robust fits average over, as in `fit_robust`.
        seed: The seed of any random sampling.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.
        progress: A function that a long call passes the share that is done, from 0 to 1.

    Returns:
        The chosen features, and a robust model of them.

    Raises:
        ValueError: If the model cannot be fitted, `count` is out of range, or `keep` names an
            unknown counter.

    Examples:
        >>> X = np.random.default_rng(0).normal(size=(50, 6))
        >>> fidcore.select_features(X, X[:, 1] - 2 * X[:, 4] + X[:, 5] / 10, 2).features
        (1, 4)
    """
    fitter = Fitter("robust", None, subsets, seed)
    data = as_data(X, y, fitter.recipe, terms, sample_weight, groups, nan_policy, nonnegative)
    candidates = Candidates(data, keep, fitter)
    counts = [candidates.as_count(count, "count")]
    (choice,), inliers = candidates.choose(data, counts, as_progress(progress))
    return FeatureSelection(
        features=tuple(data.features.keys[at] for at in choice.features),
        indices=np.array(choice.features, dtype=np.int64),
        counters=choice.counters,
        exact=choice.exact,
        r_squared=1 - choice.unexplained,
        inliers=inliers,
        model=fitter.fit(data.only(choice.features)),
    )


class Choice(NamedTuple):
    counters: tuple[Hashable, ...]
    features: list[int]
    unexplained: float
    """The share of the target's variance that these features leave unexplained."""
    exact: bool


class Candidates:
    """The counters to choose from, and the features that each one brings with it."""

    def __init__(self, data: TrainingData, keep: Names, fitter: Fitter) -> None:
        """The search always starts from a robust fit, with the subsets and the seed of `fitter`."""
        self._sampling = fitter._replace(method="robust").recipe(data.features.width).sampling
        owners = data.features.keys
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
        if isinstance(name, bool | np.bool_):
            raise ValueError(f"{option('keep')} must be names or positions of counters, not bools")
        if (
            isinstance(name, int | np.integer)
            and name not in known
            and 0 <= name < len(self.counters)
        ):
            return self.counters[int(name)]
        return known[position_of(name, known, option("keep"), "counter")]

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
        self, data: TrainingData, counts: Sequence[int], progress: Progress
    ) -> tuple[list[Choice], NDArray[np.bool_]]:
        """Returns the best choice of each size, and the rows that the choices were judged on."""
        given = [*self.kept, *self.scales]
        fixed, offered = self._features_of(given), [self._features[each] for each in self._open]
        wanted = [count - len(self.kept) for count in counts]
        best, inliers = _core.select(data, fixed, offered, wanted, self._sampling, progress)

        def choice(numbers: list[int], unexplained: float, exact: bool) -> Choice:
            chosen = {*given, *(self._open[at] for at in numbers)}
            counters = tuple(each for each in self.counters if each in chosen)
            return Choice(counters, self._features_of(list(chosen)), unexplained, exact)

        choices = map(choice, best["counters"], best["unexplained"], best["exact"], strict=True)
        return list(choices), inliers

    def _features_of(self, owners: Sequence[Hashable]) -> list[int]:
        return sorted(at for owner in owners for at in self._features.get(owner, ()))
