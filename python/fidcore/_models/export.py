"""Writes a model as C, as Python or as a formula.

Users' names appear only as escaped string literals, so none of them can become code. The sums run
in the order of `predict`, so that they round as it does.
"""

import json
import keyword
import math
import re
import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from fidcore._display.words import counted, group_name, percent

if TYPE_CHECKING:
    from fidcore._models.model import LinearModel
    from fidcore._models.predictor import Predictor

# These are the keywords of C, and the names that the code itself uses.
_RESERVED = (
    "abs auto bool break case char const continue default do double else enum extern false float "
    "for goto if inline int long register restrict return short signed sizeof static struct switch "
    "true typedef typeof union unsigned void volatile while main model NAN round row str total "
    "tuple x"
)
# Any other byte might end a literal or a comment, or be part of a trigraph.
_PLAIN_IN_C = frozenset(b" !#%&'()+,-.:;<=>[]^_{|}~")

_PYTHON_IN_RANGE = """\
def {name}_in_range(row):
{read}
    try:
        return (
            {test}
        )
    except (ArithmeticError, ValueError):  # A term is undefined.
        return False"""
_PYTHON_SET = """\
def _{name}_key(label):
    text = str(label).strip().casefold()
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        return text


_{name}_models = {{
{entries}
}}


def _{name}_group(row):
    return tuple(_{name}_key(row[column]) for column in {by})


def {name}(row):
    return _{name}_models[_{name}_group(row)][0](row)


def {name}_in_range(row):
    group = _{name}_group(row)
    return group in _{name}_models and _{name}_models[group][1](row)"""


class _Feature(NamedTuple):
    coef: float
    name: Hashable
    value: str
    """An expression in the array `x`, which both languages can read."""


def c_source(model: Predictor, name: str) -> str:
    by, members = model._members()
    columns = _inputs(model, name)
    inputs = f"const double x[{len(columns)}]"
    lines = [f"/* {line} */" for line in _heading(model, _c_text)]
    parts = [
        ["/* x holds these columns, in this order. */", *_c_list(f"{name}_columns", columns)],
    ]
    for number, (label, member) in enumerate(members.items()):
        own, scope = (f"{name}_{number}", "static ") if by else (name, "")
        features = _features(member, columns)
        sums = [
            f"    total += {each.coef!r} * {each.value}; /* {_c_text(each.name)} */"
            for each in features
            if each.coef
        ]
        about = [f"/* {line} */" for line in _about(member, label, _c_text)]
        start = [f"{scope}double {own}({inputs})", "{", f"    double total = {member.intercept!r};"]
        parts.append([*about, *start, *(sums or ["    (void)x;"]), "    return total;", "}"])
        if checks := _checks(member, features, f"{own}(x)"):
            test = "\n        && ".join(checks)
            parts.append([f"{scope}int {own}_in_range({inputs})", "{", f"    return {test};", "}"])
    if by:
        legend = f"/* model is a position in this list of each {_c_text('/'.join(by))}. */"
        parts.append([legend, *_c_list(f"{name}_models", list(map(group_name, members)))])
        for kind, suffix, unknown in (("double", "", "NAN"), ("int", "_in_range", "0")):
            cases = (f"    case {at}: return {name}_{at}{suffix}(x);" for at in range(len(members)))
            start = [f"{kind} {name}{suffix}(int model, {inputs})", "{", "    switch (model) {"]
            parts.append([*start, *cases, f"    default: return {unknown};", "    }", "}"])
    return _joined([lines, ["#include <math.h>"] * bool(by or _has_powers(model)), *parts], "\n\n")


def python_source(model: Predictor, name: str) -> str:
    by, members = model._members()
    _inputs(model, name)
    parts = []
    for number, (label, member) in enumerate(members.items()):
        own, columns = f"_{name}_{number}" if by else name, _inputs(member, name)
        features = _features(member, columns)
        parts.append([f"{own}_columns = (", *(f"    {_python_key(at)}," for at in columns), ")"])
        read = f"    x = [float(row[column]) for column in {own}_columns]"
        sums = [
            f"    total += {each.coef!r} * {each.value}  # {_python_key(each.name)}"
            for each in features
            if each.coef
        ]
        about = [f"# {line}" for line in _about(member, label, ascii)]
        start = [f"def {own}(row):", read, f"    total = {member.intercept!r}"]
        parts.append([*about, *start, *sums, "    return total"])
        if checks := _checks(member, features, f"{own}(row)"):
            test = "\n            and ".join(checks)
            parts.append([_PYTHON_IN_RANGE.format(name=own, read=read, test=test)])
    if by:
        entries = (
            f"    ({''.join(f'_{name}_key({each!a}), ' for each in label).rstrip()}): "
            f"(_{name}_{at}, _{name}_{at}_in_range),"
            for at, label in enumerate(members)
        )
        parts.append([_PYTHON_SET.format(name=name, by=ascii(by), entries="\n".join(entries))])
    heading = [f"# {line}" for line in _heading(model, ascii)]
    return _joined([heading + ["from math import pow"] * _has_powers(model), *parts], "\n\n\n")


