from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "MAX_ROWS",
    "MAX_THREADS",
    "VERSION",
    "ColumnError",
    "LogTable",
    "PreparedSpace",
    "add_partials",
    "alpha_sweep",
    "average_reduced",
    "bootstrap",
    "deal_rows",
    "difference",
    "distances",
    "exact_band",
    "finish_partial",
    "fit",
    "fit_reduced",
    "front",
    "group_errors",
    "inlier_error",
    "instruction_set",
    "interval",
    "join_cells",
    "landmarks",
    "layers",
    "measure",
    "meet_by_actual",
    "meet_by_estimate",
    "meet_by_weight",
    "merge_reduced",
    "number_values",
    "odm_band",
    "odm_inliers",
    "percent_errors",
    "plain_floats",
    "plan_slabs",
    "predict",
    "reduce_rows",
    "row_digests",
    "sample_reduced",
    "score",
    "select",
    "standings",
    "subset_sums",
    "thread_count",
    "thread_setting",
    "top_k",
]

type _Columns = NDArray[Any] | tuple[tuple[NDArray[Any], NDArray[np.bool_] | None], ...]
type _Falloff = tuple[float, float]
type _Groups = tuple[NDArray[np.uint32], int]
type _Fields = tuple[int, int, int, float, float, float, float, float, float, float, float, float]
type _Figures = list[tuple[_Fields, str | None]]
type _Floats = NDArray[np.float64]
type _Table = tuple[_Columns, _Columns, _Columns, Sequence[int]]
type _Scored = tuple[int, _Columns, _Columns]
type _Four = tuple[float, float, float, float]
type _Placed = tuple[
    int | None, tuple[float, float], str | None, _Four, tuple[int, int, float, float, float, float]
]
type _Sampling = tuple[int, int, bool] | None
type _Data = tuple[_Columns, _Columns, _Columns | None, _Groups | None]
type _Method = tuple[str, float | None, _Sampling]
type _Watcher = Callable[[float], object] | None
type _Fitted = tuple[_Floats, float, NDArray[np.bool_], int, _Floats, _Floats | None]
type _Reduced = tuple[tuple[int, int, int], list[float], float, float, list[float], bytes]
type _Judged = tuple[_Columns, _Columns, NDArray[np.bool_]]
type _Band = tuple[list[float], float, float]
type _Part = tuple[_Columns, _Columns, Sequence[int]]
type _Cuts = Sequence[list[int]]
type _Words = NDArray[np.uint64]
type _Passed = tuple[_Words, list[int], bytes]
type _Cells = tuple[int, bytes, bytes, bytes]

MAX_ROWS: int
MAX_THREADS: int
VERSION: str

class ColumnError(ValueError): ...

