"""The types that public signatures share."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, Literal

# Series and frames of libraries that fidcore does not import cannot be spelt out here.
type Values = Any
type Table = Any

type Names = Hashable | Iterable[Hashable]
type Maximize = bool | Iterable[bool] | Names
type NanPolicy = Literal["raise", "omit"]
type Ties = Literal["adjusted", "published"]
type Metric = Literal["fm_rho", "wfm_rho", "fm_tau", "wfm_tau"]
type Method = Literal["robust", "aodm", "odm", "ols"]
type Subsets = Literal["auto", "all"] | int
type Progress = Callable[[float], object] | None