def _has_powers(model: Predictor) -> bool:
    terms = (term for member in model._members()[1].values() for term in member.terms or ())
    return any(power not in (1, 2, -1) for term in terms for _, power in term.factors)


def formula(model: Predictor) -> str:
    by, members = model._members()
    lines = []
    for label, member in members.items():
        words = [_word(member.target_name or "y"), "=", repr(member.intercept)]
        for coef, factors in zip(member.coef.tolist(), _factors(member), strict=True):
            if coef:
                words += ["+-"[coef < 0], repr(abs(coef))]
                for column, power in factors:
                    raised = f"^{abs(power)!r}".removesuffix(".0") * (abs(power) != 1)
                    named = _word(column) if member.feature_names else f"x{column}"
                    words += ["*/"[power < 0], named + raised]
        pairs = zip(by, label, strict=True)
        setting = " and ".join(f"{_word(name)} is {json.dumps(each)}" for name, each in pairs)
        lines.append(f"where {setting}: " * bool(by) + " ".join(words))
    return "\n".join(lines)


def _inputs(model: Predictor, name: str) -> Sequence[Hashable]:
    """Checks the function's name, and lists the columns that it takes."""
    is_word = isinstance(name, str) and re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name)
    if not is_word or keyword.iskeyword(name) or name in (*_RESERVED.split(), *dir(math)):
        raise ValueError(
            f"the function cannot be named {name!r}; use letters, digits and underscores, start "
            "with a letter, and avoid the words of C and Python"
        )
    return model.columns or model._first._names


def _factors(model: LinearModel) -> Sequence[Sequence[tuple[Hashable, float]]]:
    if model.terms:
        return [term.factors for term in model.terms]
    return [[(name, 1.0)] for name in model._names]


def _features(model: LinearModel, columns: Sequence[Hashable]) -> list[_Feature]:
    places = {name: f"x[{at}]" for at, name in enumerate(columns)}

    def product(factors: Sequence[tuple[Hashable, float]]) -> str:
        (name, power), *rest = factors
        x = places[name]
        first = {1.0: x, 2.0: f"({x} * {x})", -1.0: f"(1.0 / {x})"}.get(
            power, f"pow({x}, {power!r})"
        )
        return f"({first} * {product(rest)})" if rest else first

    return list(
        map(_Feature, model.coef.tolist(), model._names, map(product, _factors(model)), strict=True)
    )


def _checks(model: LinearModel, features: Sequence[_Feature], prediction: str) -> list[str]:
    """Lists the conditions of `in_range`, or none if the model has no ranges."""
    checks, most = [], sys.float_info.max
    for each, (low, high) in zip(features, model._bounds or (), strict=False):
        checks += [f"{each.value} >= {max(low, -most)!r}", f"{each.value} <= {min(high, most)!r}"]
    return checks + [f"{prediction} >= {model._least!r}"] * (model._least is not None)


def _heading(model: Predictor, quoted: Callable[[str], str]) -> list[str]:
    target = model._first.target_name
    return [f"A linear model{f' of {quoted(target)}' if target else ''}, exported by fidcore."]


def _about(
    model: LinearModel, label: tuple[object, ...], quoted: Callable[[str], str]
) -> Iterator[str]:
    if label:
        yield f"The model for {quoted(group_name(label))}."
    if (source := model.provenance) is None:
        return
    version, checksum = quoted(source.version), quoted(source.data_hash)
    yield f"Fitted by version {version} on {counted(source.rows, 'row')}, whose hash is {checksum}."
    if source.held_out_error is not None:
        yield f"It was off by {percent(source.held_out_error)} of the mean on held-out rows."
    if (on_kept := source.held_out_error_of_kept_rows) not in (None, source.held_out_error):
        yield f"Without the rows that it set aside, it was off by {percent(on_kept or 0)}."


def _c_text(name: object) -> str:
    data = str(name).encode(errors="backslashreplace")
    # A slash or a star is safe unless it has the other beside it.
    is_safe = b"/*" not in data and b"*/" not in data
    plain = _PLAIN_IN_C | frozenset(b"/*" * is_safe)
    spelt = (
        chr(each) if bytes([each]).isalnum() or each in plain else f"\\{each:03o}" for each in data
    )
    return f'"{"".join(spelt)}"'


def _c_list(name: str, items: Sequence[object]) -> list[str]:
    entries = (f"    {_c_text(each)}, /* {at} */" for at, each in enumerate(items))
    return [f"const char *const {name}[{len(items)}] = {{", *entries, "};"]


def _python_key(name: Hashable) -> str:
    """Other names than text and whole numbers might have any `repr`."""
    is_whole = hasattr(name, "__index__") and not isinstance(name, bool)
    return str(name) if is_whole else ascii(str(name))


def _word(name: object) -> str:
    return (
        text if re.fullmatch(r"[A-Za-z_][\w.]*", text := str(name), re.ASCII) else json.dumps(text)
    )


def _joined(parts: Sequence[Sequence[str]], gap: str) -> str:
    return gap.join("\n".join(lines) for lines in parts if lines) + "\n"
