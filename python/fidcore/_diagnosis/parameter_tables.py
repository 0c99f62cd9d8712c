"""What `by_parameter` returns."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from fidcore._diagnosis import sentences
from fidcore._diagnosis.findings import BACKWARDS, IGNORED, Finding, weakest
from fidcore._display.frames import ArrayTable
from fidcore._types import Floats


class _Rows(ArrayTable):
    """A table whose columns are its fields, except those that describe it as a whole."""

    _NOT_COLUMNS: ClassVar[tuple[str, ...]] = ()
    parameter: tuple[Hashable, ...]

    def __len__(self) -> int:
        return len(self.parameter)

    def _table(self) -> Mapping[Any, list[Any]]:
        return {
            name: column.tolist() if isinstance(column, np.ndarray) else list(column)
            for name, column in self._fields().items()
            if name not in self._NOT_COLUMNS
        }


@dataclass(frozen=True, eq=False, repr=False)
class StepTable(_Rows):
    """A row for each step that has pairs: a move between two neighbouring values of a parameter."""

    parameter: tuple[Hashable, ...]
    """The parameter that changes."""
    from_value: tuple[Any, ...]
    """The lower value."""
    to_value: tuple[Any, ...]
    """The next value above it."""
    pairs: NDArray[np.int64]
    """The number of pairs of designs that differ by this step and nothing else."""
    fm_tau: Floats
    """Kendall's τ-b over those pairs, or NaN if either column is tied in all of them."""
    accuracy: Floats
    """As in `ParameterTable`."""
    tied: Floats
    """The share of the pairs whose estimates are equal."""
    actual_trend: Floats
    """1 if the step always raises the actual value, -1 if it always lowers it, or in between."""
    estimated_trend: Floats
    """The same for the estimate."""
    p_value: Floats
    """As in `ParameterTable`, or NaN if there are under six pairs."""
    finding: tuple[Finding, ...]
    """As in `ParameterTable`."""


@dataclass(frozen=True, eq=False, repr=False)
class InversionTable(_Rows):
    """The ten costliest pairs of neighbours in which the estimate prefers the worse design.

    The costliest comes first. A design is listed as the better one at most once for a parameter.
    """

    parameter: tuple[Hashable, ...]
    """The one parameter in which the two designs differ."""
    better_value: tuple[Any, ...]
    """Its value in the design that is actually better."""
    preferred_value: tuple[Any, ...]
    """Its value in the design that the estimate prefers."""
    better_row: NDArray[np.int64]
    """The position of the better design's row, counted from 0."""
    preferred_row: NDArray[np.int64]
    """The position of the other design's row."""
    regret: Floats
    """The difference of their actual values, as a share of the better one's."""
    weight: Floats
    """The better design's weight, as `pareto_weights` gives it. It is 1 on the front."""
    cost: Floats
    """The regret times the weight."""


@dataclass(frozen=True, eq=False, repr=False)
class ParameterTable(_Rows):
    """How well an estimate follows each design parameter, as a table with a row for each."""

    _NOT_COLUMNS = "steps", "inversions", "n", "confidence"

    parameter: tuple[Hashable, ...]
    """The names of the parameters, or their positions if they have no names."""
    pairs: NDArray[np.int64]
    """The number of pairs of designs that differ in this parameter and no other."""
    fm_tau: Floats
    """Kendall's τ-b over those pairs, or NaN if either column is tied in all of them."""
    accuracy: Floats
    """The share ordered rightly, of the pairs whose actual values differ. A tie counts as half."""
    tied: Floats
    """The share of the pairs whose estimates are equal."""
    values: NDArray[np.int64]
    """The number of distinct values that the parameter has."""
    p_value: Floats
    """The lesser p-value of "backwards" and "ignored", corrected for the number of tests."""
    finding: tuple[Finding, ...]
    """`"backwards"`, `"ignored"`, `"too few pairs"`, `"no clear effect"`, `"constant"` or None."""
    steps: StepTable
    """The same figures for each step between two neighbouring values."""
    inversions: InversionTable
    """The costliest inversions near the front."""
    n: int
    """The number of rows that were scored."""
    confidence: float
    """The confidence level of the findings, taken together."""

    @property
    def backwards(self) -> tuple[Hashable, ...]:
        """The parameters that the estimate clearly orders wrongly more often than rightly."""
        return self._with(BACKWARDS)

    @property
    def ignored(self) -> tuple[Hashable, ...]:
        """The parameters that clearly change the actual values, but not the estimates."""
        return self._with(IGNORED)

    @property
    def weakest(self) -> Hashable:
        """The parameter to look at first, or None if no pairs can tell.

        It has the lowest τ of those that are backwards or ignored, or else of all but those with
        no clear effect.
        """
        return None if (at := weakest([self])) is None else self.parameter[at]

    def verdict(self) -> str:
        """Say which parameters and steps the estimate gets backwards or ignores.

        Returns:
            One sentence. If there are none, it names the weakest parameter.

        Examples:
            >>> ways = [1, 2, 4, 8, 16] * 4
            >>> grid = {"ways": ways, "kib": np.repeat([8, 16, 32, 64], 5)}
            >>> fidcore.by_parameter(100 / grid["kib"] / ways, 1 / grid["kib"], grid).verdict()
            'The estimate ignores ways (tied in all 40 pairs).'
        """
        return sentences.on_parameters("The estimate", [self])

    def _with(self, finding: Finding) -> tuple[Hashable, ...]:
        pairs = zip(self.parameter, self.finding, strict=True)
        return tuple(name for name, found in pairs if found == finding)

    def _caption(self) -> str:
        return self.verdict()
