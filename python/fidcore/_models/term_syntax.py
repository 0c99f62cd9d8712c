"""Parses terms such as `ev_* * V^2 / seconds`.

A column's name may contain spaces, slashes and brackets, and `*` is a wildcard as well as a
product. A fixed grammar cannot split such text, so the parser tries each operator as the end of a
factor, and keeps the splits in which every factor matches a column of the table.
"""

import itertools
import math
import re
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from fidcore._input.names import find_name, is_name, positions_matching
from fidcore._models.terms import MAX_FEATURES, Term, Terms, check_table
from fidcore._types import Table

MAX_OPERATORS = 32
_OPERATOR = re.compile(r"[*/×·]")
_SPACED_OPERATOR = re.compile(r"\s[*/]\s(?![*/]\s)|[×·]")
_POWER = re.compile(r"(?s)(.+?)(?:(?:\^|\*\*)\s*\(?([+-]?(?:\d+\.?\d*|\.\d+))\)?|([²³]))")


class _Factor(NamedTuple):
    columns: tuple[str, ...]
    power: float
    wildcards: int


_Parse = tuple[_Factor, ...]


def terms_of(terms: Terms, table: Table, hidden: Collection[str | None]) -> tuple[Term, ...]:
    """Parses a `terms` argument against the columns of `table`. Globs skip `hidden` columns."""
    names = [name for name in check_table(table, "X") if isinstance(name, str)]
    given = list(terms) if isinstance(terms, Iterable) and not isinstance(terms, str) else [terms]
    expanded: list[Term] = []
    for each in given or [terms]:
        if not isinstance(each, str | Term):
            raise ValueError(f"terms must be text such as 'ev_* * V^2', not {each!r}")
        expanded += [each] if isinstance(each, Term) else TermParser(names, hidden).expand(each)[0]
    return without_repeats(expanded)


def without_repeats(terms: Iterable[Term]) -> tuple[Term, ...]:
    first: dict[frozenset[tuple[str, float]], Term] = {}
    for term in terms:
        first.setdefault(frozenset(term.factors), term)
    return tuple(first.values())


class TermParser:
    def __init__(self, names: Sequence[str], hidden: Collection[str | None]) -> None:
        self._names, self._hidden = names, hidden

    def expand(self, text: str) -> tuple[list[Term], set[str]]:
        """Returns a term for each combination of glob matches, and the columns named exactly."""
        try:
            factors = [factor for factor in self._parse(text) if factor.columns]
            if (count := math.prod(len(each.columns) for each in factors)) > MAX_FEATURES:
                raise ValueError(f"it makes {count:,} features, over the limit of {MAX_FEATURES:,}")
            # Globs that multiply come first, so a term's name starts with its counter.
            factors.sort(key=lambda factor: len(factor.columns) == 1 or factor.power < 0)
            choices = itertools.product(*(factor.columns for factor in factors))
            if not (terms := list(filter(None, (_product(each, factors) for each in choices)))):
                raise ValueError("it is constant")
        except ValueError as error:
            raise ValueError(f"term {text!r}: {error}") from None
        return terms, {factor.columns[0] for factor in factors if not factor.wildcards}

    def _parse(self, text: str) -> _Parse:
        """Returns the parse with the fewest wildcards, and then the fewest factors."""
        ends = [match.start() for match in _OPERATOR.finditer(text)]
        if len(ends) > MAX_OPERATORS:
            raise ValueError(f"it has more than {MAX_OPERATORS} operators and wildcards")

        @cache
        def parses_from(start: int) -> list[_Parse]:
            found = []
            for end in (end for end in [*ends, len(text)] if end > start):
                if factor := self._factor_or_none(text[start:end]):
                    sign = -1 if text[:start].endswith("/") else 1
                    first = factor._replace(power=sign * factor.power)
                    rests = parses_from(end + 1) if end < len(text) else [()]
                    found += [(first, *rest) for rest in rests]
            least = min(map(_cost, found), default=None)
            # Two equally good parses are enough to show that the text is ambiguous.
            return list(dict.fromkeys(each for each in found if _cost(each) == least))[:2]

        match parses_from(0):
            case [parse]:
                return parse
            case []:
                raise self._syntax_error(text)
        raise ValueError("it can be read in two ways; put each name or glob between `backticks`")

    def _factor_or_none(self, text: str) -> _Factor | None:
        try:
            return self._factor(text)
        except ValueError:
            return None

    def _factor(self, text: str) -> _Factor:
        name, power = text.strip(), 1.0
        if text in self._names:
            return _Factor((text,), power, 0)
        if name not in self._names and (match := _POWER.fullmatch(name)):
            name, power = match[1].strip(), float(match[2] or "²³".index(match[3]) + 2)
        if name == "1" and name not in self._names:
            return _Factor((), power, 0)
        if not (name := name[1:-1] if re.fullmatch("`[^`]*`", name) else name):
            raise ValueError("a factor is missing")
        if is_name(name, self._names):
            return _Factor((self._names[find_name(name, self._names)],), power, 0)
        matches = (self._names[at] for at in positions_matching(name, self._names))
        if not (columns := tuple(each for each in matches if each not in self._hidden)):
            raise ValueError(f"{name!r} matches only columns that cannot be features")
        return _Factor(columns, power, max(1, name.count("*")))

    def _syntax_error(self, text: str) -> ValueError:
        parts = _SPACED_OPERATOR.split(text)
        if len(parts) == 1 and any(map(self._factor_or_none, _OPERATOR.split(text))):
            parts = _OPERATOR.split(text)
        for part in parts:
            try:
                self._factor(part)
            except ValueError as error:
                if part.count("(") != part.count(")"):
                    return ValueError("brackets cannot group; write 'a / b / c' for 'a / (b * c)'")
                return error
        return ValueError("it is not a product of powers of columns, such as 'ev_* * V^2'")


def _cost(parse: _Parse) -> tuple[int, int]:
    return sum(factor.wildcards for factor in parse), len(parse)


def _product(columns: Sequence[str], factors: Sequence[_Factor]) -> Term | None:
    """Multiplies the columns, each raised to its factor's power. Returns None if all cancel."""
    powers: dict[str, float] = {}
    for name, factor in zip(columns, factors, strict=True):
        powers[name] = powers.get(name, 0) + factor.power
    remaining = tuple((name, power) for name, power in powers.items() if power)
    return Term(remaining) if remaining else None
