"""Reads and writes saved models. The docs describe the file format."""

import base64
import json
import math
import os
from collections.abc import Callable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import numpy as np
from numpy.typing import NDArray

from fidcore._display.records import ArrayRecord
from fidcore._files import replace_file
from fidcore._input.options import METHODS
from fidcore._models.calibration import Calibration
from fidcore._models.provenance import HeldOut, Provenance
from fidcore._models.terms import Term
from fidcore._types import GroupKey

if TYPE_CHECKING:
    from fidcore._models.model import LinearModel

FORMAT = "fidcore linear model"
VERSION = 3
_OLDEST = 2
_NEW_IN_3 = ("ranges", "target_range", "calibration", "provenance")


def write(
    path: str | os.PathLike[str], by: tuple[str, ...], models: Mapping[GroupKey, LinearModel]
) -> None:
    document: dict[str, Any] = {"format": FORMAT, "format_version": VERSION}
    if by:
        each = [{"group": label, **_written(model)} for label, model in models.items()]
        document |= {"by": by, "models": each}
    else:
        document |= _written(models[()])
    replace_file(path, json.dumps(document, indent=1, allow_nan=False) + "\n")


def _written(model: LinearModel) -> dict[str, Any]:
    fields = model._fields()
    inliers, row_counts = fields.pop("inliers"), fields.pop("row_counts")
    for name, value in fields.items():
        if isinstance(value, np.ndarray | ArrayRecord):
            fields[name] = value.tolist() if isinstance(value, np.ndarray) else value.to_dict()
    fields["feature_names"] = model.feature_names and [*map(_savable, model.feature_names)]
    fields["terms"] = model.terms and [term.factors for term in model.terms]
    if inliers is None:
        return fields | {"kept": row_counts[0], "rows": row_counts[1], "inliers": None}
    bits = base64.b64encode(np.packbits(inliers).tobytes()).decode()
    return fields | {"rows": len(inliers), "inliers": bits}


def read(path: str | os.PathLike[str]) -> tuple[tuple[str, ...], dict[GroupKey, dict[str, Any]]]:
    """Returns the columns that pick a model, and the fields of the model for each label."""
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{path} is damaged, or no saved model: it is not JSON ({error})"
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"{path} is not a saved fidcore model")
    version = document.get("format_version")
    if type(version) is int and version > VERSION:
        raise ValueError(
            f"{path} has format version {version}, and this fidcore reads up to {VERSION}; "
            "it comes from a newer release, so upgrade fidcore"
        )
    field = _Fields(path, document)
    field("format_version", lambda value: _check(value, type(value) is int and value >= _OLDEST))
    if version == _OLDEST:
        return (), {(): _model(_Fields(path, document | dict.fromkeys(_NEW_IN_3)))}
    if "by" not in document:
        return (), {(): _model(field)}
    by = field("by", lambda names: tuple(map(_text, _names(names, len(names) or 1))))
    models: dict[GroupKey, dict[str, Any]] = {}
    listed = field("models", lambda each: _check(each, type(each) is list and each))
    for number, entry in enumerate(listed, 1):
        own = _Fields(path, entry, f" in model {number}")
        label = own("group", lambda parts: _check(_label(parts, len(by)), (*parts,) not in models))
        own("feature_names", lambda names: _check(names, names))
        own("ranges", lambda ranges: _check(ranges, ranges))
        models[label] = _model(own)
    return by, models


class _Fields:
    """Converts the fields of one JSON object, and names any that is damaged."""

    def __init__(self, path: str | os.PathLike[str], document: Any, place: str = "") -> None:
        self._path, self.document, self._place = path, document, place

    def __call__(self, name: str, convert: Callable[[Any], Any], *, nullable: bool = False) -> Any:
        try:
            value = self.document[name]
            return None if nullable and value is None else convert(value)
        except KeyError, TypeError, ValueError, OverflowError:
            fault = f"{name!r}{self._place} is missing or invalid"
            raise ValueError(f"{self._path} is damaged: {fault}") from None


