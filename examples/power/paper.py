"""Repeats Li and Zhou's three experiments on synthetic data, since the paper gives no data."""

import numpy as np

import fidcore

FITS = {
    "OLS": fidcore.fit_ols,
    "ODM": fidcore.fit_odm,
    "AODM": fidcore.fit_aodm,
    "robust": fidcore.fit_robust,
}
TRIALS = 200


def noisy_line(rng, rows, irrelevant):
    """Returns features, true values and readings. About one reading in ten is far too high."""
    X = rng.uniform(0, 10, (rows, 1 + irrelevant))
    true = 1 + 2 * X[:, 0]
    spikes = rng.uniform(5, 15, rows) * (rng.random(rows) < 0.1)
    return X, true, true + rng.normal(0, 0.5, rows) + spikes


def distances_from_the_truth(rng, irrelevant):
    """Reports each method's mean norm of fitted minus true values, as in tables 1 and 2."""
    totals = dict.fromkeys(FITS, 0)
    for _ in range(TRIALS):
        X, true, y = noisy_line(rng, 50, irrelevant)
        for name, fit in FITS.items():
            totals[name] += np.linalg.norm(fit(X, y).predict(X) - true) / TRIALS
    return "  ".join(f"{name} {total:.2f}" for name, total in totals.items())


rng = np.random.default_rng(0)
print("A noisy line:              ", distances_from_the_truth(rng, irrelevant=0))
print("With an irrelevant feature:", distances_from_the_truth(rng, irrelevant=1))

(X, _, y), (X_test, _, y_test) = noisy_line(rng, 200, 1), noisy_line(rng, 200, 1)
print("\nError against alpha on fresh rows, as in figure 4:")
print(fidcore.alpha_sweep(X, y, [0.2, 0.4, 0.6, 1, 2, 4], test=(X_test, y_test)))
