"""Converts a fit's evaluation to plain values, whose keys are those of the command's JSON."""

from typing import TYPE_CHECKING, Any

from fidcore._display.frames import as_rows
from fidcore._input.options import METHODS
from fidcore._regression.held_out import ErrorBreakdown
from fidcore._regression.verdict import FitVerdict
from fidcore._types import Method

if TYPE_CHECKING:
    from fidcore._regression.evaluation import FitEvaluation

_OF_INTERVALS = "confidence groups resamples intercept_low intercept_high"
_OF_CROSS_VALIDATION = (
    "method folds splits n mean_error max_error normalized_error spread fm_tau fm_rho "
    "worst_group worst_group_error"
)


def of(fit: FitEvaluation) -> dict[str, Any]:
    tried = fit.cross_validations.keys() | fit.not_validated.keys()
    return {
        "verdict": fit.verdict(),
        "findings": _findings(fit._verdict),
        **fit._model_dict(),
        "omitted": fit.omitted.tolist(),
        "set_aside": fit.set_aside.tolist(),
        "cross_validation": [_method(fit, method) for method in METHODS if method in tried],
        "intervals": fit.intervals and _fields(fit.intervals, _OF_INTERVALS),
        "selection": _selection(fit),
        "groups": fit.by_group and _rows(fit.by_group.to_dict(), groups="group"),
        "breakdown": fit.breakdown.to_dicts(),
        "provenance": fit.model.provenance and fit.model.provenance.to_dict(),
    }


def _fields(result: object, names: str) -> dict[str, Any]:
    return {name: getattr(result, name) for name in names.split()}


def _rows(columns: dict[str, list[Any]], **renamed: str) -> list[dict[str, Any]]:
    return as_rows({renamed.get(name, name): values for name, values in columns.items()})


def _selection(fit: FitEvaluation) -> dict[str, Any] | None:
    if (chosen := fit._chosen) is None:
        return None
    return {
        "counters": list(chosen.choice.counters),
        "of": chosen.offered,
        "scales": chosen.scales,
        "exact": chosen.choice.exact,
        "curve": fit.curve and _rows(fit.curve.to_dict(), counts="count"),
    }


def _findings(verdict: FitVerdict) -> dict[str, Any]:
    errors, workloads = verdict.errors, verdict.workloads
    return {
        "errors": None if isinstance(errors, str) else _breakdown(errors),
        "best_method": verdict.best and verdict.best._asdict(),
        "workloads": workloads
        and {
            "discarded": [each._asdict() for each in workloads.discarded],
            "far_off": [each._asdict() for each in workloads.far_off],
            "median_error": workloads.median_error,
        },
        "giveaways": [each._asdict() for each in verdict.giveaways],
    }


def _breakdown(errors: ErrorBreakdown) -> dict[str, Any]:
    return {
        name: {"rows": each.rows, "error": each.mean, "spread": each.spread}
        | {"split_errors": each.by_split.tolist()}
        for name, each in errors._asdict().items()
    }


def _method(fit: FitEvaluation, method: Method) -> dict[str, Any]:
    if method in fit.not_validated:
        return {"method": method, "failure": fit.not_validated[method]}
    return {
        **_fields(fit.cross_validations[method], _OF_CROSS_VALIDATION),
        "mean_error_of_all_rows": fit._percent_errors[method],
        "errors": _breakdown(fit._verdict.methods[method]),
    }
