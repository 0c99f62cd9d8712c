from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from typing import Any, TypedDict, final

import numpy as np
from numpy.typing import NDArray

from fidcore._fidelity.problem import Problem
from fidcore._fidelity.search import Guide
from fidcore._fidelity.space import Estimates
from fidcore._input.columns import Columns
from fidcore._input.failures import Outcomes
from fidcore._input.labels import Groups
from fidcore._planning.allocation import Allocation
from fidcore._regression.bootstrap import Bootstrap
from fidcore._regression.data import TrainingData
from fidcore._regression.fitter import Recipe, Sampling
from fidcore._regression.residuals import Predictions
from fidcore._types import Floats, Progress
from fidcore.dask._buckets import SpaceRows
from fidcore.dask._reduction import RowFilter

type _Falloff = tuple[float, float]
type _Flags = NDArray[np.bool_]
# These records have a list under the name of each field of the class that they become.
type _Lists = dict[str, list[Any]]
type _Scores = _Lists

CERTAIN: int
MAX_ROWS: int
MAX_THREADS: int
VERSION: str

def instruction_set() -> str: ...
def thread_count() -> int: ...
def thread_setting() -> ContextVar[int]: ...

class _Numbered(TypedDict):
    numbers: NDArray[np.uint32]
    examples: NDArray[np.uint32]

def floats_of_list(items: list[Any]) -> Floats | None: ...
def number_values(labels: Columns) -> _Numbered: ...

class _Difference(TypedDict):
    value: float
    low: float
    high: float
    p_value: float

class _TopK(TypedDict):
    precision: float
    regret: float
    best: float
    best_picked: float

class _Comparison(TypedDict):
    scores: _Scores
    no_interval: list[list[str | None]]
    spreads: dict[str, Floats]

class _Checked(TypedDict):
    rows: int
    caveat: str | None

class _Profile(_Checked):
    distance: Floats
    count: NDArray[np.int64]
    fm_tau: Floats

class _Sweep(_Checked):
    figures: _Lists

class _ByParameter(TypedDict):
    rows: NDArray[np.int64]
    parameters: dict[str, NDArray[Any]]
    steps: dict[str, NDArray[Any]]
    inversions: dict[str, NDArray[Any]]

class _PlanScores(TypedDict):
    scores: _Scores
    fm_rho: _Lists
    wfm_rho: _Lists
    fm_tau: _Lists
    wfm_tau: _Lists
    places: _Lists
    designs: list[int]
    fronts: list[list[int]]
    rounds: list[int]
    unplanned: int | None

class _Selection(TypedDict):
    picked: _Flags
    n_picked: int
    precision: float
    recall: float
    adrs: float
    igd: float
    random_adrs: float

def measure(
    metric: str,
    actual: Columns,
    estimates: Columns,
    weights: Columns | None,
    ties: str,
    nan_policy: str,
) -> list[tuple[float, str | None]]: ...
def percent_errors(actual: Floats, estimated: Floats) -> Floats: ...
def front(
    points: Columns,
    maximized: list[int],
    nan_policy: str,
    outcomes: Outcomes,
    groups: Groups | None = None,
) -> _Flags: ...
def layers(
    points: Columns,
    maximized: list[int],
    nan_policy: str,
    outcomes: Outcomes,
    groups: Groups | None = None,
) -> NDArray[np.int64]: ...
def distances(
    points: Columns,
    maximized: list[int],
    nan_policy: str,
    outcomes: Outcomes,
    falloff: _Falloff | None,
) -> Floats: ...
def score(problem: Problem) -> _Scores: ...
def plan(
    problem: Problem, earlier: Allocation, budget: int, seed: int
) -> dict[str, NDArray[Any]]: ...
def score_plan(
    problem: Problem, plan: Allocation, compared_by: str | None, seed: int
) -> _PlanScores: ...
def resolution(problem: Problem, edges: Sequence[float]) -> dict[str, NDArray[np.int64]]: ...
def by_parameter(problem: Problem, parameters: Columns, confidence: float) -> _ByParameter: ...
def standings(
    problem: Problem, metric: str, confidence: float, adrs: float, recall: float, seed: int
) -> tuple[_Scores, _Lists]: ...
def interval(
    metric: str, value: float, spread: Mapping[str, float], confidence: float
) -> tuple[float, float]: ...
def difference(
    values: tuple[float, float], spread: Mapping[str, float], confidence: float
) -> _Difference: ...

