"""A fitted linear model."""

import os
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._display.frames import ArrayTable
from fidcore._display.words import brief
from fidcore._input.alignment import check_alignment
from fidcore._input.columns import Columns, as_columns, find_columns
from fidcore._input.frames import ColumnFinder, as_known, column_names
from fidcore._regression.terms import Term, columns_of, evaluate
from fidcore._types import Method, NanPolicy, Values

# If this were None itself, type checkers would make every user rule None out.
type NoneFromDask = Any


@dataclass(frozen=True, eq=False, repr=False)
class LinearModel(ArrayTable):
    """The model `intercept + X @ coef`, and what its fit found out about the rows and features.

    As a table it has a row for each feature, with its coefficient and inclusion.
    """

    method: Method
    """The method that fitted it."""
    coef: NDArray[np.float64]
    """The coefficient of each feature."""
    intercept: float
    """The prediction when every feature is 0."""
    inliers: NDArray[np.bool_] | NoneFromDask
    """Whether each input row was used, rather than set aside or omitted. A fit on Dask has None."""
    omitted: int
    """The number of rows that were left out because they lack a value."""
    inclusion: NDArray[np.float64]
    """The share of the subsets' weight that includes each feature. It is 1 for a method that does
    not average over subsets, and 0 for a constant feature."""
    standard_error: NDArray[np.float64] | None
    """If subsets were sampled, the sampling error of each coefficient. It is not the uncertainty
    that comes from the data, which `coefficient_intervals` gives."""
    feature_names: tuple[Hashable, ...] | None
    """The names of the features, if `X` was a table."""
    target_name: str | None
    """The name of the target, if `y` was a named series."""
    alpha: float | None
    """The cut of ODM or AODM, if one was made."""
    terms: tuple[Term, ...] | None = None
    """How each feature is made from a table's columns, or None if each is a column itself."""
    row_counts: tuple[int, int] | None = None
    """After a fit on Dask, `n_inliers` and `n_rows`."""

    @property
    def n_inliers(self) -> int:
        """The number of rows that the model was fitted on."""
        return self.row_counts[0] if self.row_counts else int(np.count_nonzero(self.inliers))

    @property
    def n_rows(self) -> int:
        """The number of rows that the fit was given."""
        return self.row_counts[1] if self.row_counts else len(self.inliers)

    @property
    def columns(self) -> tuple[Hashable, ...] | None:
        """The names of the columns that `predict` reads from a table."""
        return tuple(columns_of(self.terms)) if self.terms else self.feature_names

    @property
    def exact(self) -> bool:
        """False if subsets of the features were sampled."""
        return self.standard_error is None

    def predict(self, X: Values, *, nan_policy: NanPolicy = "raise") -> NDArray[np.float64]:
        """Predict the target for each row.

        Args:
            X: The features. If the model has `feature_names` and `X` is a table, columns are found
                by name and any others are ignored. The model makes its own `terms` from them.
            nan_policy: `"raise"` refuses missing values. `"omit"` predicts NaN for their rows.

        Returns:
            A prediction for each row.

        Raises:
            ValueError: If `X` lacks a feature, or holds something other than finite numbers.

        Examples:
            >>> model = fidcore.fit_ols({"cycles": [1, 2, 3]}, [3, 5, 7])
            >>> model.predict({"name": ["big"], "cycles": [10]}).round(9)
            array([21.])
        """
        features = matching_columns(X, self.feature_names, len(self.coef), self.terms, "X")
        check_alignment(features)
        return _core.predict(features, self.coef.tolist(), self.intercept, nan_policy)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a JSON file, which every later release of fidcore can load.

        Use this rather than pickle to keep a model, since a pickle may not load in another release.

        Args:
            path: The file to write. If writing fails, any old file stays as it was.

        Raises:
            OSError: If the file cannot be written.
            ValueError: If a feature's name is neither text nor a whole number.

        Examples:
            >>> fidcore.fit_ols([1, 2, 3], [3, 5, 7]).save("model.json")
        """
        from fidcore._regression import model_file  # noqa: PLC0415 (keeps `import fidcore` quick)

        model_file.write(path, self._fields())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a model that `save` or `fidcore fit -o` wrote.

        Args:
            path: The file to read.

        Returns:
            A model that equals the one that was saved.

        Raises:
            OSError: If the file cannot be read.
            ValueError: If the file is damaged, or comes from a newer release.

        Examples:
            >>> model = fidcore.fit_ols([1, 2, 3], [3, 5, 7])
            >>> model.save("model.json")
            >>> fidcore.LinearModel.load("model.json") == model
            True
        """
        from fidcore._regression import model_file  # noqa: PLC0415

        return cls(**model_file.read(path))

    def to_dict(self) -> dict[str, object]:
        """Return the fields and `exact` by name, with lists in place of arrays."""
        return super().to_dict() | {"exact": self.exact}

    def _table(self) -> dict[str, list[Any]]:
        names = list(self.feature_names or range(len(self.coef)))
        return {"feature": names, "coef": self.coef.tolist(), "inclusion": self.inclusion.tolist()}

    def _caption(self) -> str:
        return (
            f"LinearModel(method={self.method!r}, intercept={brief(self.intercept)}, "
            f"exact={self.exact}), on {self.n_inliers:,} of {self.n_rows:,} rows"
        )


def matching_columns(
    X: Values,
    names: Sequence[Hashable] | None,
    count: int,
    terms: Sequence[Term] | None,
    argument: str,
) -> Columns:
    """Finds a model's `count` features in `X`: by its `terms`, by its `names`, or by position."""
    X = as_known(X)
    if terms:
        return evaluate(terms, X, argument)
    if names and (header := column_names(X)) not in (None, list(names)):
        return find_columns(ColumnFinder(X, header), names, argument)
    features = as_columns(X, argument)
    if features.width != count:
        hint = "; a single row needs the shape (1, features)" if features.is_single else ""
        raise ValueError(
            f"the model has {count} features, but {argument} has {features.width}{hint}"
        )
    return features
