"""`fidcore score`."""

import warnings
from argparse import Namespace

import polars as pl

from fidcore import ComparisonTable, FidelityTable, UndefinedMetricWarning, compare_table
from fidcore._display.words import group_name
from fidcore._input.options import as_confidence
from fidcore.cli import _gate
from fidcore.cli._input import read_files
from fidcore.cli._notes import notes_on
from fidcore.cli._output import Outcome, directions, for_people, for_programs, line_for_people
from fidcore.cli._saving import check_outputs, save_page
from fidcore.cli._score_sheets import all_metrics, details, standings
from fidcore.io._cells import count_gaps
from fidcore.io._files import find_files

_MOST_VERDICTS = 30
_PASSED_ON = ("actual", "by", "maximize", "reverse", "s", "k", "ties")


def run(options: Namespace) -> Outcome:
    as_confidence(options.confidence, "--confidence")
    _gate.check_flags(options)
    check_outputs(find_files(options.files), {"--html": options.html})
    objectives = [options.actual, *options.other]
    numbers = [*objectives, *options.estimate]
    wanted = {"numbers": numbers, "labels": options.by, "finite": objectives}
    arguments = {name: getattr(options, name) for name in _PASSED_ON}
    arguments |= {"estimated": options.estimate, "others": options.other, "nan_policy": "omit"}
    with warnings.catch_warnings(
        record=True, action="always", category=UndefinedMetricWarning
    ) as caught:
        if options.scheduler:
            from fidcore.cli import _on_cluster  # noqa: PLC0415 (Dask is an extra, and loads slowly)

            result, table, gaps_in = _on_cluster.score(options, wanted, arguments)
        else:
            table, gaps_in = read_files(options, **wanted), count_gaps
            arguments |= {name: getattr(options, name) for name in ("metric", "confidence", "seed")}
            result = compare_table(table.named(*numbers, *options.by), **arguments)
    # The notes tell an estimate that is absent from one that is too short, which this does not.
    messages = (str(each.message) for each in caught if each.category is UndefinedMetricWarning)
    caveats = [message for message in messages if "usable rows" not in message]
    notes = [*notes_on(result, table, options), *caveats]
    gaps = {name: gaps_in(table[name]) for name in options.estimate}
    failures = list(_gate.failures(result, gaps, options))
    subject = options.estimate[0] if len(options.estimate) == 1 else "estimates"
    title, aims = (
        f"Fidelity of {subject} to {options.actual}",
        directions(objectives, options.maximize),
    )
    if options.html and isinstance(result, ComparisonTable):
        from fidcore.cli._score_page import page  # noqa: PLC0415 (matplotlib loads slowly)

        made = page(result, table, options, (title, aims))._replace(notes=notes, failures=failures)
        notes = [*notes, save_page(options.html, made.html())]

    if options.format in ("csv", "json"):
        header, columns = list(map(str, result.columns)), map(pl.Series, result.to_dict().values())
        output = for_programs(options.format, header, columns)
        return Outcome(output, [f"{title} ({aims})", *_verdicts(result), *notes], failures)
    if not isinstance(result, ComparisonTable):
        sheet = all_metrics(result, options.metric, f"{title} ({aims})")
        return Outcome(for_people(options.format, sheet), notes, failures)
    sheets = standings(result, f"{title} ({aims})"), details(result)
    parts = [for_people(options.format, sheet) for sheet in sheets]
    verdicts = [line_for_people(options.format, each) for each in _verdicts(result)]
    by_group = "\n".join(f"- {line}" for line in verdicts[:-1])
    return Outcome("\n\n".join(filter(None, [*parts, by_group, verdicts[-1]])), notes, failures)


def _verdicts(result: FidelityTable) -> list[str]:
    """Those on each group, where there is a contest; and last, that on the whole table."""
    if not isinstance(result, ComparisonTable):
        return []
    has_contests = len(result.estimates) > 1 and 1 < len(result.groups) <= _MOST_VERDICTS
    groups = enumerate(result.groups if has_contests else ())
    return [
        *(f"{group_name(group)}: {result.verdict(at)}" for at, group in groups),
        result.verdict(),
    ]
