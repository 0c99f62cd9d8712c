"""What `predict_table` does, and what it returns."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore._display.frames import Tabular
from fidcore._display.records import ArrayRecord
from fidcore._display.report import Note, Report
from fidcore._display.text import Block, Paragraph
from fidcore._display.words import counted, distinct, group_name, listed, percent, share
from fidcore._input.alignment import check_alignment
from fidcore._input.columns import Columns, find_columns
from fidcore._input.frames import ColumnFinder, as_known
from fidcore._input.labels import Groups, combine, groups_of_columns
from fidcore._input.numbers import is_text
from fidcore._models.batch import NEGATIVE, Batch, Batches
from fidcore._models.breakdown import CONSTANT, Breakdown, by_group, by_row, one_group
from fidcore._models.calibration import CONFIDENCE
from fidcore._models.prediction_errors import PredictionErrors, measure_errors
from fidcore._types import Table

if TYPE_CHECKING:
    from fidcore._models.predictor import Predictor

_LISTED_GROUPS = 12


class Causes(NamedTuple):
    """Why each row is out of range."""

    numbers: NDArray[np.intp]
    """Each row's position in `names`."""
    names: tuple[str | None, ...]
    """The first is None, for the rows that are not out of range."""


@dataclass(frozen=True, eq=False, repr=False)
class Predictions(Tabular, Report, ArrayRecord):
    """A model's prediction for each row of a table, and how far to trust them.

    As a table it has the columns that `fidcore predict` adds.
    """

    target_name: str | None
    """The name of what is predicted."""
    predicted: NDArray[np.float64]
    """The prediction for each row, or NaN if a feature is missing or infinite."""
    confidence: float | None
    """The level of the intervals, or None if the model has none."""
    low: NDArray[np.float64] | None
    """The lower end of each interval."""
    high: NDArray[np.float64] | None
    """The upper end of each interval."""
    in_range: NDArray[np.bool_] | None
    """Whether each row is in the model's range, or None if it has no ranges."""
    errors: PredictionErrors | None
    """The errors by group, if the table holds the target."""
    breakdown: Breakdown
    """The mean part of each term, by group. It counts only the rows that are in range, since one
    glitched counter would swamp its group's means."""
    _by_row: Breakdown | None
    _causes: Causes | None
    _error_in_range: float | None
    """None unless some rows with a reading are in range, and some are not."""
    _title: str
    _found: tuple[Note, ...]

    @property
    def out_of_range(self) -> list[str | None] | None:
        """For each row that is out of range, the feature that is the furthest out, or else
        `"negative prediction"`. Other rows have None. Without ranges, the whole is None."""
        if self._causes is None:
            return None
        return list(np.array(self._causes.names, object)[self._causes.numbers])

    def verdict(self) -> str:
        """Say in a few sentences how far to trust the predictions.

        Returns:
            How many rows are out of range and why, and the error if the table holds the target.

        Examples:
            >>> model = fidcore.fit_ols({"cycles": [1, 2, 3]}, [3, 5, 7])
            >>> model.predict_table({"cycles": [2, 9]}).verdict()
            "1 of 2 rows is out of the model's range, because of cycles (1)."
        """
        return " ".join([*self._about_range(), *self._about_errors()])

    def to_dict(self) -> dict[str, Any]:
        """Return the `verdict`, the table's columns, the `errors` and the `breakdown`."""
        errors, breakdown = self.errors and self.errors.to_dicts(), self.breakdown.to_dicts()
        found = {"verdict": self.verdict(), "confidence": self.confidence, "rows": self._table()}
        return found | {"errors": errors, "breakdown": breakdown}

    def _columns(self) -> list[tuple[str, NDArray[np.float64] | Causes]]:
        target = f" {self.target_name}" * bool(self.target_name)
        columns: list[tuple[str, Any]] = [(f"predicted{target}", self.predicted)]
        if self.confidence is not None:
            columns += [(f"low{target}", self.low), (f"high{target}", self.high)]
        if self._causes is not None:
            columns.append(("out of range", self._causes))
        if (parts := self._by_row) is not None:
            columns.append((f"from {CONSTANT}", parts.constant))
            columns += zip((f"from {name}" for name in parts.features), parts.parts.T, strict=True)
        return columns

    def _table(self) -> dict[str, list[Any]]:
        names, columns = zip(*self._columns(), strict=True)
        cells = (
            self.out_of_range or [] if isinstance(each, Causes) else each.tolist()
            for each in columns
        )
        return dict(zip(distinct(names), cells, strict=True))

    def _caption(self) -> str:
        return self.verdict()

    def _about_range(self) -> Iterator[str]:
        if len(self.predicted) and np.isnan(self.predicted).all():
            yield "No row has all that the model needs."
            return
        if self._causes is None:
            yield "The model has no ranges or intervals, since format version 2 did not hold them."
            return
        numbers, names = self._causes
        counts, rows = np.bincount(numbers)[1:], counted(len(numbers), "row")
        if not (total := int(counts.sum())):
            yield "No row is out of the model's range."
            return
        order = [at for at in np.argsort(-counts, kind="stable").tolist() if counts[at]]
        causes = listed(f"{names[at + 1]} ({counts[at]:,})" for at in order)
        verb = "is" if total == 1 else "are"
        yield f"{total:,} of {rows} {verb} out of the model's range, because of {causes}."
        if negative := int(np.count_nonzero(self.predicted[numbers > 0] < 0)):
            yield f"There {'is' if negative == 1 else 'are'} {counted(negative, NEGATIVE)} in all."

    def _about_errors(self) -> Iterator[str]:
        if (errors := self.errors) is None:
            return
        yield (
            f"On the {counted(errors.rows[0], 'row')} with a reading, the model is off by "
            f"{percent(errors.error[0])} of the mean {self.target_name}."
        )
        if self._error_in_range is not None:
            yield f"On those that are in range, it is off by {percent(self._error_in_range)}."
        if len(errors.group) > 2:
            worst = group_name((errors.group[1],))
            yield f"The worst group is {worst}, at {percent(errors.error[1])}."
        if self.confidence is not None:
            level = f"{100 * self.confidence:g}%"
            yield f"The {level} intervals hold {share(errors.coverage[0])} of the readings."

    def _notes(self) -> Iterator[Note]:
        return iter(self._found)

    def _blocks(self) -> list[Block]:
        errors = self.errors._text_table(_LISTED_GROUPS) if self.errors else None
        return [errors, Paragraph(self.verdict())]

    def _summary(self) -> list[str]:
        """Returns the lines that go with the rows when they are written for a program."""
        lines = [self.verdict()]
        if self.errors and len(self.errors.group) > 2:
            pairs = zip(self.errors.group[1:], self.errors.error[1:], strict=True)
            words = (f"{group_name((label,))} {percent(error)}" for label, error in pairs)
            lines.append(f"error by group: {listed(words, _LISTED_GROUPS)}")
        return lines


