"""Times how long calls scale with threads and with rows, and what a comparison adds to a score."""

import argparse
from functools import partial

import numpy as np
import patterns
from decisions import with_space
from fits import counter_like
from timing import duration, race

import fidcore

ROWS = 10**6


def on_threads(count, call):
    with fidcore.threads(count):
        return call()


def compare_table(actual, estimated, area):
    table = {"actual": actual, "estimated": estimated, "area": area}
    return fidcore.compare_table(table, actual="actual", estimated="estimated", others="area")


def search_costs(space, estimated):
    """The searches and the picks that `compare_table` makes, on a space that is already built."""
    search = space.search({0: estimated})
    budgets = [
        (each.to_adrs(), each.to_recall()) for each in (search, search.perfect, search.no_model)
    ]
    return budgets, space.selection({0: estimated})


def time_threads(rng):
    _, actual, estimated, area = with_space(patterns.continuous)(rng, ROWS)
    two, three = (patterns.trade_off(rng, ROWS, objectives) for objectives in (2, 3))
    samples = counter_like(rng, ROWS, 20)
    calls = {
        "fm_rho": partial(fidcore.fm_rho, actual, estimated),
        "fm_tau": partial(fidcore.fm_tau, actual, estimated),
        "wfm_tau": partial(fidcore.wfm_tau, actual, estimated, rng.random(ROWS)),
        "score": partial(fidcore.score, actual, estimated, area),
        "compare_table": partial(compare_table, actual, estimated, area),
        "plan": partial(fidcore.plan, estimated, area, budget=200),
        "resolution": partial(fidcore.resolution, actual, estimated),
        "pareto_front, 2 objectives": partial(fidcore.pareto_front, two),
        "pareto_front, 3 objectives": partial(fidcore.pareto_front, three),
        "pareto_rank, 2 objectives": partial(fidcore.pareto_rank, two),
        "pareto_rank, 3 objectives": partial(fidcore.pareto_rank, three),
        "pareto_distance, 3 objectives": partial(fidcore.pareto_distance, three),
        "fit_ols": partial(fidcore.fit_ols, *samples),
        "fit_robust": partial(fidcore.fit_robust, *samples),
    }
    print("\n| call | one thread | two threads | speed-up |\n|---|---|---|---|")
    for name, call in calls.items():
        times = race({count: partial(on_threads, count, call) for count in (1, 2)}, [()])[0]
        one, both = times[1], times[2]
        print(f"| {name} | {duration(one)} | {duration(both)} | {one / both:.1f} |", flush=True)


def far_from_sphere(rng, n, objectives):
    points = patterns.all_front(rng, n, objectives)
    points[::2] += rng.uniform(0.5, 1.5, points[::2].shape)
    return points


def far_from_bowl(rng, n, objectives):
    points = 1 - patterns.all_front(rng, n, objectives)
    points[::2] += 0.3
    return points


def time_distances(rng):
    print(
        "\n| half the points | objectives | 20,000 rows | 200,000 rows | growth |"
        + "\n"
        + "|---" * 5
        + "|"
    )
    for make in (patterns.half_front, far_from_sphere, far_from_bowl):
        for objectives in range(3, 7):
            calls = {
                n: partial(fidcore.pareto_distance, make(rng, n, objectives))
                for n in (20_000, 200_000)
            }
            times = race(calls, [()])[0]
            few, many = (times[n] for n in calls)
            cells = make.__name__, objectives, duration(few), duration(many), round(many / few)
            print("|", " | ".join(map(str, cells)), "|", flush=True)


def time_comparison(rng):
    space, *columns = with_space(patterns.continuous)(rng, ROWS)
    calls = {
        "score": partial(fidcore.score, *columns),
        "compare_table": partial(compare_table, *columns),
        "search costs": partial(search_costs, space, columns[1]),
    }
    times = race(calls, [()])[0]
    print("\n" + ", ".join(f"{name}: {duration(seconds)}" for name, seconds in times.items()))
    multiple = (times["compare_table"] - times["search costs"]) / times["score"]
    print(f"Without search costs, compare_table takes {multiple:.1f} times as long as score.")


if __name__ == "__main__":
    parts = {"threads": time_threads, "distances": time_distances, "comparison": time_comparison}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=parts)
    for part in parser.parse_args().parts or parts:
        parts[part](np.random.default_rng(0))
