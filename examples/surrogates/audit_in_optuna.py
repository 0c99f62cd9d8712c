"""Scores the surrogate model that guides an Optuna search, on a planned sample of designs.

The best designs of the search are a biased sample: they span a narrow range, and include those for
which the surrogate is most optimistic. A plan over random candidates has no such bias.
"""

import numpy as np
import optuna

import fidcore

RANGES = {"cache_kib": (4, 1024), "ways": (1, 16), "width": (1, 8)}


def area(cache_kib, ways, width):
    return cache_kib * (1 + ways / 20) + 40 * width**1.5


def surrogate(cache_kib, ways, width):
    """Estimates cycles cheaply, but ignores the cost of high associativity."""
    return 1e6 / width**0.6 + 4e6 / (cache_kib * ways) ** 0.4


def simulate(cache_kib, ways, width):
    """Stands in for a simulator that takes an hour."""
    return surrogate(cache_kib, ways, width) + 2e4 * ways


def objective(trial):
    design = {name: trial.suggest_int(name, *ends, log=True) for name, ends in RANGES.items()}
    return surrogate(**design), area(**design)


def on_favourites():
    sampler = optuna.samplers.NSGAIISampler(seed=0)
    study = optuna.create_study(directions=["minimize", "minimize"], sampler=sampler)
    study.optimize(objective, n_trials=500)
    estimates, areas = np.transpose([trial.values for trial in study.best_trials])
    cycles = [simulate(**trial.params) for trial in study.best_trials]
    return fidcore.score(cycles, estimates, areas)


optuna.logging.set_verbosity(optuna.logging.WARNING)
print(f"WFM_τ on the search's favourites: {on_favourites().wfm_tau:.2f}")

rng = np.random.default_rng(0)
candidates = np.exp([rng.uniform(*np.log(ends), 5000) for ends in RANGES.values()]).round()
estimates, areas = surrogate(*candidates), area(*candidates)
plan = fidcore.plan(estimates, areas, budget=200)
cycles = np.full(len(estimates), np.nan)
cycles[plan.selected] = simulate(*candidates[:, plan.selected])
result = plan.score(cycles)
print(
    "WFM_τ by a plan of 200: {:.2f} ({:.2f} to {:.2f})".format(result.wfm_tau, *result.interval())
)
print(f"WFM_τ on all 5,000: {fidcore.score(simulate(*candidates), estimates, areas).wfm_tau:.2f}")