def _model(field: _Fields) -> dict[str, Any]:
    coef = field("coef", lambda values: _floats(values, len(values) or 1))
    count, rows = len(coef), field("rows", _count)
    inliers = field("inliers", lambda text: _bits(text, rows), nullable="kept" in field.document)
    row_counts = None
    if inliers is None:
        row_counts = field("kept", lambda kept: _check(kept, _count(kept) <= rows)), rows
    ranges = field("ranges", lambda each: _ranges(each, count), nullable=True)

    def with_ranges(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
        return lambda value: _check(convert(value), ranges is not None)

    target_range = with_ranges(lambda ends: tuple(_ranges([ends], 1)[0].tolist()))
    return {
        "method": field("method", lambda value: _check(value, value in METHODS)),
        "coef": coef,
        "intercept": field("intercept", _float),
        "inliers": inliers,
        "row_counts": row_counts,
        "omitted": field("omitted", _count),
        "inclusion": field("inclusion", lambda values: _floats(values, count)),
        "standard_error": field("standard_error", lambda each: _floats(each, count), nullable=True),
        "feature_names": field("feature_names", lambda names: _names(names, count), nullable=True),
        "target_name": field("target_name", _text, nullable=True),
        "alpha": field("alpha", _float, nullable=True),
        "terms": field("terms", lambda terms: _terms(terms, count), nullable=True),
        "ranges": ranges,
        "target_range": field("target_range", target_range, nullable=ranges is None),
        "calibration": field("calibration", with_ranges(_calibration), nullable=True),
        "provenance": field("provenance", _provenance, nullable=True),
    }


def _calibration(fields: Any) -> Calibration:
    levels = _floats(fields["levels"], len(fields["levels"]) or 1).tolist()
    quantiles, is_relative = (
        _floats(fields["quantiles"], len(levels)).tolist(),
        fields["is_relative"],
    )
    is_rising = all(
        a <= b for each in ([0, *levels, 1], [0, *quantiles]) for a, b in pairwise(each)
    )
    _check(fields, is_rising and type(is_relative) is bool and _float(fields["workloads"]) >= 2)
    return Calibration(tuple(levels), tuple(quantiles), is_relative, _float(fields["workloads"]))


def _provenance(fields: Any) -> Provenance:
    def error(name: str) -> float | None:
        return None if fields[name] is None else _float(fields[name])

    held_out, options = fields["held_out"], fields["options"]
    # This refuses NaN, with which the model could not be saved again.
    json.dumps(options, allow_nan=False)
    return Provenance(
        version=_text(fields["version"]),
        rows=_count(fields["rows"]),
        data_hash=_text(fields["data_hash"]),
        options=_check(options, type(options) is dict),
        held_out=_check(held_out, held_out in (None, *get_args(HeldOut.__value__))),
        held_out_error=error("held_out_error"),
        held_out_error_of_kept_rows=error("held_out_error_of_kept_rows"),
    )


def _ranges(pairs: Any, count: int) -> NDArray[np.float64]:
    _check(pairs, type(pairs) is list and len(pairs) == count)
    ends = np.array([_floats(pair, 2) for pair in pairs])
    _check(ends, (ends[:, 0] <= ends[:, 1]).all())
    return ends


def _label(parts: Any, count: int) -> GroupKey:
    _check(parts, type(parts) is list and len(parts) == count)
    return tuple(each if type(each) in (str, int, bool) else _float(each) for each in parts)


def _text(value: Any) -> str:
    return str(_check(value, type(value) is str))


def _savable(name: object) -> str | int:
    name = name.item() if isinstance(name, np.generic) else name
    if isinstance(name, bool) or not isinstance(name, str | int):
        raise ValueError(f"a saved feature name must be text or a whole number, not {name!r}")
    return name


def _check(value: Any, holds: object) -> Any:
    if not holds:
        raise ValueError
    return value


def _count(value: Any) -> int:
    return int(_check(value, type(value) is int and value >= 0))


def _float(value: Any) -> float:
    return float(_check(value, type(value) in (int, float) and math.isfinite(float(value))))


def _floats(values: Any, count: int) -> NDArray[np.float64]:
    _check(values, type(values) is list and len(values) == count)
    return np.array([_float(value) for value in values])


def _names(names: Any, count: int) -> tuple[str | int, ...]:
    _check(names, type(names) is list and len(set(names)) == len(names) == count)
    return tuple(map(_savable, names))


def _terms(terms: Any, count: int) -> tuple[Term, ...]:
    _check(terms, type(terms) is list and len(terms) == count)
    return tuple(Term(tuple((name, _float(power)) for name, power in each)) for each in terms)


def _bits(text: Any, count: int) -> NDArray[np.bool_]:
    packed = np.frombuffer(base64.b64decode(text, validate=True), np.uint8)
    _check(packed, len(packed) == (count + 7) // 8)
    return np.unpackbits(packed, count=count).view(np.bool_)
