"""Says in a sentence which estimate to trust."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

from fidcore._display.words import METRIC_NAMES, counted, group_name, listed, share
from fidcore._fidelity.standing import Entry

if TYPE_CHECKING:
    from fidcore._fidelity.comparison_table import ComparisonTable

# The measures of what the picks cost. Each has its field, and a sign that makes lower better.
_COSTS = {
    "ADRS": ("adrs", 1),
    "front recall": ("front_recall", -1),
    "top-10 regret": ("top10_regret", 1),
}


def on_group(ranking: list[Entry], table: ComparisonTable) -> str:
    scored = _scored(ranking)
    if not scored:
        return f"{METRIC_NAMES[table.metric]} is undefined for every estimate."
    leader, *rivals = scored
    if not rivals:
        only = ", the only estimate that can be scored," * (len(ranking) > 1)
        return f"{leader.estimate}{only} {_alone(leader, table)}."
    clauses = [_lead(leader, rivals, table)]
    if favoured := _favoured(leader, rivals):
        verbs = (
            f"{listed(costs)} favour{'s' * (len(costs) == 1)} {name}"
            for name, costs in favoured.items()
        )
        clauses.append(f"however, {', and '.join(verbs)}")
    if _no_better_than_random(leader):
        clauses.append(f"the picks of {leader.estimate} are no better than random ones")
    return "; ".join(clauses) + "."


def on_groups(table: ComparisonTable) -> str:
    rankings = {group: table.ranking(at) for at, group in enumerate(table.groups)}
    metric = METRIC_NAMES[table.metric]
    scored = {group: each for group, ranking in rankings.items() if (each := _scored(ranking))}
    if not scored:
        return f"{metric} is undefined for every estimate."
    if len(table.estimates) == 1:
        clauses = [_range({group: each[0] for group, each in scored.items()}, table)]
    else:
        clauses = [_count_leads(list(scored.values()), table)]
        if disputed := [g for g, each in scored.items() if _favoured(each[0], each[1:])]:
            costs = "ADRS, front recall or top-10 regret"
            clauses.append(f"{costs} favours another than the leader for {_named(disputed)}")
    if poor := [group for group, each in scored.items() if _no_better_than_random(each[0])]:
        whose = "its" if len(table.estimates) == 1 else "the leader's"
        clauses.append(f"{whose} picks are no better than random ones for {_named(poor)}")
    elif len(table.estimates) == 1:
        adrs = [each[0].standing.adrs for each in scored.values()]
        clauses.append(f"its picks have ADRS from {share(min(adrs))} to {share(max(adrs))}")
    if unscored := [group for group in rankings if group not in scored]:
        clauses.append(f"{metric} is undefined for {_named(unscored)}")
    return "; ".join(clauses) + "."


def _scored(ranking: list[Entry]) -> list[Entry]:
    return [entry for entry in ranking if entry.standing.rank]


def _named(groups: list[tuple[Any, ...]]) -> str:
    return listed(map(group_name, groups))


def _alone(entry: Entry, table: ComparisonTable) -> str:
    _, score, standing = entry
    interval = (
        f"no interval, as {standing.no_interval}"
        if standing.no_interval
        else f"{100 * table.confidence:g}% interval {standing.low:z.3f} to {standing.high:z.3f}"
    )
    against = "no better than" if _no_better_than_random(entry) else "against"
    return (
        f"has {METRIC_NAMES[table.metric]} {getattr(score, table.metric):z.3f} ({interval}), and "
        f"its picks have ADRS {share(standing.adrs)}, {against} {share(standing.random_adrs)} "
        "for random ones"
    )


def _closest(rivals: list[Entry]) -> Entry:
    """Finds the rival that is hardest to rule out. A lead over it is a lead over them all."""

    def doubt(rival: Entry) -> tuple[bool, float]:
        p_value = rival.standing.p_value
        return rival.standing.behind < 0, 2 if math.isnan(p_value) else p_value

    return max(rivals, key=doubt)


def _is_significant(rival: Entry, table: ComparisonTable) -> bool:
    return rival.standing.behind > 0 and rival.standing.p_value < 1 - table.confidence


def _lead(leader: Entry, rivals: list[Entry], table: ComparisonTable) -> str:
    rival, metric = _closest(rivals), METRIC_NAMES[table.metric]
    gap, p_value, shared = rival.standing.behind, rival.standing.p_value, rival.standing.n_shared
    is_partial = shared < max(leader.fidelity.n, rival.fidelity.n)
    where = f" on the {counted(shared, 'row')} that both have" * is_partial
    highest = f"{leader.estimate} has the highest {metric}, but"
    if math.isnan(gap):
        return f"{highest} cannot be compared with {rival.estimate}{where}"
    if gap == 0:
        return f"{leader.estimate} and {rival.estimate} tie in {metric}{where}"
    size = f"{abs(gap):.3f}" if abs(gap) >= 0.0005 else "under 0.001"
    p = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"
    if gap < 0:
        test = "" if math.isnan(p_value) else f" ({p})"
        return f"{highest} trails {rival.estimate} by {size}{where}{test}"
    lead = f"{leader.estimate} leads {rival.estimate} by {size} in {metric}{where}"
    if math.isnan(p_value):
        return f"{lead}, but there is too little data to test the lead"
    if not _is_significant(rival, table):
        return f"{lead}, but the lead is not significant ({p})"
    others = ", as is that over every other estimate" * (len(rivals) > 1)
    return f"{lead}, and the lead is significant ({p}){others}"


def _favoured(leader: Entry, rivals: list[Entry]) -> dict[Hashable, list[str]]:
    """Finds the rivals that do best by some cost, and beat the leader in the digits shown."""
    favoured = defaultdict(list)
    for cost, (field, sign) in _COSTS.items() if rivals else ():
        values = [getattr(entry.standing, field) for entry in (leader, *rivals)]
        best = min(range(len(values)), key=lambda place: sign * values[place])
        if best and share(values[best]) != share(values[0]):
            favoured[rivals[best - 1].estimate].append(cost)
    return favoured


def _no_better_than_random(entry: Entry) -> bool:
    return 0 < entry.standing.random_adrs <= entry.standing.adrs < math.inf


def _range(entries: dict[tuple[Any, ...], Entry], table: ComparisonTable) -> str:
    values = {group: getattr(entry.fidelity, table.metric) for group, entry in entries.items()}
    low, high = (
        f"{values[group]:z.3f} ({group_name(group)})"
        for group in (min(values, key=values.__getitem__), max(values, key=values.__getitem__))
    )
    span = f"from {low} to {high}" if low != high else low
    return f"{table.estimates[0]} has {METRIC_NAMES[table.metric]} {span}"


def _count_leads(rankings: list[list[Entry]], table: ComparisonTable) -> str:
    leads, sure, alone = Counter[Hashable](), Counter[Hashable](), Counter[Hashable]()
    for leader, *rivals in rankings:
        if not rivals:
            alone[leader.estimate] += 1
        elif rivals[0].standing.rank != 1:
            leads[leader.estimate] += 1
            sure[leader.estimate] += _is_significant(_closest(rivals), table)
    parts = [
        f"{name} leads in {count:,} (significantly in {sure[name]:,})"
        for name, count in leads.most_common()
    ]
    if tied := len(rankings) - leads.total() - alone.total():
        parts.append(f"the best tie in {tied:,}")
    parts += [f"{name} has no rival in {count:,}" for name, count in alone.most_common()]
    return f"By {METRIC_NAMES[table.metric]}, of {counted(len(rankings), 'group')}, {listed(parts)}"
