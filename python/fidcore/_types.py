"""The types that public signatures share."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, Literal, TypeAlias

# Series and frames of libraries that fidcore does not import cannot be spelt out here.
Values: TypeAlias = Any
Table: TypeAlias = Any

Names: TypeAlias = Hashable | Iterable[Hashable]
Maximize: TypeAlias = bool | Iterable[bool] | Names
NanPolicy: TypeAlias = Literal["raise", "omit"]
Ties: TypeAlias = Literal["adjusted", "published"]
Metric: TypeAlias = Literal["fm_rho", "wfm_rho", "fm_tau", "wfm_tau"]
Method: TypeAlias = Literal["robust", "aodm", "odm", "ols"]
Subsets: TypeAlias = Literal["auto", "all"] | int
Progress: TypeAlias = Callable[[float], object] | None
