"""What `fidcore fit` prints."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fidcore import CrossValidation, LinearModel
from fidcore._display import Sheet
from fidcore._types import Method
from fidcore._words import counted, group_name, listed, percent
from fidcore.cli._counters import Counters
from fidcore.cli._output import Outcome, as_json, for_people, for_programs, line_for_people

_NAMES = {"robust": "Robust", "aodm": "AODM", "odm": "ODM", "ols": "OLS"}
_LISTED = 12


@dataclass(frozen=True)
class Report:
    counters: Counters
    model: LinearModel
    sound: NDArray[np.bool_]
    """The rows that all methods are scored on."""
    outcomes: dict[Method, CrossValidation | str]

    def show(self, style: str) -> Outcome:
        notes = list(self.notes())
        if style == "json":
            return Outcome(as_json(self._document()), notes)
        if style == "csv":
            terms = pl.DataFrame(self._terms())
            summary = [self.title(), self.set_aside(), *self._summaries()]
            return Outcome(for_programs(style, terms.columns, terms), summary + notes)
        parts = [for_people(style, self.coefficients()), line_for_people(style, self.set_aside())]
        if held_out := self.held_out():
            parts.append(for_people(style, held_out))
        parts += [line_for_people(style, failure) for failure in self.failures()]
        return Outcome("\n\n".join(parts), notes)

    def verdict(self) -> str:
        model, own = self.model, self.outcomes[self.model.method]
        outliers = len(self._outliers())
        aside = f"{outliers:,} of {counted(self.counters.usable.sum(), 'row')}"
        if isinstance(own, str):
            return f"The model sets aside {aside}, and could not be tested on rows it had not seen."
        unseen = "rows" if self.counters.groups is None else "groups"
        # Unlike the mean of percent errors, this one is not blown up by a reading near 0.
        sentences = [
            f"On {unseen} that it has not seen, the model is off by "
            f"{percent(own.normalized_error)} of the mean {model.target_name}"
        ]
        rivals = [each for each in self._validated() if each is not own]
        if best := min(rivals, key=lambda each: each.normalized_error, default=None):
            name, error = _NAMES[best.method], percent(best.normalized_error)
            sentences[0] += f", and the best other method, {name}, by {error}"
        if self.counters.groups is not None:
            worst, error = group_name((own.worst_group,)), percent(own.worst_group_error)
            sentences.append(f"The model's worst group is {worst}, with a mean error of {error}")
        unscored = ", which these errors leave out" * (model.method == "robust" and bool(outliers))
        return ". ".join([*sentences, f"It sets aside {aside}{unscored}."])

    def _validated(self) -> list[CrossValidation]:
        return [each for each in self.outcomes.values() if not isinstance(each, str)]

    def title(self) -> str:
        model = self.model
        return (
            f"{_NAMES[model.method]} model of {model.target_name} from "
            f"{counted(len(model.coef), 'feature')}, on {counted(model.inliers.sum(), 'row')}"
        )

    def _terms(self) -> list[dict[str, Any]]:
        model = self.model
        columns: dict[str, list[Any]] = {
            "feature": ["(intercept)", *self.counters.features],
            "coef": [model.intercept, *model.coef.tolist()],
            "inclusion": [None, *model.inclusion.tolist()],
        }
        if model.standard_error is not None:
            columns["standard_error"] = [None, *model.standard_error.tolist()]
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def coefficients(self) -> Sheet:
        terms, formats = self._terms(), ["", "z.6g", ".1%", ".1e"]
        header = ["feature", "coefficient", "inclusion", "sampling error"][: len(terms[0])]
        rows = [
            [
                "" if cell is None else format(cell, spec)
                for cell, spec in zip(term.values(), formats, strict=False)
            ]
            for term in terms
        ]
        return Sheet(self.title(), header, rows, [0])

    def _outliers(self) -> list[int | str]:
        return list(self.counters.rows[self.counters.usable & ~self.model.inliers].tolist())

    def set_aside(self) -> str:
        rows = self._outliers()
        if not rows:
            return "No row was set aside."
        share = len(rows) / self.counters.usable.sum()
        numbers = listed(list(map(str, rows)), _LISTED)
        count = counted(len(rows), "row")
        return f"Set aside {count} ({share:.1%}), by number in the file: {numbers}."

    def held_out(self) -> Sheet | None:
        if not (results := self._validated()):
            return None
        unsound = int(np.count_nonzero(self.counters.usable & ~self.sound))
        grouped = self.counters.groups is not None
        header = ["method", "mean err", "max err", "of mean", "FM_τ", "FM_ρ"]
        header += ["all rows"] * (unsound > 0) + ["worst group"] * grouped
        rows = [_comparison_row(each, unsound > 0, grouped) for each in results]
        kind = "folds of whole groups" if grouped else "random folds"
        legend = [
            f'"of mean" is the mean absolute error over the mean of {self.model.target_name}.'
        ]
        if unsound:
            count = counted(unsound, "row")
            legend.append(f'Only "all rows" counts the {count} that the robust fit set aside.')
        title = f"Held-out error, from {results[0].folds} {kind}"
        return Sheet(title, header, rows, [0, *[len(header) - 1] * grouped], legend)

    def failures(self) -> Iterator[str]:
        methods: dict[str, list[str]] = defaultdict(list)
        for method, outcome in self.outcomes.items():
            if isinstance(outcome, str):
                methods[outcome].append(method)
        yield from (
            f"No held-out error for {listed(each)}: {why}." for why, each in methods.items()
        )

    def _summaries(self) -> Iterator[str]:
        for method, each in self.outcomes.items():
            if not isinstance(each, str):
                errors = f"{percent(each.mean_error)} mean, {percent(each.max_error)} max"
                yield f"held-out error of {method}: {errors}"
        yield from self.failures()

    def _document(self) -> dict[str, Any]:
        model, counters = self.model, self.counters
        return {
            "method": model.method,
            "target": model.target_name,
            "intercept": model.intercept,
            "features": self._terms()[1:],
            "exact": model.exact,
            "skipped": counters.skipped,
            "rows": len(counters.rows),
            "omitted": counters.rows[~counters.usable].tolist(),
            "set_aside": self._outliers(),
            "cross_validation": [_entry(*pair) for pair in self.outcomes.items()],
        }

    def notes(self) -> Iterator[str]:
        by_reason: dict[str, list[str]] = defaultdict(list)
        for name, reason in self.counters.skipped.items():
            by_reason[reason].append(name)
        for reason, names in by_reason.items():
            yield f"skipped {counted(len(names), 'column')} ({reason}): {listed(names, _LISTED)}"
        if self.model.omitted:
            count = counted(self.model.omitted, "row")
            yield f"left out {count} for lack of the target or a feature"
        if self.counters.groups is None:
            yield "random folds flatter a model if rows of one workload are alike; pass --group"


def _comparison_row(result: CrossValidation, with_all: bool, grouped: bool) -> list[str]:
    fidelity = [
        "-" if math.isnan(each) else f"{each:z.3f}" for each in (result.fm_tau, result.fm_rho)
    ]
    worst = f"{group_name((result.worst_group,))} ({percent(result.worst_group_error)})"
    errors = result.mean_error, result.max_error, result.normalized_error
    row = [result.method, *map(percent, errors), *fidelity]
    return row + [percent(_error_of_all_rows(result))] * with_all + [worst] * grouped


def _error_of_all_rows(result: CrossValidation) -> float:
    with np.errstate(over="ignore"):
        return float(np.nanmean(result.errors))


def _entry(method: Method, outcome: CrossValidation | str) -> dict[str, Any]:
    if isinstance(outcome, str):
        return {"method": method, "failure": outcome}
    names = (
        "folds n mean_error max_error normalized_error fm_tau fm_rho worst_group worst_group_error"
    )
    return {
        "method": method,
        **{name: getattr(outcome, name) for name in names.split()},
        "mean_error_of_all_rows": _error_of_all_rows(outcome),
    }
