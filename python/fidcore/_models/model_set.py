"""A model for each frequency, core type or other setting."""

import os
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore._display.frames import ArrayTable
from fidcore._display.words import counted, group_name, listed
from fidcore._input.alignment import check_alignment
from fidcore._input.columns import Columns, find_columns
from fidcore._input.errors import fault
from fidcore._input.frames import ColumnFinder, as_known, column_names
from fidcore._input.labels import combine, groups_of_columns, rows_by_group
from fidcore._models.batch import Batch, Batches
from fidcore._models.group_labels import key_of
from fidcore._models.model import LinearModel
from fidcore._models.predictor import Predictor
from fidcore._types import GroupKey, NanPolicy, Values


@dataclass(frozen=True, eq=False, repr=False)
class ModelSet(Predictor, ArrayTable):
    """A `LinearModel` for each group of rows, from `evaluate_fit` with `by`.

    It has the methods of one model, and picks each row's model by its labels in the `by` columns.
    `models[label]` is the model of one group. As a table it has a row for each group and feature.
    """

    by: tuple[str, ...]
    """The names of the columns that pick the model."""
    models: dict[GroupKey, LinearModel]
    """The model of each group, whose key has a label for each of `by`."""

    @property
    def columns(self) -> tuple[Hashable, ...]:
        """The names of the columns that any of the models reads, apart from `by`."""
        return (*{name: None for model in self.models.values() for name in model.columns or ()},)

    def __getitem__(self, label: Any) -> LinearModel:
        label = label if isinstance(label, tuple) else (label,)
        if (model := self._by_key.get(key_of(label))) is None:
            raise ValueError(self._unknown(label))
        return model

    def to_dict(self) -> dict[str, Any]:
        """Return `by`, and a list with each model's `group` and its own `to_dict()`."""
        each = [{"group": [*label], **model.to_dict()} for label, model in self.models.items()]
        return {"by": [*self.by], "models": each}

    def _members(self) -> tuple[tuple[str, ...], Mapping[GroupKey, LinearModel]]:
        return self.by, self.models

    def _batches(self, X: Values, nan_policy: NanPolicy, *, lenient: bool = False) -> Batches:
        if (header := column_names(X := as_known(X))) is None:
            raise ValueError(
                f"the model is picked by {listed(map(repr, self.by))}, so X must be a data frame "
                f"or a mapping of columns, not {type(X).__name__}"
            )
        finder = ColumnFinder(X, header)
        raw = find_columns(finder, self.columns, "X")
        check_alignment(raw)
        raw.check_lengths()
        groups = combine(groups_of_columns(finder, self.by, "X", "omit", raw))
        batches = []
        for label, rows in zip(groups.labels, rows_by_group(groups.numbers), strict=True):
            if model := self._by_key.get(key := key_of(label)):
                batches.append(_batch_of(model, raw, rows, nan_policy, lenient))
            elif None not in key:
                raise ValueError(f"row {finder.row_name(int(rows[0]))}: {self._unknown(label)}")
            elif nan_policy == "raise":
                column = f"column {self.by[key.index(None)]!r}"
                raise fault("missing", column=column, row=int(rows[0]), count=len(rows))
        return Batches(batches, raw)

    @cached_property
    def _by_key(self) -> dict[GroupKey, LinearModel]:
        return {key_of(label): model for label, model in self.models.items()}

    def _unknown(self, label: GroupKey) -> str:
        known = listed(map(group_name, self.models), 12)
        return f"there is no model for {'/'.join(self.by)} {group_name(label)!r}, only for {known}"

    def _table(self) -> dict[str, list[Any]]:
        tables = {group_name(label): model._table() for label, model in self.models.items()}
        joined = {"group": [name for name, table in tables.items() for _ in table["coef"]]}
        for column in ("feature", "coef", "inclusion"):
            joined[column] = [cell for table in tables.values() for cell in table[column]]
        return joined

    def _caption(self) -> str:
        return f"ModelSet(by={self.by!r}), with {counted(len(self.models), 'model')}"


def load_model(path: str | os.PathLike[str]) -> LinearModel | ModelSet:
    """Read one model or a set of them, as `save` or `fidcore fit -o` wrote it.

    Args:
        path: The file to read.

    Returns:
        A `ModelSet` if the fit had `by`, and otherwise a `LinearModel`.

    Raises:
        OSError: If the file cannot be read.
        ValueError: If the file is damaged, or comes from a newer release.

    Examples:
        >>> fidcore.fit_ols([1, 2, 3], [3, 5, 7]).save("model.json")
        >>> fidcore.load_model("model.json").coef.round(9)
        array([2.])
    """
    from fidcore._models import model_file  # noqa: PLC0415 (keeps `import fidcore` quick)

    by, fields = model_file.read(path)
    models = {label: LinearModel(**each) for label, each in fields.items()}
    return ModelSet(by, models) if by else models[()]


def _batch_of(
    model: LinearModel, raw: Columns, rows: NDArray[np.intp], nan_policy: NanPolicy, lenient: bool
) -> Batch:
    arrays = dict(zip(raw.names, raw.arrays, strict=True))
    own = {name: arrays[name][rows] for name in model.columns or ()}
    try:
        return model._batches(own, nan_policy, lenient=lenient).each[0]._replace(rows=rows)
    except ValueError:
        # The message must give the row's number in the whole table, and not in its group.
        padded = {name: np.ma.ones(raw.rows) for name in own}
        for name, values in own.items():
            padded[name][rows] = values
        model._batches(padded, nan_policy, lenient=lenient)
        raise
