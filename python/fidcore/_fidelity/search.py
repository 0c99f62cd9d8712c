"""What it costs to find the front by simulating a model's favourites first."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._display.frames import Tabular
from fidcore._display.preview import Preview
from fidcore._display.records import same
from fidcore._display.words import counted, share
from fidcore._input.columns import Columns, as_column
from fidcore._input.numbers import to_array
from fidcore._input.options import as_adrs_target, as_share
from fidcore._types import Floats, Values

if TYPE_CHECKING:
    from fidcore._fidelity.space import DesignSpace

DEFAULT_ADRS, DEFAULT_RECALL = 0.01, 0.9
_TABULATED_BUDGETS = 200
_PREVIEWED_BUDGETS = 10


class Guide(NamedTuple):
    """One model's estimates in a design space, in the form that the core takes."""

    points: Columns
    estimated: Columns
    objectives: list[int]
    """For each estimate, the position of its objective among `points`."""


@dataclass(frozen=True, eq=False, repr=False)
class Search(Tabular):
    """What a designer finds by simulating a model's favourites first.

    `DesignSpace.search` makes one. As a table it has the `adrs` and `recall` at each `budget`. Past
    200 designs, it lists 200 budgets or fewer, spaced evenly on a logarithmic scale.
    """

    _space: "DesignSpace"  # noqa: UP037 (`inspect.signature` must not look the name up)
    _guide: Guide
    _seed: int
    _level: Literal["model", "perfect", "no_model"] = "model"

    @property
    def designs(self) -> int:
        """The number of designs, working or failed, which is the largest budget."""
        return sum(self._space._prepared.sizes())

    @cached_property
    def perfect(self) -> Search:
        """The search by a model that knows the actual values, and which designs fail."""
        return replace(self, _level="perfect")

    @cached_property
    def no_model(self) -> Search:
        """The search with the estimates shuffled among the designs, which is the level to beat."""
        return replace(self, _level="no_model")

    @overload
    def adrs(self, budget: int | np.integer) -> float: ...
    @overload
    def adrs(self, budget: Values) -> Floats: ...
    def adrs(self, budget: Values) -> Any:
        """Get how far the designs simulated so far fall short of the true front.

        Args:
            budget: A number of simulations from 1 to `designs`, or an array of them.

        Returns:
            The mean ADRS, as in `Selection`, for each budget. With one objective it is the regret.

        Raises:
            ValueError: If a budget is not a whole number in that range.

        Examples:
            >>> search = fidcore.DesignSpace([10, 11, 15]).search({0: [2, 3, 1]})
            >>> search.adrs(1), search.adrs([1, 2]).tolist()
            (0.5, [0.5, 0.0])
        """
        budgets = self._as_budgets(budget)
        rising, places = np.unique(budgets, return_inverse=True)
        curve = self._prepared.adrs(self._guide.points, rising)[places]
        return curve if budgets.ndim else float(curve.item())

    @overload
    def recall(self, budget: int | np.integer) -> float: ...
    @overload
    def recall(self, budget: Values) -> Floats: ...
    def recall(self, budget: Values) -> Any:
        """Get the share of the true front that has been simulated so far.

        Args:
            budget: A number of simulations from 1 to `designs`, or an array of them.

        Returns:
            The mean share of the distinct front points that are found, for each budget.

        Raises:
            ValueError: If a budget is not a whole number in that range.

        Examples:
            >>> fidcore.DesignSpace([10, 11, 15]).search({0: [1, 1, 2]}).recall([1, 2]).tolist()
            [0.5, 1.0]
        """
        budgets = self._as_budgets(budget)
        curve = self._prepared.recall(budgets.ravel())
        return curve.reshape(budgets.shape) if budgets.ndim else float(curve.item())

    def to_adrs(self, adrs: float = DEFAULT_ADRS) -> int:
        """Count the simulations that it takes to come close to the front.

        Args:
            adrs: The ADRS to reach, as a fraction, so 0.01 means 1%.

        Returns:
            The least budget whose ADRS is at most that.

        Raises:
            ValueError: If `adrs` is negative or not a finite number.

        Examples:
            >>> fidcore.DesignSpace([10, 11, 15]).search({0: [3, 2, 1]}).to_adrs(0.2)
            2
        """
        return self._prepared.to_adrs(self._guide.points, as_adrs_target(adrs, "adrs"))

    def to_recall(self, recall: float = DEFAULT_RECALL) -> int:
        """Count the simulations that it takes to find a share of the front.

        Args:
            recall: The share to find, above 0 and up to 1.

        Returns:
            The least budget whose recall is at least that.

        Raises:
            ValueError: If `recall` is not in that range.

        Examples:
            >>> fidcore.DesignSpace([10, 11, 15]).search({0: [3, 2, 1]}).to_recall(0.9)
            3
        """
        return self._prepared.to_recall(as_share(recall, "recall"))

    def to_dict(self) -> dict[str, Any]:
        """Return the table's columns as lists, with `to_adrs` at 1% and `to_recall` at 90%."""
        return self._table() | {"to_adrs": self.to_adrs(), "to_recall": self.to_recall()}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Search):
            return NotImplemented
        return same(self.to_dict(), other.to_dict())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._space, self._guide, self._seed, self._level)

    @cached_property
    def _prepared(self) -> _core.PreparedSearch:
        return _core.PreparedSearch(self._space._prepared, self._guide, self._level, self._seed)

    def _as_budgets(self, budget: Values) -> NDArray[np.uint32]:
        rule = f"budget must be a whole number from 1 to the number of designs, {self.designs:,}"
        given = to_array(budget if np.iterable(budget) else [budget], "budget")
        if isinstance(budget, bool) or given.dtype.kind not in "iufO":
            raise ValueError(f"{rule}, not {budget!r}")
        values = as_column(given.ravel(), "budget").floats()
        is_valid = (values >= 1) & (values <= self.designs) & (values == values.round())
        if not is_valid.all():
            raise ValueError(f"{rule}, not {values[~is_valid][0]:.15g}")
        return values.astype(np.uint32).reshape(given.shape if np.iterable(budget) else ())

    def _table(self, most: int = _TABULATED_BUDGETS) -> dict[str, list[Any]]:
        budgets = np.arange(1, min(most, self.designs) + 1)
        if self.designs > most:
            budgets = np.unique(np.geomspace(1, self.designs, most).round().astype(int))
        columns = {"budget": budgets, "adrs": self.adrs(budgets), "recall": self.recall(budgets)}
        return {name: values.tolist() for name, values in columns.items()}

    def _preview(self) -> Preview:
        steps = zip(*self._table(_PREVIEWED_BUDGETS).values(), strict=True)
        rows = [(f"{budget:,}", share(adrs), share(recall)) for budget, adrs, recall in steps]
        caption = (
            f"Among {counted(self.designs, 'design')}, finding {DEFAULT_RECALL:.0%} of the front "
            f"takes {counted(self.to_recall(), 'simulation')}, and {DEFAULT_ADRS:.0%} ADRS takes "
            f"{self.to_adrs():,}"
        )
        return Preview(["budget", "ADRS", "recall"], rows, len(rows), caption)