@final
class PreparedGroups:
    def __new__(
        cls,
        metric: str,
        actual: Columns,
        weights: Columns | None,
        groups: Groups | None,
        nan_policy: str,
    ) -> PreparedGroups: ...
    def means(
        self, actual: Columns, estimates: Columns, ties: str, nan_policy: str
    ) -> list[float]: ...

def metric_matrix(
    metric: str, columns: Columns, ties: str, nan_policy: str
) -> tuple[Floats, NDArray[np.int64]]: ...
def mean_regret(
    actual: Columns, estimated: Columns, count: int, maximize: bool, groups: Groups | None
) -> float: ...
def top_k(
    actual: Columns,
    estimated: Columns,
    count: int,
    maximize: bool,
    nan_policy: str,
    outcomes: Outcomes,
) -> _TopK: ...

@final
class PreparedSpace:
    def __new__(
        cls,
        points: Columns,
        maximized: list[int],
        nan_policy: str,
        outcomes: Outcomes,
        falloff: _Falloff,
    ) -> PreparedSpace: ...
    def sizes(self) -> tuple[int, int]: ...
    def front(self) -> _Flags: ...
    def distances(self, falloff: _Falloff | None) -> Floats: ...
    def score(self, given: Estimates) -> _Scores: ...
    def compare(self, given: Estimates) -> _Comparison: ...
    def profile(self, given: Estimates) -> _Profile: ...
    def sweep(self, given: Estimates, falloffs: list[_Falloff]) -> _Sweep: ...
    def selection(self, guide: Guide, seed: int) -> _Selection: ...

@final
class PreparedSearch:
    def __new__(
        cls, space: PreparedSpace, guide: Guide, level: str, seed: int
    ) -> PreparedSearch: ...
    def recall(self, budgets: NDArray[np.uint32]) -> Floats: ...
    def adrs(self, points: Columns, budgets: NDArray[np.uint32]) -> Floats: ...
    def to_recall(self, target: float) -> int: ...
    def to_adrs(self, points: Columns, target: float) -> int: ...

class _Fitted(TypedDict):
    coef: Floats
    intercept: float
    inliers: _Flags
    omitted: int
    inclusion: Floats
    standard_error: Floats | None

class _Resampled(TypedDict):
    standard_error: Floats
    t_quantile: float
    resamples: int

class _Extent(TypedDict):
    lows: list[float]
    highs: list[float]
    digest: int

class _Calibration(TypedDict):
    levels: list[float]
    quantiles: list[float]
    is_relative: bool
    workloads: float
    is_pseudo: bool
    error_of_all_rows: float
    error_of_kept_rows: float

def fit(
    data: TrainingData, method: Recipe, progress: Progress
) -> tuple[_Fitted, _Extent, _Calibration | None]: ...
def fit_plane(
    data: TrainingData, method: Recipe, progress: Progress
) -> tuple[list[float], float]: ...
def calibrate(data: TrainingData, inliers: _Flags) -> _Calibration: ...
def bootstrap(
    data: TrainingData, method: Recipe, units: Groups, settings: Bootstrap, progress: Progress
) -> _Resampled: ...
def select(
    data: TrainingData,
    fixed: list[int],
    counters: list[list[int]],
    counts: list[int],
    subsets: Sampling | None,
    progress: Progress,
) -> tuple[_Lists, _Flags]: ...
def alpha_sweep(
    data: TrainingData, test: TrainingData, alphas: list[float], subsets: Sampling | None
) -> _Lists: ...

