"""Scores the surrogate model that guides an Optuna search, on a random sample of designs.

The best designs of the search are a biased sample: they span a narrow range, and include those for
which the surrogate is most optimistic. Designs drawn at random from the space have no such bias.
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


def search(sampler, trials):
    study = optuna.create_study(directions=["minimize", "minimize"], sampler=sampler)
    study.optimize(objective, n_trials=trials)
    return study


def audit(trials):
    """Simulates these designs, and returns the surrogate's WFM_τ and its 95% interval."""
    estimates, areas = np.transpose([trial.values for trial in trials])
    cycles = [simulate(**trial.params) for trial in trials]
    space = fidcore.DesignSpace({"cycles": cycles, "area": areas})
    result = space.compare({"surrogate": estimates}, "cycles")
    return result.scores["surrogate"].wfm_tau, *result.interval("surrogate")


optuna.logging.set_verbosity(optuna.logging.WARNING)
favourites = search(optuna.samplers.NSGAIISampler(seed=0), 500).best_trials
at_random = search(optuna.samplers.RandomSampler(seed=0), 200).trials
for name, trials in (("its favourites", favourites), ("a random sample", at_random)):
    print("WFM_τ on {}: {:.2f} ({:.2f} to {:.2f})".format(name, *audit(trials)))
