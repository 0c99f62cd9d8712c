"""A design space that is prepared once, for any number of questions about estimates on it."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._display.tabular import Grid, Tabular
from fidcore._fidelity.compare import Comparison
from fidcore._fidelity.picks import Profile, Selection, Sweep
from fidcore._fidelity.score import as_results
from fidcore._input.columns import (
    Coerced,
    as_column,
    as_columns,
    as_floats,
    as_objectives,
    check_alignment,
    check_objectives,
    copied,
    labels_of,
    names_of,
    width,
)
from fidcore._input.errors import explain, fault, warn
from fidcore._input.frames import column_names, position_of
from fidcore._input.options import as_confidence, as_seed
from fidcore._types import Maximize, NanPolicy, Table, Ties, Values

MAX_MODELS = 1000
MAX_SETTINGS = 100


class DesignSpace(Tabular):
    """The actual objectives of a set of designs, prepared for scoring many estimates.

    `points` is an array, a mapping of columns or a data frame, and is copied. The front, the
    weights and each objective's ranks are worked out once. Methods take an objective by its name
    or its column number.

    >>> space = DesignSpace({"cycles": [100, 120, 150, 200], "area": [9, 6, 7, 2]})
    >>> space.front.tolist()
    [True, True, False, True]
    >>> space.score([1, 2, 3, 4], "cycles").wfm_tau
    1.0
    """

    def __init__(
        self,
        points: Values,
        *,
        maximize: Maximize = False,
        s: float = 1000,
        k: float = 1,
        nan_policy: NanPolicy = "raise",
    ) -> None:
        columns, descending = as_objectives(points, maximize)
        self.__setstate__((copied(columns, "points"), descending, nan_policy, (s, k)))

    def __getstate__(self) -> tuple[Any, ...]:
        return self._columns, self._maximized, self._nan_policy, self._falloff

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._columns, self._maximized, self._nan_policy, self._falloff = state
        try:
            self._prepared = _core.PreparedSpace(*state)
        except _core.ColumnError as error:
            raise explain(error, points=self._columns) from None

    @property
    def objectives(self) -> tuple[Hashable, ...]:
        """The names of the objectives, or their numbers if they have none."""
        return tuple(self._columns.names or range(len(self._columns)))

    @property
    def maximize(self) -> tuple[bool, ...]:
        """Whether more is better, for each objective."""
        return tuple(number in self._maximized for number in range(len(self._columns)))

    @property
    def front(self) -> NDArray[np.bool_]:
        """As `pareto_front` gives it."""
        return self._front

    @property
    def distance(self) -> NDArray[np.float64]:
        """As `pareto_distance` gives it."""
        return self._distance

    @property
    def weights(self) -> NDArray[np.float64]:
        """As `pareto_weights` gives them."""
        return self._weights

    def score(self, estimated: Values, objective: Hashable, *, ties: Ties = "adjusted") -> Any:
        """As `fidcore.score`, for this objective."""
        number, estimated = self._number_of(objective), as_columns(estimated, "estimated")
        figures = self._call(self._prepared.score, number, estimated, "estimated", ties)
        scores = as_results(figures, self._columns.labels[number], estimated, "estimated")
        return scores[0] if estimated.ndim == 1 else scores

    def compare(
        self,
        models: Table,
        objective: Hashable,
        *,
        confidence: float = 0.95,
        seed: int = 0,
        ties: Ties = "adjusted",
    ) -> Comparison:
        """Scores, intervals and paired differences, on the rows that all `models` have.

        `models` maps each name to its estimates, as a data frame does. The intervals come from an
        exact jackknife, which draws nothing, so `seed` changes nothing. They are for a population
        of designs that each carry a fixed weight. O(n log² n) a model, and O(n) a pair.

        >>> x = np.arange(200.0)
        >>> space = DesignSpace({"time": x, "area": -x})
        >>> result = space.compare({"fine": x + x % 5 * 3, "coarse": x + x % 7 * 9}, "time")
        >>> result.difference("fine", "coarse").p_value < 0.001
        True
        """
        number, confidence = self._number_of(objective), as_confidence(confidence)
        as_seed(seed)
        models = as_columns(models, "models", _check_models)
        figures, caveats, spreads = self._call(
            self._prepared.compare, number, models, "models", ties
        )
        if (rows := figures[0][0][0]) < 2:
            raise ValueError(f"at least two rows must have all of models, not {rows}")
        return Comparison(
            self.objectives[number],
            confidence,
            tuple(names_of(models) or range(width(models))),
            tuple(as_results(figures, self._columns.labels[number], models, "models")),
            tuple(map(tuple, caveats)),
            spreads.reshape(-1, 4, 3),
        )

    def profile(
        self, estimated: Values, objective: Hashable, *, ties: Ties = "adjusted"
    ) -> Profile:
        """FM_τ over the points within each distance of the front, in the time of one `score`.

        >>> DesignSpace([1, 2, 3, 4]).profile([1, 2, 4, 3], 0).fm_tau.round(2)
        array([ nan, 1.  , 1.  , 0.67])
        """
        number, estimated = self._number_of(objective), as_column(estimated, "estimated")
        found = self._call(self._prepared.profile, number, estimated, "estimated", ties)
        distance, count, fm_tau, caveat = found
        self._check(number, estimated, int(count[-1]) if len(count) else 0, caveat)
        return Profile(self.objectives[number], distance, count, fm_tau)

    def sweep(
        self,
        estimated: Values,
        objective: Hashable,
        *,
        s: float | Iterable[float] = (1, 10, 100, 1000, 10_000),
        k: float | Iterable[float] = (0.25, 0.5, 1, 2, 4),
        ties: Ties = "adjusted",
    ) -> Sweep:
        """The weighted metrics for each `s` with each `k`, from one count of the pairs.

        >>> DesignSpace([1, 2, 3, 4]).sweep([1, 2, 4, 3], 0, s=[0, 1000], k=1).wfm_tau.round(2)
        array([[0.67],
               [0.78]])
        """
        number, estimated = self._number_of(objective), as_column(estimated, "estimated")
        s, k = _settings(s, "s"), _settings(k, "k")
        falloffs = [(each_s, each_k) for each_k in k for each_s in s]
        found = self._call(self._prepared.sweep, number, estimated, "estimated", ties, falloffs)
        figures, rows, caveat = found
        self._check(number, estimated, rows, caveat)
        grids = figures.reshape(len(k), len(s), 4).T.copy()
        return Sweep(np.array(s, dtype=float), np.array(k, dtype=float), *grids)

    def selection(self, estimated: Table, *, seed: int = 0) -> Selection:
        """What is lost by building only the designs that the estimates put on the front.

        `estimated` maps objectives to their estimates, and the others keep their actual values. An
        array must estimate them all. `seed` is that of the random picks, which small spaces do
        without, since their mean is worked out exactly. Sub-quadratic in the sizes of the fronts.

        >>> space = DesignSpace({"cycles": [100, 120, 150, 200], "area": [9, 6, 7, 2]})
        >>> result = space.selection({"cycles": [125, 120, 150, 200]})
        >>> result.picked.tolist(), round(result.recall, 2), round(result.adrs, 3)
        ([False, True, False, True], 0.67, 0.067)
        """
        names, seed = column_names(estimated), as_seed(seed)
        columns = as_columns(estimated, "estimated", check_objectives) if names != [] else None
        numbers = [self._number_of(name, "estimated") for name in names or ()]
        if names is None and columns is not None:
            numbers = list(range(len(self._columns)))
            if width(columns) != len(numbers):
                raise ValueError(
                    f"estimated must map objectives to estimates, as in "
                    f"{{{self.objectives[0]!r}: values}}, or have a column for all {len(numbers)}"
                )
        if len(set(numbers)) < len(numbers):
            raise ValueError("estimated names one objective twice")
        check_alignment(self._columns, columns)
        try:
            found = self._prepared.selection(
                self._columns, self._maximized, () if columns is None else columns, numbers, seed
            )
        except _core.ColumnError as error:
            raise explain(error, points=self._columns, estimated=columns) from None
        if not found[1]:
            raise ValueError("no row has every objective and all of estimated, so none is picked")
        return Selection(*found)

    def values(self, objective: Hashable) -> NDArray[np.float64]:
        """A copy of an objective's values as floats, with NaN for missing ones."""
        return as_floats(self._columns, self._number_of(objective))

    def to_dict(self) -> dict[str, Any]:
        return {"front": self._front, "distance": self._distance, "weights": self._weights}

    def __len__(self) -> int:
        return len(self._columns[0][0])

    def __repr__(self) -> str:
        return f"DesignSpace({self._sizes()}, objectives={self.objectives})"

    @cached_property
    def _front(self) -> NDArray[np.bool_]:
        return _read_only(self._prepared.front())

    @cached_property
    def _distance(self) -> NDArray[np.float64]:
        return _read_only(self._prepared.distances())

    @cached_property
    def _weights(self) -> NDArray[np.float64]:
        return _read_only(self._prepared.distances(self._falloff))

    def _sizes(self) -> str:
        return f"{len(self)} points, {self._front.sum()} on the front"

    def _grid(self) -> Grid:
        aims = ["maximise" if each else "minimise" for each in self.maximize]
        rows = zip(self.objectives, aims, strict=True)
        return Grid(["objective", "aim"], rows, len(aims), self._sizes())

    def _number_of(self, objective: Hashable, argument: str = "objective") -> int:
        names, count = self.objectives, len(self._columns)
        if isinstance(objective, int | np.integer) and objective not in names:
            if not -count <= objective < count:
                raise ValueError(f"objective {objective} is out of range for {count} objectives")
            return int(objective) % count
        return position_of(objective, names, argument, "objective")

    def _call[Result](
        self,
        method: Callable[..., Result],
        number: int,
        estimates: Coerced,
        argument: str,
        *options: Any,
    ) -> Result:
        check_alignment(self._columns, estimates)
        try:
            return method((number, (self._columns[number],), estimates), *options)
        except _core.ColumnError as error:
            raise explain(error, points=self._front, **{argument: estimates}) from None

    def _floats_beside(self, values: Values, argument: str) -> NDArray[np.float64]:
        """A column with an entry for each design."""
        column = as_column(values, argument)
        check_alignment(self._columns, column)
        if len(floats := as_floats(column)) != len(self):
            raise fault("length", argument, len(floats), len(self), first="the space")
        return floats

    def _check(self, number: int, estimated: Coerced, rows: int, caveat: str | None) -> None:
        labels = labels_of(estimated, "estimated")
        if rows < 2:
            raise fault("too_few_rows", labels[0], rows)
        warn([caveat], self._columns.labels[number], labels, stacklevel=3)


def _check_models(count: int) -> None:
    if count > MAX_MODELS:
        raise ValueError(
            f"models has {count:,} columns, more than the limit of {MAX_MODELS:,}; "
            "score them all, and compare the best"
        )


def _settings(values: Any, argument: str) -> Sequence[float]:
    """The core checks each one."""
    many = np.iterable(values) and not isinstance(values, str)
    settings = list(islice(values, MAX_SETTINGS + 1)) if many else [values]
    if not 0 < len(settings) <= MAX_SETTINGS:
        raise ValueError(f"{argument} must have from 1 to {MAX_SETTINGS} values")
    return settings


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array
