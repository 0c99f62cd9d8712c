"""Turns a table of scores into a check that can fail."""

import math
import numbers
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from fidcore._display.report import Note
from fidcore._display.words import METRIC_NAMES, counted, group_name, listed
from fidcore._input.options import as_whole, option

if TYPE_CHECKING:
    from fidcore._fidelity.comparison_table import ScoreReport


class Gate(NamedTuple):
    min_fidelity: float | None
    """None if there is no gate."""
    max_omitted: int

    def failures(self, result: ScoreReport) -> Iterator[Note]:
        if (least := self.min_fidelity) is None:
            return
        for at, estimate in enumerate(result.estimates):
            scores = zip(result.groups, result.scores[at :: len(result.estimates)], strict=True)
            values = ((group, getattr(score, result.metric)) for group, score in scores)
            if low := {group: value for group, value in values if not value >= least}:
                found = listed(
                    _shown(value, least) + f" for {group_name(group)}" * bool(group)
                    for group, value in low.items()
                )
                metric = METRIC_NAMES[result.metric]
                text = f"{estimate} needs {metric} of at least {least}, and it is {found}"
                yield Note("low_fidelity", text, (estimate,), tuple(filter(None, low)))
            if (missing := result._missing[at]) > self.max_omitted:
                allowed = f"{option('max_omitted')} allows {self.max_omitted:,}"
                text = f"{estimate} is missing on {counted(missing, 'row')}, and {allowed}"
                yield Note("missing_estimates", text, (estimate,), value=missing)


def as_gate(min_fidelity: Any, max_omitted: int | None) -> Gate:
    least, most = option("min_fidelity"), option("max_omitted")
    if min_fidelity is None:
        if max_omitted is not None:
            raise ValueError(f"{most} is part of the gate, and needs {least}")
        return Gate(None, 0)
    is_number = isinstance(min_fidelity, numbers.Real) and not isinstance(min_fidelity, bool)
    if not (is_number and -1e308 < min_fidelity <= 1):
        raise ValueError(f"{least} must be a number up to 1, not {min_fidelity!r}")
    allowed = 0 if max_omitted is None else max_omitted
    return Gate(float(min_fidelity), as_whole(allowed, 0, 2**63, f"{most} must be 0 or more"))


def _shown(value: float, least: float) -> str:
    """Shows all digits if rounding would make the value look like a pass."""
    if math.isnan(value):
        return "undefined"
    return f"{value:z.3f}" if round(value, 3) < least else repr(value)
