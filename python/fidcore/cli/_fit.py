"""`fidcore fit`."""

from argparse import Namespace

from fidcore import LinearModel
from fidcore._input.options import as_confidence
from fidcore._regression.bootstrap import as_resamples
from fidcore._regression.data import as_alpha, as_folds
from fidcore.cli._counters import read_counters
from fidcore.cli._fit_report import Report, show_model_alone
from fidcore.cli._input import in_memory
from fidcore.cli._output import Outcome
from fidcore.cli._saving import check_outputs, save_page
from fidcore.cli._study import conduct
from fidcore.io._files import find_files, naming


def run(options: Namespace) -> Outcome:
    _check(options)
    check_outputs(find_files(options.files), {"-o": options.output, "--html": options.html})
    if options.scheduler:
        from fidcore.cli import _on_cluster  # noqa: PLC0415 (Dask is an extra, and loads slowly)

        model, counters = _on_cluster.fit(options)
        return _saved(model, show_model_alone(model, counters, options.format), options)
    report = Report(conduct(read_counters(options, in_memory(options)), options))
    outcome = _saved(report.study.model, report.show(options.format), options)
    if options.html:
        from fidcore.cli._fit_page import page  # noqa: PLC0415 (matplotlib loads slowly)

        outcome.notes.append(save_page(options.html, page(report, options).html()))
    return outcome


def _saved(model: LinearModel, outcome: Outcome, options: Namespace) -> Outcome:
    if options.output:
        with naming(options.output):
            model.save(options.output)
        outcome.notes.append(f"saved the model to {options.output}")
    return outcome


def _check(options: Namespace) -> None:
    if not (options.feature or options.term):
        raise ValueError("name the columns to predict from, with --feature or --term")
    if options.keep and options.select is None:
        raise ValueError("--keep needs --select, the count of counters to choose")
    as_alpha(options.alpha, "--alpha")
    as_folds(options.folds, "--folds")
    as_confidence(options.confidence, "--confidence")
    if options.resamples:
        as_resamples(options.resamples, "--resamples")