def instruction_set() -> str: ...
def thread_count() -> int: ...
def thread_setting() -> ContextVar[int]: ...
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
    table: _Table, options: tuple[_Falloff, str, str], groups: _Groups | None = None, /
) -> _Figures: ...
def standings(
    table: _Table,
    options: tuple[_Falloff, str, str],
    rules: tuple[str, float, int],
    groups: _Groups | None,
    /,
) -> list[tuple[tuple[_Fields, str | None], _Placed]]: ...
def interval(
    kind: str, value: float, figures: Sequence[float], confidence: float, /
) -> tuple[float, float]: ...
def difference(
    values: tuple[float, float], figures: Sequence[float], confidence: float, /
) -> _Four: ...
def top_k(
    actual: _Columns, estimated: _Columns, count: int, maximize: bool, nan_policy: str, /
) -> _Four: ...
def fit(data: _Data, method: _Method, nan_policy: str, watcher: _Watcher, /) -> _Fitted: ...
def bootstrap(
    data: _Data,
    method: _Method,
    groups: _Groups,
    how: tuple[int, int, float],
    nan_policy: str,
    watcher: _Watcher,
    /,
) -> tuple[_Floats, float, int]: ...
def select(
    data: _Data,
    candidates: tuple[list[int], list[list[int]]],
    counts: Sequence[int],
    subsets: _Sampling,
    nan_policy: str,
    watcher: _Watcher,
    /,
) -> tuple[list[tuple[list[int], float, bool]], NDArray[np.bool_]]: ...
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
    features: _Columns, coefficients: _Floats, intercept: float, nan_policy: str, /
) -> _Floats: ...
def inlier_error(judged: _Judged, nan_policy: str, /) -> float: ...
def group_errors(
    judged: _Judged, groups: _Groups, nan_policy: str, /
) -> tuple[list[int], NDArray[np.int64], _Floats, _Floats, _Floats]: ...
def number_values(labels: NDArray[Any], /) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]: ...
def odm_inliers(data: _Data, alpha: float, /) -> NDArray[np.bool_]: ...
def row_digests(data: _Data, seed: int, nan_policy: str, /) -> NDArray[np.uint64]: ...
def reduce_rows(data: _Data, within: tuple[list[float], list[_Band]] | None, /) -> _Reduced: ...
def merge_reduced(first: _Reduced, second: _Reduced, /) -> _Reduced: ...
def odm_band(reduced: _Reduced, alpha: float, /) -> _Band: ...
def exact_band(reduced: _Reduced, /) -> _Band | None: ...
def subset_sums(reduced: _Reduced, range: int, bits: int, /) -> _Floats: ...
def fit_reduced(reduced: _Reduced, /) -> _Fitted: ...
def average_reduced(reduced: _Reduced, sums: list[float], /) -> _Fitted: ...
def sample_reduced(reduced: _Reduced, sampling: _Sampling, /) -> _Fitted: ...
def landmarks(points: _Columns, maximized: Sequence[int], /) -> NDArray[np.uint32]: ...
def plan_slabs(
    sample: _Part, falloff: _Falloff, quota: int, /
) -> list[tuple[list[int], list[bool]]]: ...
def deal_rows(plan: _Cuts, part: _Part, falloff: _Falloff, /) -> tuple[_Passed, list[int]]: ...
def meet_by_actual(plan: _Cuts, slab: int, rows: _Words, /) -> _Passed: ...
def meet_by_estimate(plan: _Cuts, slab: int, rows: _Words, sizes: _Words, /) -> _Passed: ...
def meet_by_weight(plan: _Cuts, slab: int, rows: _Words, /) -> _Cells: ...
def join_cells(heavier: _Cells, lighter: _Cells, /) -> _Cells: ...
def add_partials(partials: Sequence[bytes], /) -> bytes: ...
def finish_partial(
    partial: bytes, total: int, is_reversed: bool, ties: str, /
) -> tuple[_Fields, str | None]: ...
def percent_errors(actual: _Floats, estimated: _Floats, /) -> _Floats: ...

@final
class LogTable:
    def __new__(cls, tool: str, /) -> LogTable: ...
    def read(self, text: bytes, /) -> int: ...
    def contents(self, absent: float, /) -> tuple[list[str], list[bool], _Floats]: ...

@final
class PreparedSpace:
    def __new__(
        cls, points: _Columns, maximized: Sequence[int], nan_policy: str, falloff: _Falloff, /
    ) -> PreparedSpace: ...
    def front(self) -> NDArray[np.bool_]: ...
    def distances(self, falloff: _Falloff | None = None, /) -> _Floats: ...
    def score(self, scored: _Scored, ties: str, /) -> _Figures: ...
    def compare(
        self, scored: _Scored, ties: str, /
    ) -> tuple[_Figures, list[list[str | None]], _Floats]: ...
    def profile(
        self, scored: _Scored, ties: str, /
    ) -> tuple[_Floats, NDArray[np.int64], _Floats, str | None]: ...
    def sweep(
        self, scored: _Scored, ties: str, falloffs: Sequence[_Falloff], /
    ) -> tuple[_Floats, int, str | None]: ...
    def selection(
        self,
        points: _Columns,
        maximized: Sequence[int],
        estimates: _Columns,
        estimated: Sequence[int],
        seed: int,
        /,
    ) -> tuple[NDArray[np.bool_], int, float, float, float, float, float]: ...
