"""Tunes a scikit-learn model for how well it orders designs, rather than for squared error."""

from pathlib import Path

import numpy as np
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsRegressor

import fidcore
from fidcore.sklearn import scorer

caches = np.genfromtxt(Path(__file__).parents[1] / "caches/caches.csv", delimiter=",", names=True)
X = np.log(
    np.column_stack([caches[name] for name in caches.dtype.names[:4]] + [caches["area_kbit"]])
)


def near_the_front(model, X, y):
    """Returns WFM_τ for the front of the held-out designs. The last feature is log(area)."""
    return fidcore.score(y, model.predict(X), others=np.exp(X[:, -1])).wfm_tau


search = GridSearchCV(
    KNeighborsRegressor(),
    {"n_neighbors": [1, 3, 10, 30]},
    scoring={"fm_tau": scorer("fm_tau"), "wfm_tau": near_the_front},
    refit="wfm_tau",
    cv=KFold(4, shuffle=True, random_state=0),
).fit(X, caches["cycles"])
print(f"{search.best_params_} has WFM_τ {search.best_score_:.2f}")
