"""Checks the arguments of a fit, and hands it to the core."""

import math
import numbers
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._input.columns import (
    Coerced,
    as_column,
    as_columns,
    check_alignment,
    index_of,
    length,
    names_of,
    taken,
    width,
)
from fidcore._input.errors import explain
from fidcore._input.labels import number_labels
from fidcore._input.options import as_seed, as_whole
from fidcore._progress import as_progress
from fidcore._regression.model import LinearModel
from fidcore._regression.terms import MAX_FEATURES, Term, Terms, evaluate, unless_plain
from fidcore._types import Method, NanPolicy, Progress, Subsets, Values

if TYPE_CHECKING:
    from fidcore._core import _Data, _Sampling

MAX_AODM_FEATURES = 1000
MAX_ENUMERATED = 44
MAX_SAMPLES = 10**12
_AUTO_ENUMERATED = 30
_CHAIN_STEPS = 384


class Workloads(NamedTuple):
    numbers: NDArray[np.uint32]
    """Each row's place in `labels`."""
    labels: list[Any]


class Data(NamedTuple):
    features: Coerced
    target: Coerced
    weights: Coerced | None = None
    target_name: str | None = None
    terms: tuple[Term, ...] | None = None
    """What each feature is, unless all are plain columns."""
    groups: Workloads | None = None

    @property
    def columns(self) -> tuple[Coerced, Coerced, Coerced | None]:
        return self[:3]

    @property
    def for_core(self) -> _Data:
        return *self.columns, self.groups and (self.groups.numbers, len(self.groups.labels))

    def explain(self, error: _core.ColumnError) -> ValueError:
        return explain(error, X=self.features, y=self.target, sample_weight=self.weights)

    def only(self, numbers: Sequence[int]) -> Data:
        """With just these features."""
        terms = self.terms and unless_plain([self.terms[at] for at in numbers])
        return self._replace(features=taken(self.features, numbers), terms=terms)


def as_data(
    X: Values,
    y: Values,
    method: Method = "ols",
    subsets: Subsets = "auto",
    terms: Terms = None,
    sample_weight: Values = None,
    groups: Values = None,
    nan_policy: NanPolicy = "raise",
) -> Data:
    """It refuses more features than `method` takes with those `subsets`, before any copy."""
    check, made = partial(check_features, method, subsets), None
    if terms is None:
        features = as_columns(X, "X", check)
    else:
        from fidcore._regression.term_syntax import terms_of  # noqa: PLC0415 (keeps `import fidcore` quick)

        made = terms_of(terms, X, hidden=[name_of(each) for each in (y, sample_weight, groups)])
        check(len(made))
        features = evaluate(made, X, "X")
    target = as_column(y, "y")
    weights = None if sample_weight is None else as_column(sample_weight, "sample_weight")
    check_alignment(
        features, target, weights, None if groups is None else index_of(groups, "groups")
    )
    workloads = None
    if groups is not None:
        workloads = Workloads(*number_labels(groups, "groups", ("y", length(target)), nan_policy))
    return Data(features, target, weights, name_of(y), made and unless_plain(made), workloads)


def check_features(method: Method, subsets: Subsets, count: int) -> None:
    if count > MAX_FEATURES:
        raise ValueError(
            f"X has {count:,} features, more than the limit of {MAX_FEATURES:,}; "
            "each sample must be a row, and each feature a column"
        )
    as_sampling(method, subsets, 0, count)


def name_of(series: Values) -> str | None:
    name = getattr(series, "name", None)
    return name if isinstance(name, str) and name else None


def fit(
    method: Method,
    data: Data,
    nan_policy: NanPolicy,
    alpha: float | None = None,
    subsets: Subsets = "auto",
    seed: int = 0,
    progress: Progress = None,
) -> LinearModel:
    """Without `alpha`, ODM and AODM keep every row."""
    recipe = as_recipe(method, alpha, subsets, seed, data)
    try:
        fitted = _core.fit(data.for_core, recipe, nan_policy, as_progress(progress))
    except _core.ColumnError as error:
        raise data.explain(error) from None
    names = tuple(names_of(data.features)) or None
    return LinearModel(method, *fitted, names, data.target_name, recipe[1], data.terms)


def as_recipe(
    method: Method, alpha: float | None, subsets: Subsets, seed: int, data: Data
) -> tuple[Method, float | None, _Sampling]:
    """A method as the core takes it."""
    sampling = as_sampling(method, subsets, seed, width(data.features))
    return method, alpha if method in ("odm", "aodm") else None, sampling


def as_method(method: Method) -> Method:
    if not isinstance(method, str) or method not in get_args(Method.__value__):
        raise ValueError(f"method must be 'robust', 'aodm', 'odm' or 'ols', not {method!r}")
    return method


def as_alpha(alpha: Any, argument: str = "alpha") -> float:
    if isinstance(alpha, numbers.Real) and not isinstance(alpha, bool):
        with suppress(OverflowError):
            if 0 < float(alpha) < math.inf:
                return float(alpha)
    raise ValueError(f"{argument} must be a finite number above 0, not {alpha!r}")


def as_folds(folds: int, argument: str = "folds") -> int:
    return as_whole(folds, 2, 10**9, f"{argument} must be a whole number, 2 or more")


def as_sampling(method: Method, subsets: Subsets, seed: int, features: int) -> _Sampling:
    """The count of samples, their seed and whether fewer may do; or None for all subsets."""
    if method in ("ols", "odm"):
        return None
    seed, word = as_seed(seed), subsets if isinstance(subsets, str) else None
    if word == "all" and features > MAX_ENUMERATED:
        raise ValueError(
            f"subsets='all' takes at most {MAX_ENUMERATED} features, and X has {features:,}; "
            "pass 'auto' or a number of samples"
        )
    if method == "aodm" and features > MAX_AODM_FEATURES:
        raise ValueError(
            f"X has {features:,} features, more than AODM's limit of {MAX_AODM_FEATURES:,}; "
            "use fit_robust"
        )
    if word == "all" or (word == "auto" and method == "aodm" and features <= _AUTO_ENUMERATED):
        return None
    if word == "auto":
        # A sample of AODM's costs the cube of the features.
        count = _CHAIN_STEPS if method == "robust" else min(2**17, max(256, 2**34 // features**3))
        return count, seed, True
    rule = f"subsets must be 'auto', 'all' or a whole number from 1 to {MAX_SAMPLES:,}"
    return as_whole(subsets, 1, MAX_SAMPLES, rule), seed, False
