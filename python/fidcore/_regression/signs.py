"""Works out which features' coefficients may not be negative."""

from collections.abc import Hashable, Sequence

import numpy as np

from fidcore._input.names import as_names, fold, position_of, positions_matching
from fidcore._input.options import option
from fidcore._models.terms import Term
from fidcore._types import Method, Nonnegative


def as_nonnegative(
    nonnegative: Nonnegative, names: Sequence[Hashable], terms: Sequence[Term] | None = None
) -> tuple[bool, ...]:
    """Returns a flag for each of the features, or nothing if all are free.

    A term is picked by its own name, or by that of its first column.
    """
    if isinstance(nonnegative, bool | np.bool_):
        return (True,) * len(names) if nonnegative else ()
    wanted, argument = as_names(nonnegative), option("nonnegative")
    # A lone 1, or a mask of 0 and 1, would be misread as positions.
    numbers = [each for each in wanted if isinstance(each, int | np.integer | np.bool_)]
    has_bools = any(isinstance(each, bool | np.bool_) for each in numbers)
    if has_bools or len(set(numbers)) < len(numbers) or isinstance(nonnegative, int | np.integer):
        raise ValueError(
            f"{argument} must be one bool, names or globs of features, or a list of their positions"
        )
    owners = [term.columns[0] for term in terms] if terms else names
    known = list(dict.fromkeys([*names, *owners]))
    picked = {each for pattern in wanted for each in _picked(pattern, names, known, argument)}
    flags = tuple(name in picked or own in picked for name, own in zip(names, owners, strict=True))
    return flags if picked else ()


def _picked(
    pattern: object, names: Sequence[Hashable], known: Sequence[Hashable], argument: str
) -> list[Hashable]:
    if isinstance(pattern, int | np.integer) and pattern not in known and 0 <= pattern < len(names):
        return [names[int(pattern)]]
    texts = [name for name in known if isinstance(name, str)]
    if isinstance(pattern, str | Term) and pattern not in known and texts:
        try:
            return [texts[at] for at in positions_matching(str(pattern), texts)]
        except ValueError as error:
            if sum(fold(text) == fold(str(pattern)) for text in texts) > 1:
                raise ValueError(f"{argument}: {error}") from None
    return [known[position_of(pattern, known, argument, "feature")]]


def check_signs(method: Method, flags: Sequence[bool]) -> None:
    if flags and method in ("odm", "aodm"):
        raise ValueError(
            f"{option('nonnegative')} needs {option('method', 'robust')} or "
            f"{option('method', 'ols')}, since ODM and AODM are fitted as they were published"
        )
