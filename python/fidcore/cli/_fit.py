"""`fidcore fit`."""

from argparse import Namespace

from fidcore import GroupedEvaluation, evaluate_fit
from fidcore._regression.evaluation import FitReport
from fidcore.cli._files import check_outputs, in_memory, on_cluster, save_page
from fidcore.cli._output import Outcome, show_report
from fidcore.cli._progress import progress_bar
from fidcore.io._columns import FileSource
from fidcore.io._files import find_files, naming_file
from fidcore.io._writing import encode_document

_PASSED_ON = "target exclude keep weight nonnegative method alpha subsets seed"
_ONLY_IN_MEMORY = "group by select folds resamples confidence"


def run(options: Namespace) -> Outcome:
    check_outputs(find_files(options.files), {"-o": options.output, "--html": options.html})
    result = _fit(options)
    if options.format == "json":
        outcome = Outcome(encode_document(result.to_dict()), [*result.notes])
    else:
        outcome = show_report(result, options.format)
    if options.output:
        with naming_file(options.output):
            result.model.save(options.output)
        outcome.notes.append(f"saved the model to {options.output}")
    outcome.notes.extend(save_page(result, options))
    return outcome


def _fit(options: Namespace) -> FitReport | GroupedEvaluation:
    arguments = {name: getattr(options, name) for name in _PASSED_ON.split()}
    arguments |= {"features": options.feature, "terms": options.term}
    wanted = [options.target, options.group, options.weight, *options.by, *options.feature]
    if options.scheduler:
        with on_cluster(options, "fitting", "html", "select", "group", "by", "resamples") as files:
            return files.fit(wanted, **arguments)
    arguments |= {name: getattr(options, name) for name in _ONLY_IN_MEMORY.split()}
    source, compare = FileSource(in_memory(options), wanted), not options.skip_comparison
    with progress_bar("fitting") as progress:
        result: FitReport | GroupedEvaluation = evaluate_fit(
            source, **arguments, compare_methods=compare, progress=progress
        )
    return result
