"""The types that public signatures share."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray


class _Series(Protocol):
    def to_list(self) -> list[Any]: ...


class _Frame(Protocol):
    @property
    def columns(self) -> Any: ...


# These can be objects of libraries that fidcore does not import, so their types cannot be named.
type Values = Any
type Table = Any

# Overloads tell these two apart, to say whether a function returns one result or several.
type OneColumn = Sequence[float | None] | np.ndarray[tuple[int], Any] | _Series
type ManyColumns = (
    Sequence[Sequence[float | None]] | np.ndarray[tuple[int, int], Any] | Mapping[Any, Any] | _Frame
)

# A group's label in each of the `by` columns.
type GroupKey = tuple[Any, ...]
type Floats = NDArray[np.float64]
type Names = Hashable | Iterable[Hashable]
type Maximize = bool | Iterable[bool] | Names
type Nonnegative = bool | Names
type Failed = float | str | Iterable[float | str] | Values
type Constraints = str | Iterable[str] | None
type NanPolicy = Literal["raise", "omit"]
type Ties = Literal["adjusted", "published"]
type Metric = Literal["fm_rho", "wfm_rho", "fm_tau", "wfm_tau"]
type Method = Literal["robust", "aodm", "odm", "ols"]
type Subsets = Literal["auto", "all"] | int
type Progress = Callable[[float], object] | None
