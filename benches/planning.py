"""How well planned samples do on real spaces: python benches/planning.py, with FIDCORE_DATA set.

Arguments are the number of runs on each space, and then any of: budgets, rounds, all.
"""

import os
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

import fidcore

DATA = Path(os.environ["FIDCORE_DATA"])
METRICS = "fm_tau", "wfm_tau", "fm_rho", "wfm_rho"
LEAST_DESIGNS = 700


class Case(NamedTuple):
    name: str
    actual: np.ndarray
    estimated: np.ndarray
    other: np.ndarray | None
    maximize: list[bool]


def read(name):
    return pl.read_csv(DATA / name / "data.csv", infer_schema_length=None)


def cases_of(label, table, *roles):
    """Each role names an actual value, an estimate and any other objective. `+` means maximise."""
    for role in roles:
        names = role.split()
        numbers = table.select(pl.col(each.lstrip("+")).cast(float, strict=False) for each in names)
        actual, estimated, *other = numbers.drop_nulls().to_numpy().T
        maximize = [each.startswith("+") for each in (names[0], *names[2:])]
        if len(actual) >= LEAST_DESIGNS and np.ptp(estimated):
            yield Case(f"{label}: {role}", actual, estimated, next(iter(other), None), maximize)


def all_cases():
    """Returns the cases that the constants were chosen on, and the others."""
    spector = read("spector").partition_by("benchmark", as_dict=True)
    macro, nas, gpu = map(read, ("nasbench-macro", "nasbench-201", "gpu-convolution"))
    proxies, gpus = nas.columns[10:], gpu.columns[7:] * 2
    costs = ["edgegpu_latency", "fpga_energy"] * len(proxies)
    first, rest = [], []
    for (name,), table in spector.items():
        for role in ("time est_time logic", "logic est_logic_pct time"):
            first += cases_of(name, table, role.rpartition(" ")[0], role)
        rest += cases_of(name, table, "ram_blocks est_mem_pct", "ram_blocks est_mem_pct time")
    runs = "+acc_run1 acc_run2"
    first += cases_of("macro", macro, runs, f"{runs} flops", f"{runs} params")
    for size, other in (("params", "flops"), ("flops", "params")):
        first += cases_of("macro", macro, f"+mean_acc {size}", f"+mean_acc {size} {other}")
    for at, proxy in enumerate(proxies):
        side = 0 if proxy in ("jacov", "synflow") else at % 2
        first += cases_of("201", nas, f"+val_accs {proxy}", f"+val_accs {proxy} {costs[side]}")
        rest += cases_of("201", nas, f"+val_accs {proxy} {costs[side + 1]}")
    first += cases_of("201", nas, *(f"{cost} flops +val_accs" for cost in costs[:2]))
    for at, name in enumerate(gpus[:6]):
        for step in range(1, 6):
            role = f"{name} {gpus[at + step]}"
            roles = [role, f"{role} {gpus[at + step + 1]}"] if step < 5 else [role]
            (first if step % 2 else rest).extend(cases_of("convolution", gpu, *roles))
    return [each for at, each in enumerate(first) if at % 3 != 2], first[2::3] + rest


