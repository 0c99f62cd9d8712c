"""Works out which columns a fit was asked for, from their names alone."""

from typing import Any, NamedTuple

from fidcore._input.names import as_names, find_name, is_name, positions_matching
from fidcore._input.options import option
from fidcore._models.term_syntax import TermParser, without_repeats
from fidcore._models.terms import Term, columns_of, plain
from fidcore._types import Names, Nonnegative


class Request(NamedTuple):
    """The columns that the user asked for, by names, globs and terms."""

    target: str
    features: Names
    terms: Any = ()
    exclude: Names = ()
    keep: Names = ()
    group: str | None = None
    weight: str | None = None
    nonnegative: Nonnegative = False
    by: Names = ()


class Picked(NamedTuple):
    terms: tuple[Term, ...]
    named: set[str]
    """The columns that were named outright, rather than picked by a glob."""
    kept: list[str]
    skipped: dict[str, str]


def spelt(name: object, argument: str, header: list[str]) -> str:
    """Returns the table's own spelling of a name."""
    return header[find_name(_as_text(name, argument), header)]


def _as_text(name: object, argument: str) -> str:
    if not isinstance(name, str):
        raise ValueError(f"{argument} must name columns with text, not {name!r}")
    return name


def pick(
    request: Request, header: list[str], target: str, group: str | None, weight: str | None
) -> Picked:
    """Works out the features from the names alone, before any column is read."""
    picked = _matching(request.features, "features", header)
    named = {header[at] for at, is_named in picked.items() if is_named}
    reasons = {header[at]: "excluded" for at in _matching(request.exclude, "exclude", header)}
    if weight in named:
        reasons.pop(weight, None)  # The weight is a feature too if it is named as one.
    elif weight is not None:
        reasons[weight] = "the weight"
    reasons |= {group or "": "the group", target: "the target", "": "no name"}
    refused = [at for at in picked if header[at] in reasons]
    skipped = {header[at] or f"column {at + 1}": reasons[header[at]] for at in refused}
    terms = [plain(header[at]) for at in picked if header[at] not in reasons]
    for each in as_names(request.terms):
        if isinstance(each, Term):
            made, outright = [each], set(each.columns)
        else:
            made, outright = TermParser(header, reasons).expand(_as_text(each, "terms"))
        if target in outright:
            raise ValueError(f"term {str(each)!r} holds the target, which would give it away")
        terms += made
        named |= outright
    kept = [spelt(name, "keep", header) for name in as_names(request.keep)]
    unused = [name for name in kept if name not in columns_of(terms)]
    for name in unused:
        if name in reasons:
            raise ValueError(
                f"{option('keep')} {name!r} is {reasons[name]}, and cannot be a feature"
            )
    return Picked(without_repeats([*terms, *map(plain, unused)]), named | set(kept), kept, skipped)


def _matching(patterns: Names, argument: str, header: list[str]) -> dict[int, bool]:
    """Maps each position that the patterns pick, in order, to whether one names it outright."""
    picked: dict[int, bool] = {}
    for pattern in as_names(patterns):
        for at in positions_matching(_as_text(pattern, argument), header):
            picked[at] = picked.get(at, False) or is_name(pattern, header)
    return picked
