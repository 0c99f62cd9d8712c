"""A fitted linear model."""

import os
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._display.frames import ArrayTable
from fidcore._display.words import brief
from fidcore._input.alignment import check_alignment
from fidcore._input.columns import Columns, as_columns, find_columns
from fidcore._input.frames import ColumnFinder, as_known, column_names
from fidcore._models.batch import Batch, Batches
from fidcore._models.calibration import Calibration
from fidcore._models.predictor import Predictor
from fidcore._models.provenance import Provenance
from fidcore._models.terms import Term, columns_of, evaluate
from fidcore._types import GroupKey, Method, NanPolicy, Values

# If this were None itself, type checkers would make every user rule None out.
type NoneFromDask = Any

# A feature may leave its training range by this share of the range's width,
_MARGIN = 0.5
# unless that moves the prediction by more than this share of the target's range.
_EFFECT = 0.1
# Where a target was 0, a prediction under 0 by this share of the greatest target is only rounding.
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False, repr=False)
class LinearModel(Predictor, ArrayTable):
    """The model `intercept + X @ coef`, and what its fit found out about the rows and features.

    As a table it has a row for each feature, with its coefficient and inclusion. How a model was
    tested is no part of it, so `==` ignores `calibration` and `provenance`.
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
    ranges: NDArray[np.float64] | None = None
    """A row for each feature, with its least and greatest value among the inliers. A model from a
    file of format version 2 has None here, and in the fields below."""
    target_range: tuple[float, float] | None = None
    """The least and greatest target among the inliers."""
    calibration: Calibration | None = field(default=None, compare=False)
    """The held-out errors behind `predict_interval`, or None if no rows were held out."""
    provenance: Provenance | None = field(default=None, compare=False)
    """How the model was fitted, and its held-out error."""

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

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a model that `save` or `fidcore fit -o` wrote.

        Args:
            path: The file to read.

        Returns:
            A model that equals the one that was saved.

        Raises:
            OSError: If the file cannot be read.
            ValueError: If the file is damaged, comes from a newer release, or holds a set of
                models, which `load_model` reads.

        Examples:
            >>> model = fidcore.fit_ols([1, 2, 3], [3, 5, 7])
            >>> model.save("model.json")
            >>> fidcore.LinearModel.load("model.json") == model
            True
        """
        from fidcore._models import model_file  # noqa: PLC0415 (keeps `import fidcore` quick)

        by, fields = model_file.read(path)
        if by:
            raise ValueError(
                f"{path} holds a model for each {'/'.join(by)}; read it with fidcore.load_model"
            )
        return cls(**fields[()])

    def to_dict(self) -> dict[str, object]:
        """Return the fields and `exact` by name, with lists in place of arrays."""
        return super().to_dict() | {"exact": self.exact}

    @cached_property
    def _names(self) -> tuple[Hashable, ...]:
        return self.feature_names or tuple(range(len(self.coef)))

    @cached_property
    def _bounds(self) -> list[tuple[float, float]] | None:
        """The values of each feature that are in range."""
        if self.ranges is None or self.target_range is None:
            return None
        # Scaling each end first keeps the widths finite.
        effect, bounds = _EFFECT * self.target_range[1] - _EFFECT * self.target_range[0], []
        for (low, high), slope in zip(self.ranges.tolist(), self.coef.tolist(), strict=True):
            margin = _MARGIN * high - _MARGIN * low
            margin = min(margin, effect / abs(slope)) if slope else margin
            bounds.append((low - margin, high + margin))
        return bounds

    @property
    def _least(self) -> float | None:
        """The least prediction that is in range, if there is one."""
        if self.target_range is None or self.target_range[0] < 0:
            return None
        return 0.0 if self.target_range[0] else -_ROUNDING * self.target_range[1]

    @cached_property
    def _prepared(self) -> _core.PreparedModel:
        ranges = None if self.ranges is None else self.ranges.tolist()
        limits = self._bounds, self._least, ranges
        return _core.PreparedModel(self.coef.tolist(), self.intercept, *limits)

    def _members(self) -> tuple[tuple[str, ...], Mapping[GroupKey, LinearModel]]:
        return (), {(): self}

    def _batches(self, X: Values, nan_policy: NanPolicy, *, lenient: bool = False) -> Batches:
        source = find_columns(X, self.columns or (), "table") if lenient else None
        X = source.as_finite_table() if source else X
        features = matching_columns(X, self.feature_names, len(self.coef), self.terms, "X")
        check_alignment(source := source or features)
        if lenient and self.terms:
            features.arrays = list(features.as_finite_table().values())
        predicted, outside = self._prepared.predict(features, nan_policy)
        return Batches([Batch(self, features, predicted, outside)], source)

    def _table(self) -> dict[str, list[Any]]:
        names = list(self._names)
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