def trials(case, runs, budgets):
    """Plans each of `budgets` in turn. Returns figures of the last beside a uniform sample's."""
    # A small budget may give no interval in any run.
    warnings.simplefilter("ignore", RuntimeWarning)
    _, actual, estimated, other, maximize = case
    points = np.column_stack([actual] if other is None else [actual, other])
    whole = fidcore.score(actual, estimated, other, maximize=maximize)
    turned = points * np.where(maximize, -1, 1)
    front = np.unique(turned[fidcore.pareto_front(turned)], axis=0)[:, None]

    def adrs(rows):
        with np.errstate(divide="ignore", invalid="ignore"):
            shortfall = np.where(turned[rows] > front, (turned[rows] - front) / abs(front), 0)
        return shortfall.max(axis=2).min(axis=1).mean()

    found, rng = [], np.random.default_rng(1)
    for seed in range(1000, 1000 + runs):
        plan = fidcore.plan(estimated, other, budget=budgets[0], maximize=maximize, seed=seed)
        forecast = np.nan
        for budget in budgets[1:]:
            results = np.where(plan.selected, actual, np.nan)
            plan, earlier = plan.extend(results, budget=budget), plan.score(results)
        result = plan.score(np.where(plan.selected, actual, np.nan))
        if len(budgets) > 1 and not result.why_no_interval():
            forecast = earlier.budget_for(float(np.ptp(result.interval()))) or np.nan
        rows = rng.choice(len(actual), budgets[-1], replace=False)
        beside = None if other is None else other[rows]
        uniform = fidcore.score(actual[rows], estimated[rows], beside, maximize=maximize)
        errors = (each.wfm_tau - whole.wfm_tau for each in (result, uniform))
        bounds = [(result.interval(each), getattr(whole, each)) for each in METRICS]
        holds = (np.nan if np.isnan(low) else low <= true <= high for (low, high), true in bounds)
        width = np.ptp(result.interval())
        found.append([*holds, *errors, adrs(plan.selected), adrs(rows), width, forecast])
    holds, errors, adrs_values, (width, forecast) = np.split(np.array(found, float).T, [4, 6, 8])
    error, uniform_error = np.sqrt(np.nanmean(errors**2, axis=1))
    return {
        "name": case.name,
        "objectives": len(maximize),
        "is_good": whole.fm_tau >= 0.5,
        **dict(zip(METRICS, np.nanmean(holds, axis=1), strict=True)),
        "given": np.mean(~np.isnan(holds[:2]), axis=1).min(),
        "error": error / uniform_error,
        "adrs": adrs_values[0].mean() / max(adrs_values[1].mean(), 1e-300),
        "width": np.nanmean(width),
        "forecast": np.median(forecast) / budgets[-1],
    }


def report(title, cases, runs, budgets, *, in_parts=False):
    with ProcessPoolExecutor() as pool:
        table = pl.DataFrame(pool.map(partial(trials, runs=runs, budgets=budgets), cases))
    table = table.fill_nan(None)
    parts = {"all": table}
    for (objectives, is_good), part in table.group_by("objectives", "is_good") if in_parts else ():
        parts[f"{objectives} objectives, {'good' if is_good else 'poor'} models"] = part
    print(f"{title}, budgets {budgets}, {runs} runs each")
    for name, part in sorted(parts.items()):
        coverage = (f"{each} {part[each].mean():.1%} ({part[each].min():.1%})" for each in METRICS)
        print(
            f"  {name}: {len(part)} cases | coverage, mean (least): {', '.join(coverage)}"
            f" | given at least {part['given'].min():.0%} | width {part['width'].median():.2f}"
            f" | error {np.exp(part['error'].log().mean()):.2f} and ADRS"
            f" {part['adrs'].median():.3f} of uniform"
        )
    print("  least covered:", table.bottom_k(3, by="wfm_tau").select("name", "wfm_tau").rows())
    if len(budgets) > 1:
        low, high = table["forecast"].min(), table["forecast"].max()
        print(f"  forecast budget over the true one: {low:.2f} to {high:.2f}")


if __name__ == "__main__":
    os.environ["FIDCORE_NUM_THREADS"] = "1"
    count, *wanted = sys.argv[1:] or ["200"]
    tuned, unseen = all_cases()
    if "all" in wanted:
        report("cases that the constants were chosen on", tuned, int(count), [200])
    if "budgets" in wanted:
        for each in (50, 100, 600):
            report("other cases", unseen, int(count), [each])
    if "rounds" in wanted:
        report("other cases", unseen, int(count), [100, 200])
    if not wanted or "all" in wanted:
        report("other cases", unseen, int(count), [200], in_parts=True)
