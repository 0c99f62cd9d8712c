"""Splits predictions into the constant part and each term's part."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fidcore._display.frames import ArrayTable
from fidcore._display.text import TextTable
from fidcore._display.words import brief, distinct, group_name
from fidcore._input.columns import Columns
from fidcore._input.labels import Groups, as_groups
from fidcore._models.batch import Batch, Batches
from fidcore._models.prediction_errors import ALL
from fidcore._types import NanPolicy, Values

if TYPE_CHECKING:
    from fidcore._models.predictor import Predictor

CONSTANT = "(constant)"
# Tables and plots for people show this many terms, and add up the others.
_SHOWN_TERMS = 6


@dataclass(frozen=True, eq=False, repr=False)
class Breakdown(ArrayTable):
    """Where the predictions come from, for each row or as the means of each group.

    As a table it has the prediction, the constant and each term's part, in the target's units.
    """

    target_name: str | None
    """The name of what is predicted."""
    features: tuple[Hashable, ...]
    """The name of each term, or its position if it has none."""
    groups: tuple[Any, ...] | None
    """The label of each group, or None if each entry is a single row."""
    predicted: NDArray[np.float64]
    """The prediction, which is the sum of `constant` and `parts`."""
    constant: NDArray[np.float64]
    """The intercept."""
    parts: NDArray[np.float64]
    """Each coefficient times its feature, with a column for each of `features`."""

    @property
    def shares(self) -> NDArray[np.float64]:
        """The `parts` as shares of the prediction. With `constant_share`, a row adds up to 1."""
        with np.errstate(all="ignore"):
            return self.parts / self.predicted[:, None]

    @property
    def constant_share(self) -> NDArray[np.float64]:
        """The `constant` as a share of the prediction."""
        with np.errstate(all="ignore"):
            return self.constant / self.predicted

    def _table(self) -> dict[str, list[Any]]:
        labels = [] if self.groups is None else [("group", list(self.groups))]
        names = ["predicted", CONSTANT, *map(str, self.features)]
        values = (each.tolist() for each in (self.predicted, self.constant, *self.parts.T))
        header, columns = zip(*labels, *zip(names, values, strict=True), strict=True)
        return dict(zip(distinct(header), columns, strict=True))

    def _main_parts(self) -> list[tuple[str, NDArray[np.float64]]]:
        """Returns the constant, the largest terms, and the sum of any others."""
        with np.errstate(all="ignore"):
            sizes = np.nansum(np.abs(self.shares), axis=0)
        order = np.argsort(-sizes, kind="stable")
        order = order[sizes[order] > 0]
        count = _SHOWN_TERMS + (len(order) == _SHOWN_TERMS + 1)
        shown = [(str(self.features[at]), self.parts[:, at]) for at in order[:count]]
        if len(rest := order[count:]):
            shown.append((f"({len(rest):,} others)", self.parts[:, rest].sum(axis=1)))
        return [(CONSTANT, self.constant), *shown]

    def _labels(self, positions: Iterable[int]) -> list[str]:
        return [group_name((at if self.groups is None else self.groups[at],)) for at in positions]

    def _text_table(self) -> TextTable:
        target = self.target_name or "target"
        names, parts = zip(*self._main_parts(), strict=True)
        with np.errstate(all="ignore"):
            shares = (np.array(parts) / self.predicted).T.tolist()
        entries = zip(
            self._labels(range(len(shares))), self.predicted.tolist(), shares, strict=True
        )
        rows = [
            [label, brief(total), *(f"{each:z.1%}" if np.isfinite(each) else "-" for each in own)]
            for label, total, own in entries
        ]
        legend = [f"Each share is of the group's mean predicted {target}."]
        title = f"Each term's share of the predicted {target}"
        return TextTable(title, ["group", target, *names], rows, [0], legend)


def break_down(
    model: Predictor, batches: Batches, groups: Values, nan_policy: NanPolicy
) -> Breakdown:
    if groups is None:
        return by_row(model, batches)
    rows = Columns(batches.columns.arrays, "X", True, (), batches.columns.indexes)
    numbered = as_groups(groups, "groups", nan_policy, rows)
    return by_group(model, batches, numbered, Batch.has_prediction)


def by_row(model: Predictor, batches: Batches) -> Breakdown:
    target, places = _layout(model)

    def parts_of(batch: Batch) -> NDArray[np.float64]:
        own, arrays = batch.model, batch.features.arrays
        with np.errstate(over="ignore"):
            parts: NDArray[np.float64] = np.asarray(arrays) * own.coef[:, None]
        if own._names != tuple(places):
            parts, known = np.zeros((len(places), len(batch.predicted))), parts
            parts[[places[name] for name in own._names]] = known
        parts[:, np.isnan(batch.predicted)] = np.nan
        return parts

    def constant_of(batch: Batch) -> NDArray[np.float64]:
        return np.where(np.isnan(batch.predicted), np.nan, batch.model.intercept)

    parts = batches.gather(parts_of, [np.nan] * len(places)).T
    constant = batches.gather(constant_of, np.nan)
    return Breakdown(target, tuple(places), None, batches.predicted(), constant, parts)


def by_group(
    model: Predictor,
    batches: Batches,
    groups: Groups,
    is_counted: Callable[[Batch], NDArray[np.bool_]],
) -> Breakdown:
    """Takes the means of the rows that `is_counted` picks, and leaves out groups that have none."""
    target, places = _layout(model)
    features, count = tuple(places), len(groups.labels)
    # The constant and the number of rows follow the terms.
    totals = np.zeros((count, len(places) + 2))
    with np.errstate(all="ignore"):
        for batch in batches.each:
            own, names = groups, batch.model._names
            if batch.rows is not None:
                own = groups._replace(numbers=groups.numbers[batch.rows])
            sums = batch.model._prepared.group_sums(batch.features, is_counted(batch), own)
            positions = (
                slice(None) if names == features else [*map(places.__getitem__, names), -2, -1]
            )
            totals[:, positions] += sums.reshape(count, len(names) + 2)
        totals = totals.take(used := totals[:, -1].nonzero()[0], axis=0)
        means = totals[:, :-1] / totals[:, -1:]
        parts, constant = means[:, :-1], means[:, -1]
        predicted = constant + parts.sum(axis=1)
    labels = tuple(map(groups.labels.__getitem__, used.tolist()))
    return Breakdown(target, features, labels, predicted, constant, parts)


def one_group(rows: int) -> Groups:
    """Puts all rows in one group, for a table that has no column of labels."""
    return Groups(np.zeros(rows, np.uint32), [ALL])


def _layout(model: Predictor) -> tuple[str | None, dict[Hashable, int]]:
    """Returns the target's name, and a position for each feature of any of the models."""
    members = list(model._members()[1].values())
    names = {name: None for member in members for name in member._names}
    return members[0].target_name, {name: at for at, name in enumerate(names)}
