"""A fitted linear model."""

import os
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._display.records import ArrayRecord
from fidcore._display.tabular import Grid, Tabular, brief
from fidcore._input.columns import (
    Coerced,
    Columns,
    as_columns,
    check_alignment,
    find_columns,
    width,
)
from fidcore._input.errors import explain
from fidcore._input.frames import Finder, column_names
from fidcore._regression.terms import Term, columns_of, evaluate
from fidcore._types import Method, NanPolicy, Values

# With None itself, type checkers would have every user rule it out.
type _NoneFromDask = Any


@dataclass(frozen=True, eq=False, repr=False)
class LinearModel(Tabular, ArrayRecord):
    """`intercept + X @ coef`, with what its fit found out about the rows and the features."""

    method: Method
    coef: NDArray[np.float64]
    intercept: float
    inliers: NDArray[np.bool_] | _NoneFromDask
    """For each input row: False if it was set aside or omitted. None after a fit on Dask."""
    omitted: int
    """Rows that were left out for lack of a value."""
    inclusion: NDArray[np.float64]
    """Each feature's share of the subsets' weight: 1 without averaging, and 0 for a constant."""
    standard_error: NDArray[np.float64] | None
    """If subsets were sampled, how far each coefficient may be from the mean over all of them."""
    feature_names: tuple[Hashable, ...] | None
    """None unless `X` was a table."""
    target_name: str | None
    """None unless `y` was a series named by text."""
    alpha: float | None
    """None unless ODM's cut was made."""
    terms: tuple[Term, ...] | None = None
    """How each feature is made from a table's columns, or None if each is a column itself."""
    row_counts: tuple[int, int] | None = None
    """In place of `inliers`: `n_inliers` and `n_rows`."""

    @property
    def n_inliers(self) -> int:
        """How many rows it was fitted on."""
        return self.row_counts[0] if self.row_counts else int(np.count_nonzero(self.inliers))

    @property
    def n_rows(self) -> int:
        """How many it was given."""
        return self.row_counts[1] if self.row_counts else len(self.inliers)

    @property
    def columns(self) -> tuple[Hashable, ...] | None:
        """The names of the columns that `predict` reads from a table."""
        return tuple(columns_of(self.terms)) if self.terms else self.feature_names

    @property
    def exact(self) -> bool:
        """False if subsets were sampled."""
        return self.standard_error is None

    def predict(self, X: Values, *, nan_policy: NanPolicy = "raise") -> NDArray[np.float64]:
        """A value for each row, or with `"omit"` NaN for one that lacks a feature.

        If the model has `feature_names`, a table's columns are found by name and others ignored.
        If it has `terms`, it makes them from those columns.
        """
        features = matching_columns(X, self.feature_names, len(self.coef), self.terms, "X")
        if type(features) is Columns:
            check_alignment(features)
        try:
            return _core.predict(features, self.coef, self.intercept, nan_policy)
        except _core.ColumnError as error:
            raise explain(error, X=features) from None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes JSON. If that fails, any file at `path` stays as it was."""
        from fidcore._regression import model_file  # noqa: PLC0415 (keeps `import fidcore` quick)

        model_file.write(path, self._fields())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """The model that `save` wrote. A damaged or newer file is a `ValueError`."""
        from fidcore._regression import model_file  # noqa: PLC0415

        return cls(**model_file.read(path))

    def to_dict(self) -> dict[str, object]:
        """The fields and `exact`, with lists for arrays."""
        return super().to_dict() | {"exact": self.exact}

    def _grid(self) -> Grid:
        names = self.feature_names or range(len(self.coef))
        rows = zip(names, self.coef.tolist(), self.inclusion.tolist(), strict=True)
        caption = (
            f"LinearModel(method={self.method!r}, intercept={brief(self.intercept)}, "
            f"exact={self.exact}), on {self.n_inliers:,} of {self.n_rows:,} rows"
        )
        return Grid(["feature", "coef", "inclusion"], rows, len(self.coef), caption)


def matching_columns(
    X: Values,
    names: Sequence[Hashable] | None,
    count: int,
    terms: Sequence[Term] | None,
    argument: str,
) -> Coerced:
    """The columns of `X` that stand for a model's `count` features, which may have `names`."""
    if terms:
        return evaluate(terms, X, argument)
    if names and (header := column_names(X)) is not None:
        return find_columns(Finder(X, header), names, argument)
    features = as_columns(X, argument)
    if width(features) != count:
        hint = "; a single row needs the shape (1, features)" if features.ndim == 1 else ""
        raise ValueError(
            f"the model has {count} features, but {argument} has {width(features)}{hint}"
        )
    return features
