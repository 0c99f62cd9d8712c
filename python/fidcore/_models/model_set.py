"""A model for each frequency, core type or other setting."""

import os
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore._display.frames import ArrayTable
from fidcore._display.words import counted, group_name, listed
from fidcore._input.alignment import check_alignment
from fidcore._input.columns import Columns, find_columns
from fidcore._input.frames import ColumnFinder, as_known, column_names
from fidcore._input.labels import as_groups, combine, rows_by_group
from fidcore._input.names import fold
from fidcore._models.batch import Batch, Batches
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
        if (model := self._find([label])[0]) is None:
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
        columns = {f"column {name!r}": finder.column(name, "X") for name in self.by}
        groups = combine([as_groups(each, name, nan_policy, raw) for name, each in columns.items()])
        batches = []
        found = zip(
            groups.labels, self._find(groups.labels), rows_by_group(groups.numbers), strict=True
        )
        for label, model, rows in found:
            if model is not None:
                batches.append(_batch_of(model, raw, rows, nan_policy, lenient))
            elif None not in label:
                raise ValueError(self._unknown(label))
        return Batches(batches, raw.rows)

    def _find(self, labels: Sequence[GroupKey]) -> list[LinearModel | None]:
        """A label may be spelt in another way, as 1000.0 for 1000, if just one model matches."""
        alike: dict[GroupKey, list[LinearModel]] = {}
        for label, model in self.models.items():
            alike.setdefault(_loosely(label), []).append(model)
        only = {label: models[0] for label, models in alike.items() if len(models) == 1}
        return [self.models.get(label) or only.get(_loosely(label)) for label in labels]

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


def _loosely(label: GroupKey) -> GroupKey:
    def loose(part: Any) -> Any:
        with suppress(TypeError, ValueError, OverflowError):
            return fold(str(part)) if isinstance(part, bool) else float(part)
        return part if part is None else fold(str(part))

    return tuple(map(loose, label))
