"""Checks the data of a fit, and gathers it in the form that the core takes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._input.alignment import check_alignment
from fidcore._input.columns import Columns, as_column, as_columns
from fidcore._input.frames import as_known
from fidcore._input.labels import Groups, as_groups
from fidcore._input.options import as_seed
from fidcore._models.term_syntax import terms_of
from fidcore._models.terms import Term, Terms, evaluate, unless_plain
from fidcore._regression.signs import as_nonnegative
from fidcore._types import NanPolicy, Nonnegative, Values


class TrainingData(NamedTuple):
    features: Columns
    target: Columns
    weights: Columns | None = None
    groups: Groups | None = None
    nan_policy: NanPolicy = "omit"
    target_name: str | None = None
    terms: tuple[Term, ...] | None = None
    """How each feature is made, or None if all are plain columns."""
    nonnegative: tuple[bool, ...] = ()
    """Whether each feature's coefficient may not be negative. It is empty if all are free."""

    def only(self, positions: Sequence[int]) -> TrainingData:
        """Keeps only the features at these positions."""
        terms = self.terms and unless_plain([self.terms[at] for at in positions])
        flags = self.nonnegative and tuple(self.nonnegative[at] for at in positions)
        return self._replace(features=self.features.take(positions), terms=terms, nonnegative=flags)

    def row_digests(self, seed: int = 0) -> NDArray[np.uint64]:
        """Hashes each row's values. A row that no fit can use gets 0."""
        return _core.row_digests(self, as_seed(seed))


def as_data(
    X: Values,
    y: Values,
    check_width: Callable[[int], object] | None = None,
    terms: Terms = None,
    sample_weight: Values = None,
    groups: Values = None,
    nan_policy: NanPolicy = "raise",
    nonnegative: Nonnegative = False,
) -> TrainingData:
    """`check_width` is called with the number of features before any is copied, and may raise."""
    made = None
    if terms is None:
        features = as_columns(X, "X", check_width)
    else:
        made = terms_of(
            terms, X := as_known(X), hidden=[name_of(each) for each in (y, sample_weight, groups)]
        )
        if check_width:
            check_width(len(made))
        features = evaluate(made, X, "X")
    target = as_column(y, "y")
    weights = None if sample_weight is None else as_column(sample_weight, "sample_weight")
    check_alignment(features, target, weights)
    if groups is not None:
        groups = as_groups(groups, "groups", nan_policy, target, features, weights)
    made = made and unless_plain(made)
    flags = as_nonnegative(nonnegative, features.keys, made)
    return TrainingData(features, target, weights, groups, nan_policy, name_of(y), made, flags)


def name_of(series: Values) -> str | None:
    name = getattr(series, "name", None)
    return name if isinstance(name, str) and name else None
