"""`fidcore score`."""

from argparse import Namespace

from fidcore import compare_table
from fidcore._input.failures import as_failure_rules
from fidcore.cli._arguments import estimated_models
from fidcore.cli._files import check_outputs, in_memory, on_cluster, save_page
from fidcore.cli._output import Outcome, show_detail, show_report, show_summary
from fidcore.io._columns import ScoredColumns
from fidcore.io._files import find_files

_PASSED_ON = "by maximize reverse metric min_fidelity max_omitted s k ties"
_ONLY_IN_MEMORY = "to_adrs to_recall coverage max_to_adrs max_to_recall baseline"


def run(options: Namespace) -> Outcome:
    check_outputs(find_files(options.files), {"--html": options.html})
    if "coverage" in options.given and not options.by:
        raise ValueError("--coverage is for the shortlist over groups, and needs --by")
    if options.detail and options.summary:
        raise ValueError("--detail and --summary each choose the table to give, so pass only one")
    if options.detail not in (None, "resolution") and not options.parameter:
        raise ValueError(f"--detail {options.detail} needs --parameter")
    arguments = {name: getattr(options, name) for name in _PASSED_ON.split()}
    arguments |= {"others": options.other, **estimated_models(options)}
    columns = ScoredColumns(
        objectives=[*options.actual, *options.other],
        estimates=[*options.estimate, *filter(None, [options.baseline])],
        by=options.by,
        failures=as_failure_rules(options.failed, options.constraint),
        parameters=options.parameter,
    )
    if options.scheduler:
        refused = "html", "summary", "parameter", "detail", *_ONLY_IN_MEMORY.split()
        with on_cluster(options, "scoring", *refused) as files:
            result = files.score(columns, **arguments)
        outcome = show_report(result, options.format)
    else:
        for name in (*_ONLY_IN_MEMORY.split(), "confidence", "seed", "failed"):
            arguments[name] = getattr(options, name)
        table = in_memory(options).read_scored(columns)
        arguments |= {"constraints": options.constraint, "parameters": options.parameter}
        result = compare_table(table, **arguments, nan_policy="omit")
        if options.detail:
            outcome = show_detail(result, options.detail, options.format)
        else:
            outcome = (show_summary if options.summary else show_report)(result, options.format)
    return Outcome(outcome.output, [*outcome.notes, *save_page(result, options)], result.failures)
