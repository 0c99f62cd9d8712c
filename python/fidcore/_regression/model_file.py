"""Reads and writes saved models. The docs describe the file format."""

import base64
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore._files import replace_file
from fidcore._input.options import METHODS
from fidcore._regression.terms import Term

FORMAT = "fidcore linear model"
VERSION = 2


def write(path: str | os.PathLike[str], fields: dict[str, Any]) -> None:
    names, inliers = fields["feature_names"], fields["inliers"]
    plain = {
        name: value.tolist() if isinstance(value, np.ndarray) else value
        for name, value in fields.items()
        if name not in ("inliers", "row_counts")
    }
    document = {"format": FORMAT, "format_version": VERSION, **plain}
    document["feature_names"] = names and [_savable(name) for name in names]
    document["terms"] = fields["terms"] and [term.factors for term in fields["terms"]]
    if inliers is None:
        document["kept"], document["rows"] = fields["row_counts"]
        document["inliers"] = None
    else:
        document["rows"] = len(inliers)
        document["inliers"] = base64.b64encode(np.packbits(inliers).tobytes()).decode()
    replace_file(path, json.dumps(document, indent=1, allow_nan=False) + "\n")


def read(path: str | os.PathLike[str]) -> dict[str, Any]:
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

    def field(name: str, convert: Callable[[Any], Any], *, nullable: bool = False) -> Any:
        try:
            return None if nullable and document[name] is None else convert(document[name])
        except KeyError, TypeError, ValueError, OverflowError:
            raise ValueError(f"{path} is damaged: {name!r} is missing or invalid") from None

    field("format_version", lambda value: _check(value, type(value) is int and value == VERSION))
    coef = field("coef", lambda values: _floats(values, len(values) or 1))
    count, rows = len(coef), field("rows", _count)
    inliers = field("inliers", lambda text: _bits(text, rows), nullable="kept" in document)
    row_counts = None
    if inliers is None:
        row_counts = field("kept", lambda kept: _check(kept, _count(kept) <= rows)), rows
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
        "target_name": field(
            "target_name", lambda name: _check(name, type(name) is str), nullable=True
        ),
        "alpha": field("alpha", _float, nullable=True),
        "terms": field("terms", lambda terms: _terms(terms, count), nullable=True),
    }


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
    return float(_check(value, type(value) in (int, float) and np.isfinite(float(value))))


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
