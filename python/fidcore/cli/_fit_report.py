"""What `fidcore fit` prints."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from fidcore import CoefficientIntervals, LinearModel
from fidcore._display.tabular import Sheet
from fidcore._display.words import counted, listed, percent
from fidcore._regression.held_out import ErrorBreakdown
from fidcore._regression.terms import columns_of
from fidcore._regression.verdict import FitVerdict, with_spread
from fidcore._types import Method
from fidcore.cli import _fit_sheets as sheets
from fidcore.cli._counters import LISTED, Counters
from fidcore.cli._output import Outcome, as_json, for_people, for_programs, line_for_people
from fidcore.cli._study import Chosen, Study
from fidcore.io._cells import present

_LINE_WIDTH = 100
# No measured power is predicted to within this many percent.
_TOO_GOOD = 0.05


@dataclass(frozen=True)
class Report:
    study: Study

    def show(self, style: str) -> Outcome:
        study, notes = self.study, list(self.notes())
        if style == "json":
            return Outcome(as_json(self._document()), notes)
        coefficients = sheets.coefficients(study)
        if style == "csv":
            columns = pl.DataFrame(sheets.coefficient_columns(study.model, study.intervals))
            summary = [str(study.verdict), coefficients.title, *self.choice(), self.set_aside()]
            summary += self._summaries()
            return Outcome(for_programs(style, columns.columns, columns), summary + notes)
        parts = [coefficients, *self.choice(), self.set_aside(), sheets.held_out(study)]
        parts += [*self.failures(), sheets.curve(study)]
        parts += [sheets.by_group(study.by_group, LISTED)] if study.by_group else []
        texts = (
            for_people(style, each) if isinstance(each, Sheet) else line_for_people(style, each)
            for each in parts
            if each
        )
        return Outcome("\n\n".join([_paragraph(style, str(study.verdict)), *texts]), notes)

    def choice(self) -> list[str]:
        if (chosen := self.study.chosen) is None:
            return []
        names = list(map(str, chosen.choice.counters))
        start = (
            "The best"
            if chosen.choice.exact
            else "A greedy search, with too many subsets to try, chose"
        )
        text = (
            f"{start} {len(names):,} of {counted(chosen.of, 'counter')}: {listed(names, LISTED)}."
        )
        if scales := list(map(str, chosen.scales)):
            text += f" Not counted, as they scale other columns: {listed(scales, LISTED)}."
        return [text]

    def _outliers(self) -> list[int | str]:
        study = self.study
        return list(study.counters.rows[study.usable & ~study.model.inliers].tolist())

    def set_aside(self) -> str:
        rows = self._outliers()
        if not rows:
            return "No row was set aside."
        share = len(rows) / self.study.usable.sum()
        numbers = listed(list(map(str, rows)), LISTED)
        count = counted(len(rows), "row")
        return f"Set aside {count} ({share:.1%}), by number in the file: {numbers}."

    def failures(self) -> Iterator[str]:
        methods: dict[str, list[str]] = defaultdict(list)
        for method, outcome in self.study.outcomes.items():
            if isinstance(outcome, str):
                methods[outcome].append(method)
        yield from (
            f"No held-out error for {listed(each)}: {why}." for why, each in methods.items()
        )

    def _summaries(self) -> Iterator[str]:
        for each in self.study.validated:
            errors = f"{percent(each.mean_error)} mean, {percent(each.max_error)} max"
            all_rows, _, set_aside = self.study.verdict.methods[each.method]
            errors += " on the rows that the robust fit kept" * bool(set_aside.rows)
            errors += f"; {with_spread(all_rows)} of the mean on all rows"
            yield f"held-out error of {each.method}: {errors}"
        yield from self.failures()

    def _document(self) -> dict[str, Any]:
        study, model, counters = self.study, self.study.model, self.study.counters
        intervals = None
        if isinstance(study.intervals, CoefficientIntervals):
            names = "confidence groups resamples intercept_low intercept_high"
            intervals = {name: getattr(study.intervals, name) for name in names.split()}
        return {
            "verdict": str(study.verdict),
            "findings": _findings(study.verdict),
            **_model_document(model, study.intervals, counters),
            "omitted": counters.rows[~study.usable].tolist(),
            "set_aside": self._outliers(),
            "cross_validation": [_entry(study, method) for method in study.outcomes],
            "intervals": intervals,
            "selection": study.chosen and _selection(study.chosen),
            "groups": study.by_group and _records(study.by_group.to_dict(), groups="group"),
        }

    def notes(self) -> Iterator[str]:
        study, model = self.study, self.study.model
        yield from study.counters.notes(model.omitted)
        if weightless := int(np.count_nonzero(~study.usable)) - model.omitted:
            yield f"left out {counted(weightless, 'row')} of weight 0"
        if study.chosen and (unjudged := study.chosen.unjudged).any():
            table, used = study.counters.table, columns_of(study.counters.terms)
            gappy = [name for name in used if not present(table[name])[unjudged].all()]
            rows = counted(int(unjudged.sum()), "row")
            yield (
                f"the choice of counters and the held-out errors leave out "
                f"{rows} for lack of {listed(gappy, LISTED) or 'a term'}"
                "; leave that out, with --exclude if a glob picked it, to judge by all rows"
            )
        own = study.verdict.errors
        if not (study.verdict.giveaways or isinstance(own, str)) and own.kept.mean < _TOO_GOOD:
            yield (
                "the fit is all but exact; check that the target is not computed from the "
                "features, as a total is from its parts"
            )
        if study.counters.groups is None:
            yield "random folds flatter a model if rows of one workload are alike; pass --group"
        if isinstance(study.intervals, str):
            yield f"the coefficients have no intervals: {study.intervals}"


def _paragraph(style: str, text: str) -> str:
    line = line_for_people(style, text)
    if style == "markdown":
        return line  # A name that began a line could be read as a list's mark.
    # A figure stays on one line with its spread. No name has a NUL by now, since it is spelt out.
    line = line.replace(" ± ", "\0±\0")
    lines = textwrap.wrap(line, _LINE_WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join(lines).replace("\0", " ")


def show_model_alone(model: LinearModel, counters: Counters, style: str) -> Outcome:
    """For a fit on a cluster, which has no held-out errors and does not list rows."""
    sheet, notes = sheets.coefficients_of(model), list(counters.notes(model.omitted))
    counts = f"It keeps {model.n_inliers:,} of {counted(model.n_rows, 'row')}."
    verdict = "A fit on a cluster is not tested on rows that it has not seen."
    if style == "json":
        document = {"verdict": verdict, **_model_document(model, None, counters)}
        return Outcome(
            as_json(document | {"n_inliers": model.n_inliers, "n_omitted": model.omitted}), notes
        )
    if style == "csv":
        columns = pl.DataFrame(sheets.coefficient_columns(model, None))
        summary = [verdict, sheet.title, counts]
        return Outcome(for_programs(style, columns.columns, columns), summary + notes)
    return Outcome(f"{verdict}\n\n{for_people(style, sheet)}\n\n{counts}", notes)


def _model_document(
    model: LinearModel, intervals: CoefficientIntervals | str | None, counters: Counters
) -> dict[str, Any]:
    return {
        "method": model.method,
        "target": model.target_name,
        "intercept": model.intercept,
        "features": _records(sheets.coefficient_columns(model, intervals))[1:],
        "exact": model.exact,
        "skipped": counters.skipped,
        "rows": model.n_rows,
    }


def _records(columns: dict[str, list[Any]], **renamed: str) -> list[dict[str, Any]]:
    names = [renamed.get(name, name) for name in columns]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _selection(chosen: Chosen) -> dict[str, Any]:
    return {
        "counters": list(chosen.choice.counters),
        "of": chosen.of,
        "scales": chosen.scales,
        "exact": chosen.choice.exact,
        "curve": chosen.curve and _records(chosen.curve.to_dict(), counts="count"),
    }


def _findings(verdict: FitVerdict) -> dict[str, Any]:
    errors, ranking, workloads = verdict.errors, verdict.ranking, verdict.workloads
    return {
        "errors": None if isinstance(errors, str) else _breakdown(errors),
        "best_method": ranking and ranking._asdict(),
        "workloads": workloads
        and {
            "discarded": [each._asdict() for each in workloads.discarded],
            "far_off": [each._asdict() for each in workloads.far_off],
            "median_error": workloads.median_error,
        },
        "giveaways": [each._asdict() for each in verdict.giveaways],
    }


def _breakdown(errors: ErrorBreakdown) -> dict[str, Any]:
    return {
        name: {
            "rows": each.rows,
            "error": each.mean,
            "spread": each.spread,
            "split_errors": each.by_split.tolist(),
        }
        for name, each in errors._asdict().items()
    }


def _entry(study: Study, method: Method) -> dict[str, Any]:
    outcome, scorer = study.outcomes[method], study.scorer
    if isinstance(outcome, str) or scorer is None:
        return {"method": method, "failure": outcome}
    names = (
        "folds splits n mean_error max_error normalized_error spread fm_tau fm_rho "
        "worst_group worst_group_error"
    )
    percent_errors = scorer.percent_errors(outcome.split_predictions)
    return {
        "method": method,
        **{name: getattr(outcome, name) for name in names.split()},
        "mean_error_of_all_rows": scorer.mean(percent_errors, scorer.usable),
        "errors": _breakdown(study.verdict.methods[method]),
    }
