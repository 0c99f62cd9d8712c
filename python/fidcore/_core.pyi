from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "VERSION",
    "ColumnError",
    "PreparedSpace",
    "alpha_sweep",
    "distances",
    "fit",
    "front",
    "inlier_error",
    "instruction_set",
    "layers",
    "measure",
    "odm_inliers",
    "percent_errors",
    "plain_floats",
    "predict",
    "row_digests",
    "score",
]

_Columns: TypeAlias = NDArray[Any] | tuple[tuple[NDArray[Any], NDArray[np.bool_] | None], ...]
_Falloff: TypeAlias = tuple[float, float]
_Groups: TypeAlias = tuple[NDArray[np.uint32], int]
_Fields: TypeAlias = tuple[
    int, int, int, float, float, float, float, float, float, float, float, float
]
_Figures: TypeAlias = list[tuple[_Fields, str | None]]
_Floats: TypeAlias = NDArray[np.float64]
_Sampling: TypeAlias = tuple[int, int] | None

VERSION: str

class ColumnError(ValueError): ...

def instruction_set() -> str: ...
def plain_floats(items: list[Any], /) -> NDArray[np.float64] | None: ...
def measure(
    metric: str,
    actual: _Columns,
    estimates: _Columns,
    weights: _Columns | None,
    ties: str,
    nan_policy: str,
    /,
) -> list[tuple[float, str | None]]: ...
def front(
    points: _Columns, maximized: Sequence[int], nan_policy: str, groups: _Groups | None = None, /
) -> NDArray[np.bool_]: ...
def layers(points: _Columns, maximized: Sequence[int], nan_policy: str, /) -> NDArray[np.int64]: ...
def distances(
    points: _Columns, maximized: Sequence[int], nan_policy: str, falloff: _Falloff | None = None, /
) -> NDArray[np.float64]: ...
def score(
    actual: _Columns,
    others: _Columns,
    estimates: _Columns,
    descending: Sequence[int],
    options: tuple[_Falloff, str, str],
    groups: _Groups | None = None,
    /,
) -> _Figures: ...
def fit(
    method: str,
    features: _Columns,
    target: _Columns,
    alpha: float | None,
    subsets: _Sampling,
    nan_policy: str,
    watcher: Callable[[float], object] | None,
    /,
) -> tuple[_Floats, float, NDArray[np.bool_], int, _Floats, _Floats | None]: ...
def alpha_sweep(
    features: _Columns,
    target: _Columns,
    test: tuple[_Columns, _Columns],
    alphas: Sequence[float],
    subsets: _Sampling,
    nan_policy: str,
    /,
) -> list[tuple[list[float], int]]: ...
def predict(
    features: _Columns, coefficients: Sequence[float], intercept: float, nan_policy: str, /
) -> _Floats: ...
def inlier_error(
    target: _Columns, predicted: _Columns, inliers: _Columns, nan_policy: str, /
) -> float: ...
def odm_inliers(predicted: _Columns, target: _Columns, alpha: float, /) -> NDArray[np.bool_]: ...
def row_digests(
    features: _Columns, target: _Columns, seed: int, nan_policy: str, /
) -> NDArray[np.uint64]: ...
def percent_errors(actual: _Floats, estimated: _Floats, /) -> _Floats: ...

@final
class PreparedSpace:
    @staticmethod
    def prepare(
        points: _Columns, maximized: Sequence[int], nan_policy: str, falloff: _Falloff, /
    ) -> tuple[PreparedSpace, NDArray[np.bool_], NDArray[np.float64], NDArray[np.float64]]: ...
    def score(
        self, objective: int, actual: _Columns, estimates: _Columns, ties: str, /
    ) -> _Figures: ...
