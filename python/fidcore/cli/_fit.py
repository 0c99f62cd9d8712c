"""`fidcore fit`."""

from argparse import Namespace

from fidcore._bootstrap import as_resamples
from fidcore._fitting import as_alpha, as_folds
from fidcore._options import as_confidence
from fidcore.cli._counters import read_counters
from fidcore.cli._fit_report import Report
from fidcore.cli._output import Outcome
from fidcore.cli._saving import check_outputs, save_page
from fidcore.cli._study import conduct
from fidcore.io._files import find_files, naming


def run(options: Namespace) -> Outcome:
    _check(options)
    check_outputs(find_files(options.files), {"-o": options.output, "--html": options.html})
    report = Report(conduct(read_counters(options), options))
    outcome = report.show(options.format)
    if options.output:
        with naming(options.output):
            report.study.model.save(options.output)
        outcome.notes.append(f"saved the model to {options.output}")
    if options.html:
        from fidcore.cli._fit_page import page  # noqa: PLC0415 (matplotlib loads slowly)

        outcome.notes.append(save_page(options.html, page(report, options).html()))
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
