"""Makes the pages of `to_html`. Users reach it only through that method."""

import os
from typing import Any

from fidcore import FitEvaluation, GroupedEvaluation, PlannedComparison, Predictions, _packaging
from fidcore._files import replace_file

with _packaging.needs_extra("report"):
    from fidcore.report import _comparison, _fit, _plan, _predictions


def to_html(result: Any, path: str | os.PathLike[str] | None, source: str) -> str | None:
    match result:
        case FitEvaluation():
            page = _fit.page(result)
        case GroupedEvaluation():
            page = _fit.grouped_page(result)
        case Predictions():
            page = _predictions.page(result)
        case PlannedComparison():
            page = _plan.page(result)
        case _:
            page = _comparison.page(result)
    html = page.html(source, result.notes)
    if path is not None:
        replace_file(path, html)
    return html if path is None else None
