"""Words what `by_parameter` and `resolution` find."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

from fidcore._diagnosis.findings import (
    BACKWARDS,
    CONSTANT,
    FAULTS,
    NO_EFFECT,
    TOO_FEW,
    Finding,
    mean_taus,
    weakest,
)
from fidcore._display.words import counted, listed

if TYPE_CHECKING:
    from fidcore._diagnosis.parameter_tables import ParameterTable, StepTable
    from fidcore._diagnosis.resolution import Resolution

_MOST_NAMED = 4


def parameter_name(name: Hashable) -> str:
    return f"parameter {name}" if isinstance(name, int) else str(name)


def value_name(value: Any) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def gap_name(gap: float) -> str:
    return f"{100 * gap:,.6g}%"


def on_parameters(subject: str, groups: Sequence[ParameterTable]) -> str:
    """Gives one sentence on one estimate, from its table in each group."""
    names = [*map(parameter_name, groups[0].parameter)]
    findings = [
        {*each} - {CONSTANT} for each in zip(*(each.finding for each in groups), strict=True)
    ]
    unjudged = [at for at, found in enumerate(findings) if found == {TOO_FEW}]
    if not any(findings):
        return f"{subject} cannot be judged by parameter, since every parameter is constant."
    accuracies = (accuracy for each in groups for accuracy in each.accuracy)
    if any(each.pairs.any() for each in groups) and all(map(math.isnan, accuracies)):
        return f"{subject} cannot be judged by parameter, as no neighbours differ in actual value."
    clauses = [_faults(subject, groups) or _without_faults(subject, groups, findings)]
    if flat := [names[at] for at, found in enumerate(findings) if _is_flat(groups, at, found)]:
        clauses.append(f"it never changes with {listed(flat)}, whose effect may be mere noise")
    if unjudged:
        few = listed((names[at] for at in unjudged), _MOST_NAMED + 2)
        clauses.append(f"there are too few pairs of neighbouring designs to judge {few}")
    if any(not any(each.pairs[at] for each in groups) for at in unjudged):
        clauses[-1] += " (the table is sparse, or one parameter follows from others and must go)"
    return "; ".join(clauses) + "."


def _is_flat(groups: Sequence[ParameterTable], at: int, found: set[Finding]) -> bool:
    """Whether the actual values vary along a parameter without a finding, but no estimate does."""
    varied = [each for each in groups if not math.isnan(each.accuracy[at])]
    is_unclear = found.isdisjoint(FAULTS) and found != {TOO_FEW}
    return is_unclear and {each.tied[at] for each in varied} == {1}


def _faults(subject: str, groups: Sequence[ParameterTable]) -> str:
    kinds = [[fault for each in groups for fault in find(each)] for find in (_whole, _in_steps)]
    evidence = {(finding, what): why for found in kinds for finding, what, why in found}
    counts = (Counter(fault[:2] for fault in found).most_common() for found in kinds)
    clauses = []
    for (finding, what), count in chain.from_iterable(counts):
        clause = f"gets {what} backwards" if finding == BACKWARDS else f"ignores {what}"
        where = f"in {count:,} of {len(groups):,} groups"
        clauses.append(f"{clause} {where if len(groups) > 1 else f'({evidence[finding, what]})'}")
    if len(clauses) > _MOST_NAMED:
        clauses[_MOST_NAMED - 1 :] = [f"has {len(clauses) - _MOST_NAMED + 1:,} more such faults"]
    return f"{subject} {listed(clauses)}" if clauses else ""


def _whole(table: ParameterTable) -> Iterator[tuple[Finding, str, str]]:
    for at in worst_faults(table):
        yield table.finding[at], parameter_name(table.parameter[at]), _evidence(table, at)


def _in_steps(table: ParameterTable) -> Iterator[tuple[Finding, str, str]]:
    """Yields the faulty steps of the parameters that are not faulty as a whole."""
    steps, faulty = table.steps, {*table.backwards, *table.ignored}
    for at in worst_faults(steps):
        if steps.parameter[at] not in faulty:
            ends = f"from {value_name(steps.from_value[at])} to {value_name(steps.to_value[at])}"
            what = f"the step of {parameter_name(steps.parameter[at])} {ends}"
            yield steps.finding[at], what, _evidence(steps, at)


def worst_faults(table: ParameterTable | StepTable) -> list[int]:
    faulty = (at for at, finding in enumerate(table.finding) if finding in FAULTS)
    return sorted(faulty, key=lambda at: table.accuracy[at])


def _evidence(table: ParameterTable | StepTable, at: int) -> str:
    pairs = counted(int(table.pairs[at]), "pair")
    if table.tied[at] == 1:
        return f"tied in all {pairs}"
    return f"τ {table.fm_tau[at]:z.2f} over {pairs}"


def _without_faults(
    subject: str, groups: Sequence[ParameterTable], findings: list[set[Finding]]
) -> str:
    is_judged = any(found - {TOO_FEW} for found in findings)
    clause = (
        f"{subject} has no parameter that is clearly backwards or ignored"
        if is_judged
        else f"{subject} cannot be judged by parameter"
    )
    if (at := weakest(groups)) is None or findings[at] == {NO_EFFECT}:
        return clause
    if (tau := mean_taus(groups)[at]) == 1:
        return (
            f"{clause}; no parameter with an effect has a pair in the wrong order"
            if is_judged
            else clause
        )
    why = f"mean τ {tau:z.2f}" if len(groups) > 1 else _evidence(groups[0], at)
    return f"{clause}; its weakest is {parameter_name(groups[0].parameter[at])} ({why})"


def on_resolution(actual: Hashable, found: Sequence[tuple[Hashable, Resolution]]) -> str:
    """Gives one sentence on the named estimates of one objective, the finest first."""
    if not (scored := [(name, each) for name, each in found if not math.isnan(each.gap)]):
        return ""
    by_gap: dict[float, list[Hashable]] = {}
    for name, each in scored:
        if each._is_reached:
            by_gap.setdefault(each.gap, []).append(name)
    clauses: list[str] = []
    within = "" if actual is None else f" in {actual}"
    for gap, names in sorted(by_gap.items()):
        subject, ending = listed(names, _MOST_NAMED), "s" * (len(names) == 1)
        if clauses:
            clauses.append(f"{subject} need{ending} over {gap_name(gap)}")
        else:
            size = f"if they differ{within} by over {gap_name(gap)}"
            size = size if gap else f"however little they differ{within}"
            clauses.append(f"Nine times in ten, {subject} order{ending} two designs rightly {size}")
    if never := [name for name, each in scored if not each._is_reached]:
        alone = f"No difference{within} is ordered rightly nine times in ten by {listed(never)}"
        clauses.append(f"no difference is enough for {listed(never)}" if clauses else alone)
    return "; ".join(clauses) + "."