@final
class PreparedModel:
    def __new__(
        cls,
        coefficients: list[float],
        intercept: float,
        bounds: list[tuple[float, float]] | None = None,
        least: float | None = None,
        ranges: list[list[float]] | None = None,
    ) -> PreparedModel: ...
    def predict(
        self, features: Columns, nan_policy: str
    ) -> tuple[Floats, NDArray[np.uint32] | None]: ...
    def causes(self, features: Columns, rows: NDArray[np.uint32]) -> NDArray[np.uint32]: ...
    def intervals(
        self,
        features: Columns,
        predicted: Floats,
        half_width: float,
        is_relative: bool,
        least_target: float,
    ) -> Floats: ...
    def group_sums(self, features: Columns, counted: _Flags, groups: Groups) -> Floats: ...

def widening(confidence: float, workloads: float) -> float: ...
def odm_inliers(data: TrainingData, alpha: float) -> _Flags: ...
def row_digests(data: TrainingData, seed: int) -> NDArray[np.uint64]: ...
def inlier_error(given: Predictions, nan_policy: str) -> float: ...
def group_errors(given: Predictions, groups: Groups, nan_policy: str) -> dict[str, Any]: ...

class _LogContents(TypedDict):
    names: list[str]
    samples: list[str]
    used: list[bool]
    values: Floats

def has_controls(text: bytes) -> bool: ...
def has_leading_zeros(text: bytes, separator: int) -> bool: ...

@final
class LogTable:
    def __new__(cls, tool: str) -> LogTable: ...
    def recognises(self, start: bytes) -> bool: ...
    def read(self, text: bytes) -> int: ...
    def contents(self, absent: float) -> _LogContents: ...

type _Words = NDArray[np.uint64]

class _Reduced(TypedDict):
    kept: int
    usable: int
    omitted: int
    largest: list[float]
    heaviest: float
    extent: _Extent
    weight: float
    means: list[float]
    root: bytes

class _Band(TypedDict):
    coefficients: list[float]
    intercept: float
    limit: float

class _Splitters(TypedDict):
    keys: list[int]
    is_one_value: list[bool]

type _Partitioner = dict[str, _Splitters]

class _Bucketed(TypedDict):
    words: _Words
    word_counts: list[int]
    sums: bytes

class _Distributed(_Bucketed):
    bucket_sizes: _Words

class _ContingencyTable(TypedDict):
    width: int
    counts: bytes
    weights: bytes
    sums: bytes

def reduce_rows(data: TrainingData, within: RowFilter | None) -> _Reduced: ...
def merge_reduced(first: _Reduced, second: _Reduced) -> _Reduced: ...
def odm_band(reduced: _Reduced, alpha: float) -> _Band: ...
def exact_band(reduced: _Reduced) -> _Band | None: ...
def subset_sums(reduced: _Reduced, range: int, bits: int) -> Floats: ...
def fit_reduced(
    reduced: _Reduced,
    meta: TrainingData,
    sums: list[float] | None = None,
    sampling: Sampling | None = None,
) -> _Fitted: ...
def reference_points(points: Columns, maximized: Sequence[int]) -> NDArray[np.uint32]: ...
def choose_splitters(sample: SpaceRows, quota: int) -> _Partitioner: ...
def distribute_rows(partitioner: _Partitioner, rows: SpaceRows) -> _Distributed: ...
def actual_stage(partitioner: _Partitioner, bucket: int, words: _Words) -> _Bucketed: ...
def estimate_stage(
    partitioner: _Partitioner, bucket: int, words: _Words, bucket_sizes: _Words
) -> _Bucketed: ...
def weight_stage(partitioner: _Partitioner, bucket: int, words: _Words) -> _ContingencyTable: ...
def merge_tables(heavier: _ContingencyTable, lighter: _ContingencyTable) -> _ContingencyTable: ...
def add_sums(sums: Sequence[bytes]) -> bytes: ...
def finish_sums(sums: bytes, total: int, is_reversed: bool, ties: str) -> _Scores: ...
