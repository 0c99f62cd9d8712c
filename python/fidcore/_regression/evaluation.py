"""What `evaluate_fit` returns."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from fidcore._display.frames import Tabular, as_rows
from fidcore._display.preview import Preview
from fidcore._display.records import ArrayRecord, same
from fidcore._display.report import Note, Report
from fidcore._display.text import Block, Paragraph
from fidcore._display.words import counted, listed, percent
from fidcore._models.breakdown import Breakdown
from fidcore._models.model import LinearModel
from fidcore._regression import evaluation_dict, text_tables
from fidcore._regression.bootstrap import CoefficientIntervals
from fidcore._regression.cross_validation import CrossValidation
from fidcore._regression.data import TrainingData
from fidcore._regression.feature_selection import Choice
from fidcore._regression.fitter import Fitter
from fidcore._regression.residuals import GroupSummary
from fidcore._regression.screening import LISTED
from fidcore._regression.selection_curve import SelectionCurve
from fidcore._regression.verdict import FitVerdict, with_spread
from fidcore._types import Method


class Chosen(NamedTuple):
    """The outcome of choosing counters on all the rows."""

    choice: Choice
    offered: int
    """The number of counters that there were to choose from."""
    scales: list[Hashable]
    """The columns that were not counted, since they scale others."""


@dataclass(frozen=True, eq=False, repr=False)
class FitReport(Tabular, Report, ArrayRecord):
    """A model with notes on its columns. On a cluster, where no rows are held out, this is all."""

    model: LinearModel
    """The model, fitted on all usable rows."""
    skipped: dict[str, str]
    """The reason for each column or term that was picked but is not a feature."""
    intervals: CoefficientIntervals | None
    """The confidence intervals of the coefficients, if they were computed."""
    _found: tuple[Note, ...]

    def verdict(self) -> str:
        return "A fit on a cluster is not tested on rows that it has not seen."

    def to_dict(self) -> dict[str, Any]:
        counts = {"n_inliers": self.model.n_inliers, "n_omitted": self.model.omitted}
        return {"verdict": self.verdict(), **self._model_dict(), **counts}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, FitReport):
            return NotImplemented
        return same(self.to_dict(), other.to_dict())

    def _model_dict(self) -> dict[str, Any]:
        return {
            "method": self.model.method,
            "target": self.model.target_name,
            "intercept": self.model.intercept,
            "features": as_rows(self._table())[1:],
            "exact": self.model.exact,
            "skipped": self.skipped,
            "rows": self.model.n_rows,
        }

    def _table(self) -> dict[str, list[Any]]:
        model = self.model
        table: dict[str, list[Any]] = {
            "feature": ["(intercept)", *(model.feature_names or ())],
            "coef": [model.intercept, *model.coef.tolist()],
            "inclusion": [None, *model.inclusion.tolist()],
        }
        if model.standard_error is not None:
            table["standard_error"] = [None, *model.standard_error.tolist()]
        if self.intervals:
            table |= {end: self.intervals._table()[end] for end in ("low", "high")}
        return table

    def _preview(self) -> Preview:
        _, header, rows, *_ = text_tables.coefficients(self)
        return Preview(header, rows, len(rows), self.verdict(), self.notes)

    def _notes(self) -> Iterator[Note]:
        return iter(self._found)

    def _about_intervals(self) -> list[str]:
        return []

    def _about_rows(self) -> list[str]:
        return [f"It keeps {self.model.n_inliers:,} of {counted(self.model.n_rows, 'row')}."]

    def _summary(self) -> list[str]:
        """Returns the lines that go with the table when it is written for a program."""
        return [self.verdict(), text_tables.coefficients(self).title, *self._about_rows()]

    def _model_blocks(self) -> list[Block]:
        return [Paragraph(self.verdict()), text_tables.coefficients(self), *self._about_rows()]

    def _blocks(self) -> list[Block]:
        return self._model_blocks()


@dataclass(frozen=True, eq=False, repr=False)
class FitEvaluation(FitReport):
    """A linear model, and everything that `evaluate_fit` finds out about how far to trust it.

    As a table it has a row for the intercept and for each feature, with the coefficient, its
    inclusion and its interval. It keeps a copy of the features and the target, for its plots.
    """

    group: str | None
    """The name of the column whose groups were held out whole."""
    weight: str | None
    """The name of the column of weights."""
    set_aside: NDArray[Any]
    """The positions of the rows that the model set aside as outliers."""
    omitted: NDArray[Any]
    """The positions of the rows that were left out for lack of a value, or for a weight of 0."""
    cross_validations: dict[Method, CrossValidation]
    """Each method's held-out errors, on the rows that the robust fit keeps."""
    not_validated: dict[Method, str]
    """The reason for each method that could not be cross-validated."""
    by_group: GroupSummary | None
    """The model's held-out error in each group, if there are groups."""
    curve: SelectionCurve | None
    """The held-out error against the number of counters, if counters were chosen."""
    breakdown: Breakdown
    """The mean part of each term in each group's predictions, over the rows that were kept."""
    _chosen: Chosen | None
    _verdict: FitVerdict
    _percent_errors: dict[Method, float]
    """Each method's mean percent error on all usable rows."""
    _row_numbering: str
    _data: TrainingData
    _fitter: Fitter

    def verdict(self) -> str:
        """Say in a few sentences how far to trust the model.

        Returns:
            The held-out error, and any finding: a method that does clearly better, a workload that
            the model fails on, or a feature that gives the target away.

        Examples:
            >>> x = np.arange(1.0, 11.0)
            >>> result = fidcore.evaluate_fit({"x": x, "y": 2 * x}, target="y", features="x")
            >>> result.verdict()[:51]
            'On rows that it has not seen, the model is off by 0'
        """
        return str(self._verdict)

    def to_dict(self) -> dict[str, Any]:
        """Return everything as plain values, with the keys of `fidcore fit --format json`."""
        return evaluation_dict.of(self)

    def _about_intervals(self) -> list[str]:
        if not self.intervals:
            return []
        units = counted(self.intervals.groups, "row" if self.group is None else "whole group")
        given = ", and take the choice of counters as given" * (self._chosen is not None)
        return [f"Intervals are from {self.intervals.resamples:,} resamples of {units}{given}."]

    def _about_choice(self) -> list[str]:
        if self._chosen is None:
            return []
        choice, offered, scales = self._chosen
        how = "The best" if choice.exact else "A greedy search, with too many subsets to try, chose"
        names = listed(choice.counters, LISTED)
        text = f"{how} {len(choice.counters):,} of {counted(offered, 'counter')}: {names}."
        if scales:
            text += f" Not counted, as they scale other columns: {listed(scales, LISTED)}."
        return [text]

    def _about_outliers(self) -> str:
        if not (count := len(self.set_aside)):
            return "No row was set aside."
        share = count / (self.model.n_rows - len(self.omitted))
        rows = f"by {self._row_numbering}: {listed(self.set_aside, LISTED)}"
        return f"Set aside {counted(count, 'row')} ({share:.1%}), {rows}."

    def _about_rows(self) -> list[str]:
        return [*self._about_choice(), self._about_outliers()]

    def _about_predictions(self) -> str | None:
        if (calibration := self.model.calibration) is None:
            return None
        reach = calibration._reach()
        return f"Within the training ranges, a 90% prediction interval is the prediction {reach}."

    def _about_failed_methods(self) -> list[str]:
        methods: dict[str, list[str]] = defaultdict(list)
        for method, why in self.not_validated.items():
            methods[why].append(method)
        return [f"No held-out error for {listed(each)}: {why}." for why, each in methods.items()]

    def _summary(self) -> list[str]:
        lines = super()._summary()
        for method, result in self.cross_validations.items():
            all_rows, _, set_aside = self._verdict.methods[method]
            errors = f"{percent(result.mean_error)} mean, {percent(result.max_error)} max"
            errors += " on the rows that the robust fit kept" * bool(set_aside.rows)
            errors += f"; {with_spread(all_rows)} of the mean on all rows"
            lines.append(f"held-out error of {method}: {errors}")
        return lines + self._about_failed_methods()

    def _blocks(self) -> list[Block]:
        return [
            *self._model_blocks(),
            self._about_predictions(),
            text_tables.held_out(self),
            *self._about_failed_methods(),
            text_tables.curve(self),
            text_tables.by_group(self.by_group, LISTED) if self.by_group else None,
        ]
