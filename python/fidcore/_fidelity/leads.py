"""Words how well the models order designs, as one clause of the verdict."""

import math

from fidcore._display.words import listed
from fidcore._fidelity.contenders import Order


def describe_order(models: list[list[Order]], metric: str, confidence: float) -> str:
    """Quotes each objective's lead over its runner-up, or else the only model's own metrics."""
    rankings = []
    for orders in zip(*models, strict=True):
        distinct = {each.estimate: each for each in orders if each.rank}.values()
        rankings.append(sorted(distinct, key=lambda each: each.rank or 0))
    leads = [_lead(each, metric, confidence) for each in rankings if len(each) > 1]
    return ", and ".join(
        leads or [describe_alone(each[0], metric, confidence) for each in rankings if each]
    )


def describe_alone(order: Order, metric: str, confidence: float) -> str:
    interval = f"{100 * confidence:g}% interval {order.low:z.3f} to {order.high:z.3f}"
    if order.no_interval:
        interval = f"no interval, as {order.no_interval}"
    level = f", against {order.no_model:z.3f} with no model" * (order.no_model >= order.value)
    return f"{order.estimate} has {metric} {order.value:z.3f} ({interval}){level}"


def _lead(ranking: list[Order], metric: str, confidence: float) -> str:
    first, second, *rest = ranking
    leader, rival, gap, where = first.estimate, second.estimate, second.behind, second.where
    highest = f"{leader} has the highest {metric}, but"
    if math.isnan(gap):
        return f"{highest} cannot be compared with {rival}{where}"
    if gap == 0:
        return f"{leader} and {rival} tie in {metric}{where}"
    size = f"{abs(gap):.3f}" if abs(gap) >= 0.0005 else "under 0.001"
    test = "p < 0.001" if second.p_value < 0.001 else f"p = {second.p_value:.2g}"
    close = [each.estimate for each in rest if not each.is_beaten(confidence)]
    if math.isnan(second.p_value):
        test = "too little data to test"
    elif gap > 0 and not second.is_beaten(confidence):
        test = f"not significant, {test}"
    elif gap > 0 and close:
        test += f", but not significant over {listed(close, 3)}"
    if gap < 0:
        return f"{highest} trails {rival} by {size}{where} ({test})"
    return f"{leader} leads {rival} by {size} in {metric}{where} ({test})"