def predict_table(
    model: Predictor, table: Table, group: str | None, confidence: float | None, breakdown: bool
) -> Predictions:
    if model.columns is None:
        raise ValueError("the model has no feature names to find columns by; fit it on a table")
    finder, (by, members) = ColumnFinder(table := as_known(table)), model._members()
    first, batches = model._first, model._batches(table, "omit", lenient=True)
    predicted, notes, target = batches.predicted(), [], first.target_name
    if blank := int(np.isnan(predicted).sum()):
        text = f"left {counted(blank, 'row')} blank for lack of a finite feature"
        notes.append(Note("omitted_rows", text + " or a label" * bool(by), value=blank))
    if all(each.calibration for each in members.values()):
        confidence = confidence or CONFIDENCE
    interval = None if confidence is None else batches.interval(confidence)
    causes = None if first.ranges is None else _causes_of(batches)
    in_range = causes and batches.gather(Batch.in_range, False)
    rows = batches.columns
    if group is None and (usual := usual_group(model)) in finder.names:
        group = usual
    groups, errors, inside = _groups_of(finder, by if group is None else [group], rows), None, None
    if target in finder.names and is_text(finder.column(target, "table")):
        text = f"the predictions are not tested, since column {target!r} is not numbers"
        notes.append(Note("untested", text, (target,)))
    elif target in finder.names:
        rows.check_lengths(actual := find_columns(finder, [target], "table"))
        check_alignment(rows, actual)
        errors, inside = measure_errors(actual.floats(), predicted, in_range, interval, groups)
    low, high = (None, None) if interval is None else interval
    kind = f"{first.method} model" + f" of each {'/'.join(by)}" * bool(by)
    return Predictions(
        target_name=target,
        predicted=predicted,
        confidence=confidence,
        low=low,
        high=high,
        in_range=in_range,
        errors=errors,
        breakdown=by_group(model, batches, groups or one_group(rows.rows), Batch.in_range),
        _by_row=by_row(model, batches) if breakdown else None,
        _causes=causes,
        _error_in_range=inside,
        _title=f"{target or 'Target'} by the {kind}, for {counted(rows.rows, 'row')}",
        _found=tuple(notes),
    )


def usual_group(model: Predictor) -> str | None:
    """Returns the name of the column whose groups the fit held out."""
    provenance = model._first.provenance
    name = provenance and provenance.options.get("group")
    return name if isinstance(name, str) else None


def _groups_of(finder: ColumnFinder, names: Sequence[Hashable], rows: Columns) -> Groups | None:
    each = groups_of_columns(finder, names, "group", "omit", rows)
    if len(each) < 2:
        return each[0] if each else None
    numbers, labels = combine(each)
    return Groups(numbers, list(map(group_name, labels)))


def _causes_of(batches: Batches) -> Causes:
    places: dict[str | None, int] = {None: 0}

    def numbers_of(batch: Batch) -> NDArray[np.intp]:
        own = [places.setdefault(name, len(places)) for name in batch.cause_names()]
        numbers = np.zeros(len(batch.predicted), np.intp)
        if batch.outside is not None:
            numbers[batch.outside] = np.array(own)[batch.causes()]
        return numbers

    return Causes(batches.gather(numbers_of, 0), tuple(places))
