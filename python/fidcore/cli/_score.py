"""`fidcore score`."""

from argparse import Namespace

from fidcore import compare_table
from fidcore.cli._files import check_outputs, in_memory, on_cluster, save_page
from fidcore.cli._output import Outcome, show_report
from fidcore.io._files import find_files

_PASSED_ON = "actual by maximize reverse metric min_fidelity max_omitted s k ties"


def run(options: Namespace) -> Outcome:
    check_outputs(find_files(options.files), {"--html": options.html})
    arguments = {name: getattr(options, name) for name in _PASSED_ON.split()}
    arguments |= {"estimated": options.estimate, "others": options.other, "nan_policy": "omit"}
    objectives = [options.actual, *options.other]
    numbers = [*objectives, *options.estimate]
    columns = {"numbers": numbers, "labels": options.by, "finite": objectives}
    if options.scheduler:
        with on_cluster(options, "scoring", "html") as files:
            result = files.score(columns, **arguments)
    else:
        table = in_memory(options).read(**columns).named(*numbers, *options.by)
        result = compare_table(table, **arguments, confidence=options.confidence, seed=options.seed)
    output, notes, _ = show_report(result, options.format)
    return Outcome(output, [*notes, *save_page(result, options)], result.failures)
