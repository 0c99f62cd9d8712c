"""`--min-fidelity`, which makes `fidcore score` a check that can fail."""

import math
from argparse import Namespace
from collections.abc import Iterator, Mapping

from fidcore import FidelityTable
from fidcore._display.words import METRIC_NAMES, counted, group_name, listed


def check_flags(options: Namespace) -> None:
    if options.min_fidelity is None:
        if options.max_omitted is not None:
            raise ValueError("--max-omitted is part of the gate, and needs --min-fidelity")
    elif not -math.inf < options.min_fidelity <= 1:
        raise ValueError(f"--min-fidelity must be a number up to 1, not {options.min_fidelity:g}")
    if (options.max_omitted or 0) < 0:
        raise ValueError(f"--max-omitted must be 0 or more, not {options.max_omitted}")


def failures(result: FidelityTable, gaps: Mapping[str, int], options: Namespace) -> Iterator[str]:
    """`gaps` has the count of rows that lack each estimate."""
    least, allowed = options.min_fidelity, options.max_omitted or 0
    if least is None:
        return
    for at, estimate in enumerate(options.estimate):
        scores = zip(result.groups, result.scores[at :: len(options.estimate)], strict=True)
        values = ((group, getattr(score, options.metric)) for group, score in scores)
        found = [
            _shown(value, least) + f" for {group_name(group)}" * bool(group)
            for group, value in values
            if not value >= least
        ]
        if found:
            metric = METRIC_NAMES[options.metric]
            yield f"{estimate} needs {metric} of at least {least}, and it is {listed(found)}"
        if (missing := gaps[estimate]) > allowed:
            rows = counted(missing, "row")
            yield f"{estimate} is missing on {rows}, and --max-omitted allows {allowed:,}"


def _shown(value: float, least: float) -> str:
    """With all digits if rounding would make it look like a pass."""
    if math.isnan(value):
        return "undefined"
    return f"{value:z.3f}" if round(value, 3) < least else repr(value)
