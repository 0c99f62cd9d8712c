"""Spells names and numbers for people."""

import math
from collections.abc import Collection, Hashable, Iterable, Sequence

METRIC_NAMES = {"wfm_tau": "WFM_τ", "fm_tau": "FM_τ", "wfm_rho": "WFM_ρ", "fm_rho": "FM_ρ"}


def printable(text: str) -> str:
    """Spells out control characters, so that they cannot act on a terminal."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def brief(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else printable(str(value))


def figure(value: float, digits: int = 3) -> str:
    return "-" if math.isnan(value) else f"{value:z.{digits}f}"


def percent(error: float) -> str:
    if math.isnan(error):
        return "-"
    return f"{error:{'.1f' if error < 1000 else ',.0f' if error < 1e6 else '.0e'}}%"


def share(fraction: float) -> str:
    """Writes a fraction in percent, with enough digits that a small loss does not look like 0."""
    if 0 < fraction < 0.01:
        return "<0.01%" if fraction < 0.00005 else f"{fraction:.2%}"
    return "0%" if fraction == 0 else percent(100 * fraction)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def amount(count: float) -> str:
    """Writes a count, or a mean of counts, which keeps a decimal while it is small."""
    return f"{count:,.{int(count < 10)}f}".removesuffix(".0")


def listed(items: Iterable[object], limit: int = 6) -> str:
    names = list(map(str, items))
    if len(names) > limit:
        return f"{', '.join(names[: limit - 1])} and {len(names) - limit + 1:,} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def directions(objectives: Sequence[Hashable], maximized: Collection[Hashable]) -> str:
    aims = (f"{'maximise' if name in maximized else 'minimise'} {name}" for name in objectives)
    return ", ".join(aims)


def group_name(group: tuple[object, ...]) -> str:
    return "/".join("(blank)" if label is None else str(label) for label in group)


def distinct(header: Sequence[str]) -> list[str]:
    """Adds its position to each repeated name, since frames and JSON need distinct names."""
    names: dict[str, None] = {}
    for at, name in enumerate(header):
        while name in names:
            name = f"{name} ({at + 1})"
        names[name] = None
    return list(names)
