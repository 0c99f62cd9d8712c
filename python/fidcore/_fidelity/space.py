"""A design space that is prepared once, for any number of questions about estimates on it."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._display.frames import Tabular
from fidcore._display.preview import Preview
from fidcore._fidelity.compare import Comparison
from fidcore._fidelity.curves import Profile, Sweep
from fidcore._fidelity.picks import Selection
from fidcore._fidelity.score import Fidelity, checked_scores
from fidcore._fidelity.search import Guide, Search
from fidcore._input.alignment import check_alignment
from fidcore._input.columns import Columns, as_column, as_columns
from fidcore._input.errors import check_limit, fault, warn_of_caveats
from fidcore._input.failures import FAILED, FailureRules, as_failure_rules
from fidcore._input.frames import as_known, column_names
from fidcore._input.names import position_of
from fidcore._input.objectives import as_points, check_objectives
from fidcore._input.options import as_confidence, as_plain, as_seed
from fidcore._types import (
    Constraints,
    Failed,
    ManyColumns,
    Maximize,
    NanPolicy,
    OneColumn,
    Table,
    Ties,
    Values,
)

MAX_MODELS = 1000
MAX_SETTINGS = 100


class Estimates(NamedTuple):
    """Some estimates of one objective, in the form that `_core.PreparedSpace` takes."""

    objective: int
    actual: Columns
    estimated: Columns
    ties: Ties


class DesignSpace(Tabular):
    """The actual objectives of a set of designs, prepared for scoring many estimates.

    The front, the weights and each objective's ranks are worked out only once. Methods take an
    objective by its name or by its position. As a table, the space has a row for each design, with
    its `front`, `distance` and `weights`.

    Args:
        points: A row for each design and a column for each objective, as an array or a table. It
            is copied.
        maximize: Which objectives are better when higher: one bool for all, a bool for each, or
            their names.
        s: How steeply the weight falls with distance from the front.
        k: The power of that distance.
        failed: The designs that failed to build or run. Give True or False for each row, or the
            numbers or words that mark a failure, with `"blank"` for a missing value.
            A mark among the estimates that the methods take means that the estimate is missing.
        constraints: Limits on named objectives, such as `"area <= 50"`. A design that breaks one
            counts as failed.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out. It also
            holds for the estimates that the methods take.

    Raises:
        ValueError: If `points` holds something other than finite numbers, or an option is invalid.

    Examples:
        >>> space = fidcore.DesignSpace({"cycles": [100, 120, 150, 200], "area": [9, 6, 7, 2]})
        >>> space.front.tolist()
        [True, True, False, True]
    """

    def __init__(
        self,
        points: Values,
        *,
        maximize: Maximize = False,
        s: float = 1000,
        k: float = 1,
        failed: Failed = None,
        constraints: Constraints = None,
        nan_policy: NanPolicy = "raise",
    ) -> None:
        failures = as_failure_rules(failed, constraints)
        columns, *rest = as_points(points, maximize, nan_policy, failures)
        space = columns.copy(), *rest, (s, k)
        self.__setstate__((space, failures._replace(mask=None), nan_policy))

    def __getstate__(self) -> tuple[Any, ...]:
        return self._arguments, self._failures, self._nan_policy

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._points: Columns
        self._failures: FailureRules
        self._arguments, self._failures, self._nan_policy = state
        self._points, self._maximized, _, self._outcomes, self._falloff = self._arguments
        self._prepared = _core.PreparedSpace(*self._arguments)

    @property
    def objectives(self) -> tuple[Hashable, ...]:
        """The names of the objectives, or their positions if they have no names."""
        return tuple(self._points.keys)

    @property
    def maximize(self) -> tuple[bool, ...]:
        """Whether higher is better, for each objective."""
        return tuple(at in self._maximized for at in range(self._points.width))

    @property
    def front(self) -> NDArray[np.bool_]:
        """Whether each design is on the front, as `pareto_front` gives it."""
        return self._front

    @property
    def failed(self) -> NDArray[np.bool_]:
        """Whether each design failed or breaks a constraint."""
        return np.zeros(len(self), bool) if self._outcomes is None else self._outcomes == FAILED

    @property
    def distance(self) -> NDArray[np.float64]:
        """Each design's distance from the front, as `pareto_distance` gives it."""
        return self._distance

    @property
    def weights(self) -> NDArray[np.float64]:
        """Each design's weight, as `pareto_weights` gives it."""
        return self._weights

    @overload
    def score(self, estimated: OneColumn, objective: Hashable, *, ties: Ties = ...) -> Fidelity: ...
    @overload
    def score(
        self, estimated: ManyColumns, objective: Hashable, *, ties: Ties = ...
    ) -> list[Fidelity]: ...
    def score(self, estimated: Values, objective: Hashable, *, ties: Ties = "adjusted") -> Any:
        """Score estimates of one objective, as `fidcore.score` does.

        Args:
            estimated: A model's estimate for each design, or a table with a column for each model.
            objective: The objective that is estimated.
            ties: `"adjusted"` allows for tied values. `"published"` follows the paper's equations.

        Returns:
            A `Fidelity` for one column of estimates, or a list of them for several.

        Raises:
            ValueError: If there is no such objective, or `estimated` lacks a number for a design.

        Examples:
            >>> space = fidcore.DesignSpace({"cycles": [100, 120, 150], "area": [9, 6, 7]})
            >>> space.score([1, 2, 3], "cycles").wfm_tau
            1.0
        """
        given = self._given(objective, self._estimates(estimated, "estimated", None), ties)
        found = self._prepared.score(given)
        scores = checked_scores(found, given.actual.labels[0], given.estimated)
        return scores[0] if given.estimated.is_single else list(scores)

    def compare(
        self,
        models: Table,
        objective: Hashable,
        *,
        confidence: float = 0.95,
        ties: Ties = "adjusted",
    ) -> Comparison:
        """Score several models on the rows that they all have, with intervals and paired tests.

        The intervals come from an exact jackknife, so nothing is random. They treat the designs as
        a sample from a population in which each design has a fixed weight. It takes O(n log² n)
        time for each model, and O(n) for each pair of models.

        Args:
            models: A table or a mapping with a column of estimates for each model, up to 1,000.
            objective: The objective that is estimated.
            confidence: The confidence level of the intervals.
            ties: `"adjusted"` allows for tied values. `"published"` follows the paper's equations.

        Returns:
            The scores, with an interval for each metric and a test for each pair of models.

        Raises:
            ValueError: If there is no such objective, or fewer than two rows have all the models.

        Examples:
            >>> x = np.arange(200.0)
            >>> space = fidcore.DesignSpace({"time": x, "area": -x})
            >>> result = space.compare({"fine": x + x % 5 * 3, "coarse": x + x % 7 * 9}, "time")
            >>> result.difference("fine", "coarse").p_value < 0.001
            True
        """
        confidence = as_confidence(confidence)
        given = self._given(objective, self._estimates(models, "models", _check_models), ties)
        found = self._prepared.compare(given)
        if (rows := max(found["scores"]["n"])) < 2:
            raise ValueError(f"at least two rows must have all of models, not {rows}")
        return Comparison(
            self.objectives[given.objective],
            confidence,
            tuple(given.estimated.keys),
            checked_scores(found["scores"], given.actual.labels[0], given.estimated),
            tuple(map(tuple, found["no_interval"])),
            found["spreads"],
        )

    def profile(
        self, estimated: Values, objective: Hashable, *, ties: Ties = "adjusted"
    ) -> Profile:
        """Show where a model goes wrong, by scoring the designs within each distance of the front.

        The whole profile takes about as long as one `score`.

        Args:
            estimated: A model's estimate for each design.
            objective: The objective that is estimated.
            ties: `"adjusted"` allows for tied values. `"published"` follows the paper's equations.

        Returns:
            FM_τ at each distinct distance from the front.

        Raises:
            ValueError: If there is no such objective, or `estimated` lacks a number for a design.

        Examples:
            >>> fidcore.DesignSpace([1, 2, 3, 4]).profile([1, 2, 4, 3], 0).fm_tau.round(2)
            array([ nan, 1.  , 1.  , 0.67])
        """
        given = self._given(objective, self._estimate(estimated), ties)
        _check(found := self._prepared.profile(given), given)
        name = self.objectives[given.objective]
        return Profile(name, found["distance"], found["count"], found["fm_tau"])

    def sweep(
        self,
        estimated: Values,
        objective: Hashable,
        *,
        s: float | Iterable[float] = (1, 10, 100, 1000, 10_000),
        k: float | Iterable[float] = (0.25, 0.5, 1, 2, 4),
        ties: Ties = "adjusted",
    ) -> Sweep:
        """Show how much the weighted metrics depend on the settings of the weights.

        The pairs of designs are counted only once, however many settings there are.

        Args:
            estimated: A model's estimate for each design.
            objective: The objective that is estimated.
            s: Up to 100 values of `s` to try.
            k: Up to 100 values of `k` to try with each `s`.
            ties: `"adjusted"` allows for tied values. `"published"` follows the paper's equations.

        Returns:
            The weighted metrics for each `s` and `k`.

        Raises:
            ValueError: If there is no such objective, `estimated` is not a number for each design,
                or a setting is invalid.

        Examples:
            >>> space = fidcore.DesignSpace([1, 2, 3, 4])
            >>> space.sweep([1, 2, 4, 3], 0, s=[0, 1000], k=1).wfm_tau.round(2).tolist()
            [[0.67], [0.78]]
        """
        given = self._given(objective, self._estimate(estimated), ties)
        s, k = _settings(s, "s"), _settings(k, "k")
        # The core is fastest when the settings that share a `k` are next to each other.
        falloffs = [(each_s, each_k) for each_k in k for each_s in s]
        _check(found := self._prepared.sweep(given, falloffs), given)
        figures = found["figures"].items()
        grids = {name: np.reshape(each, (len(k), len(s))).T.copy() for name, each in figures}
        return Sweep(np.array(s, dtype=float), np.array(k, dtype=float), **grids)

    def selection(self, estimated: Table, *, seed: int = 0) -> Selection:
        """Measure what is lost by building only the designs that the estimates put on the front.

        Args:
            estimated: A mapping or a table with estimates for some objectives, by their names. The
                other objectives keep their actual values. An array must estimate them all.
            seed: The seed of the random picks to compare with. Small spaces do not need it, since
                their mean over all picks is worked out exactly.

        Returns:
            The picks, with their precision, recall, ADRS and IGD.

        Raises:
            ValueError: If `estimated` names an unknown objective, or no row has all the values.

        Examples:
            >>> space = fidcore.DesignSpace({"cycles": [100, 120, 150, 200], "area": [9, 6, 7, 2]})
            >>> result = space.selection({"cycles": [125, 120, 150, 200]})
            >>> result.picked.tolist(), round(result.recall, 2), round(result.adrs, 3)
            ([False, True, False, True], 0.67, 0.067)
        """
        found = self._prepared.selection(self._guide(estimated), as_seed(seed))
        if not found["n_picked"]:
            raise ValueError("no row has every objective and all of estimated, so none is picked")
        return Selection(**found)

    def search(self, estimated: Table, *, seed: int = 0) -> Search:
        """Measure how many simulations it takes to find the front by trusting a model.

        The designs are simulated in the order of the Pareto layers of their estimates, and at
        random within a layer. A failed design takes its turn and finds nothing. Designs that lack
        an estimate come last. With two objectives it takes O(n log n) time.

        Args:
            estimated: A mapping or a table with estimates for some objectives, by their names. The
                other objectives keep their actual values. An array must estimate them all.
            seed: The seed of the shuffles behind `no_model`, and of the random orders that stand in
                for the exact mean ADRS where both a layer and the front are large.

        Returns:
            The search, with the ADRS and recall at any budget, and the budget for any target.

        Raises:
            ValueError: If `estimated` names an unknown objective, or no design works.

        Examples:
            >>> space = fidcore.DesignSpace({"cycles": [100, 120, 150, 200], "area": [9, 6, 7, 2]})
            >>> search = space.search({"cycles": [100, 160, 110, 200]})
            >>> search.to_recall(0.9), search.perfect.to_recall(0.9)
            (4, 3)
        """
        seed, guide = as_seed(seed), self._guide(estimated)
        if not self._prepared.sizes()[0]:
            raise ValueError("no working design has every objective, so there is no front to find")
        search = Search(self, guide._replace(estimated=guide.estimated.copy()), seed)
        search._prepared  # noqa: B018 (bad estimates raise here, and not at the first question)
        return search

    def values(self, objective: Hashable) -> NDArray[np.float64]:
        """Get the actual values of one objective.

        Args:
            objective: The objective's name or position.

        Returns:
            A copy of its values as floats, with NaN for missing ones.

        Raises:
            ValueError: If there is no such objective.

        Examples:
            >>> fidcore.DesignSpace({"cycles": [100, 120], "area": [9, 6]}).values("area")
            array([9., 6.])
        """
        return self._points.floats(self._position_of(objective))

    def to_dict(self) -> dict[str, Any]:
        """Return the arrays `front`, `distance` and `weights`, by name."""
        return {"front": self._front, "distance": self._distance, "weights": self._weights}

    def __len__(self) -> int:
        return self._points.rows

    def __repr__(self) -> str:
        return f"DesignSpace({self._preview().caption}, objectives={self.objectives})"

    @cached_property
    def _front(self) -> NDArray[np.bool_]:
        return _read_only(self._prepared.front())

    @cached_property
    def _distance(self) -> NDArray[np.float64]:
        return _read_only(self._prepared.distances(None))

    @cached_property
    def _weights(self) -> NDArray[np.float64]:
        return _read_only(self._prepared.distances(self._falloff))

    @cached_property
    def _each_objective(self) -> list[Columns]:
        return [self._points.take([at]) for at in range(self._points.width)]

    def _table(self) -> dict[str, list[Any]]:
        return {name: array.tolist() for name, array in self.to_dict().items()}

    def _preview(self) -> Preview:
        aims = ["maximise" if each else "minimise" for each in self.maximize]
        rows = zip(self.objectives, aims, strict=True)
        caption = f"{len(self)} points, {self._front.sum()} on the front"
        if failed := self._prepared.sizes()[1]:
            caption += f", {failed} failed"
        return Preview(["objective", "aim"], rows, len(aims), caption)

    def _position_of(self, objective: Hashable, argument: str = "objective") -> int:
        names, count = self.objectives, self._points.width
        if isinstance(objective, int | np.integer) and objective not in names:
            if not -count <= objective < count:
                raise ValueError(f"objective {objective} is out of range for {count} objectives")
            return int(objective) % count
        return position_of(objective, names, argument, "objective")

    def _estimate(self, values: Values) -> Columns:
        return as_column(values, "estimated", self._failures.words, by_order=True)

    def _estimates(
        self, values: Values, argument: str, check_width: Callable[[int], object] | None
    ) -> Columns:
        return as_columns(values, argument, check_width, self._failures.words, by_order=True)

    def _given(self, objective: Hashable, estimated: Columns, ties: Ties) -> Estimates:
        estimated, position = self._beside(estimated), self._position_of(objective)
        return Estimates(position, self._each_objective[position], estimated, ties)

    def _beside(self, estimated: Columns) -> Columns:
        """Checks estimates against the designs, and blanks those that mark a failure."""
        check_alignment(self._points, estimated)
        if self._outcomes is None:
            return estimated
        self._points.check_lengths(estimated)
        return self._failures.unmarked(estimated, self._outcomes, self._nan_policy)

    def _guide(self, estimated: Table) -> Guide:
        names, columns = column_names(estimated := as_known(estimated)), Columns([], "estimated")
        if names != []:
            columns = self._estimates(estimated, "estimated", check_objectives)
        positions = [self._position_of(name, "estimated") for name in columns.names]
        if names is None:
            positions = list(range(self._points.width))
            if columns.width != len(positions):
                raise ValueError(
                    "estimated must map objectives to estimates, as in "
                    f"{{{self.objectives[0]!r}: values}}, or have a column for all {len(positions)}"
                )
        if len(set(positions)) < len(positions):
            raise ValueError("estimated names one objective twice")
        return Guide(self._points, self._beside(columns), positions)

    def _floats_beside(self, values: Values, argument: str) -> NDArray[np.float64]:
        """Converts a column that must have an entry for each design."""
        check_alignment(self._points, column := as_column(values, argument))
        self._points.check_rows(column.rows, argument)
        return column.floats()


def _check(found: _core._Checked, given: Estimates) -> None:
    if found["rows"] < 2:
        raise fault("too_few_rows", column=given.estimated.labels[0], rows=found["rows"])
    warn_of_caveats([found["caveat"]], given.actual.labels[0], given.estimated.labels)


def _check_models(count: int) -> None:
    check_limit("models", count, "columns", MAX_MODELS, "; score them all, and compare the best")


def _settings(values: Any, argument: str) -> Sequence[float]:
    """Makes a list of one value or several. The core checks each of them."""
    many = np.iterable(values := as_plain(values)) and not isinstance(values, str)
    settings = list(islice(values, MAX_SETTINGS + 1)) if many else [values]
    if not 0 < len(settings) <= MAX_SETTINGS:
        raise ValueError(f"{argument} must have from 1 to {MAX_SETTINGS} values")
    return settings


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array
