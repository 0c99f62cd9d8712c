"""`fidcore fit`."""

import sys
import warnings
from argparse import Namespace
from collections.abc import Callable
from typing import NoReturn, get_args

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from fidcore import CrossValidation, LinearModel, UndefinedMetricWarning, cross_validate
from fidcore._fitting import as_alpha, as_data, as_folds, fit
from fidcore._types import Method
from fidcore.cli._counters import Counters, read_counters
from fidcore.cli._fit_report import Report
from fidcore.cli._output import Outcome
from fidcore.cli._saving import check_outputs, save_page
from fidcore.io._files import naming

_QUIET_SECONDS = 1


def run(options: Namespace) -> Outcome:
    as_alpha(options.alpha, "--alpha")
    as_folds(options.folds, "--folds")
    check_outputs(options.files, {"-o": options.output, "--html": options.html})
    counters, methods = read_counters(options), get_args(Method)
    with _progress_bar(len(methods) * options.folds + 1 + (options.method != "robust")) as bar:
        model = _fit(options.method, counters, options, _stage(bar, 1))
        try:
            robust = (
                model
                if model.method == "robust"
                else _fit("robust", counters, options, _stage(bar, 1))
            )
            sound = robust.inliers
        except ValueError:
            sound = counters.usable
        outcomes = {
            method: _validate(method, counters, sound, options, _stage(bar, options.folds))
            for method in methods
        }
    report = Report(counters, model, sound, outcomes)
    outcome = report.show(options.format)
    if options.output:
        with naming(options.output):
            model.save(options.output)
        outcome.notes.append(f"saved the model to {options.output}")
    if options.html:
        from fidcore.cli._fit_page import page  # noqa: PLC0415 (matplotlib loads slowly)

        outcome.notes.append(save_page(options.html, page(report, options).html()))
    return outcome


def _progress_bar(fits: int) -> "tqdm[NoReturn]":
    return tqdm(
        total=fits,
        desc="fitting",
        bar_format="{l_bar}{bar:30}| {elapsed}",
        delay=_QUIET_SECONDS,
        mininterval=0.2 if sys.stderr.isatty() else 2,
        miniters=0,
        leave=not sys.stderr.isatty(),
    )


def _stage(bar: "tqdm[NoReturn]", fits: int) -> Callable[[float], object]:
    """Follows the next `fits` fits."""
    start = bar.n
    return lambda share: bar.update(start + share * fits - bar.n)


def _fit(
    method: Method, counters: Counters, options: Namespace, progress: Callable[[float], object]
) -> LinearModel:
    data, alpha = as_data(counters.features, counters.target), options.alpha
    try:
        model = fit(method, data, "omit", alpha, options.subsets, options.seed, progress)
    except ValueError as error:
        raise ValueError(_in_flags(error)) from None
    progress(1)
    return model


def _validate(
    method: Method,
    counters: Counters,
    sound: NDArray[np.bool_],
    options: Namespace,
    progress: Callable[[float], object],
) -> CrossValidation | str:
    """The held-out errors, or why there are none."""
    try:
        with warnings.catch_warnings(action="ignore", category=UndefinedMetricWarning):
            return cross_validate(
                counters.features,
                counters.target,
                method=method,
                groups=counters.groups,
                folds=options.folds,
                scored=sound,
                alpha=options.alpha,
                subsets=options.subsets,
                seed=options.seed,
                nan_policy="omit",
                progress=progress,
            )
    except ValueError as error:
        progress(1)
        return _in_flags(error)


def _in_flags(error: ValueError) -> str:
    return (
        str(error).replace("fit_robust", "--method robust").replace("raise alpha", "raise --alpha")
    )
