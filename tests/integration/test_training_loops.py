"""Scorers for scikit-learn, and evaluation metrics for LightGBM and XGBoost."""

import pickle

import lightgbm
import numpy as np
import pytest
import sklearn
import xgboost
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score

import fidcore
from fidcore import _core
from fidcore.boosting import lightgbm_metric, xgboost_metric
from fidcore.sklearn import scorer

ROUNDS, PATIENCE = 200, 5
LIGHTGBM = {"metric": "None", "verbose": -1, "num_threads": 1, "min_data_in_leaf": 3}


def programs(rng, count=12):
    """Each program has 20 schedules. The labels are float32, as both libraries store them."""
    groups, X = np.arange(count).repeat(20), rng.random((20 * count, 3))
    return X, (5 + groups % 3 + X[:, 0] + rng.random(len(X))).astype(np.float32), groups


def value_of(name, y, predicted, groups, weights=None):
    if name == "regret":
        each = (groups == at for at in np.unique(groups))
        return np.mean([fidcore.top_k(y[rows], predicted[rows], 2).regret for rows in each])
    return getattr(fidcore, name)(y, predicted, *[weights] * (name[0] == "w"), by=groups)


def options_of(name):
    return {"count": 2} if name == "regret" else {}


@pytest.mark.parametrize("name", ["fm_tau", "wfm_rho", "regret"])
def test_a_scorer_gets_groups_and_weights_by_routing(rng, name):
    (X, y, groups), weights = programs(rng), rng.random(240)
    scoring, folds = pickle.loads(pickle.dumps(scorer(name, **options_of(name)))), GroupKFold(3)
    params = {"groups": groups} | ({"sample_weight": weights} if name[0] == "w" else {})
    with sklearn.config_context(enable_metadata_routing=True):
        model = Ridge().set_fit_request(sample_weight=False).set_score_request(sample_weight=False)
        found = cross_val_score(model, X, y, cv=folds, scoring=scoring, params=params)
        search = GridSearchCV(model, {"alpha": [1]}, cv=folds, scoring=scoring).fit(X, y, **params)
    for score, (train, test) in zip(found, folds.split(X, y, groups), strict=True):
        predicted = Ridge().fit(X[train], y[train]).predict(X[test])
        expected = value_of(name, y[test], predicted, groups[test], weights[test])
        assert score == pytest.approx(-expected if name == "regret" else expected)
    assert search.best_score_ == pytest.approx(found.mean())


def test_a_scorer_without_routing(rng):
    X, y, _ = programs(rng)
    assert cross_val_score(DummyRegressor(), X, y, scoring=scorer()).tolist() == [0] * 5
    model = Ridge().fit(X, y)
    assert scorer("fm_rho")(model, X, y) == fidcore.fm_rho(y, model.predict(X))
    for made, message in (
        (scorer(by_group=True), "got no groups"),
        (scorer("wfm_tau"), "needs a weight"),
    ):
        with pytest.raises(ValueError, match=message):
            made(model, X, y)


@pytest.fixture
def rankings(monkeypatch):
    """Gets an entry each time that labels are ranked."""
    calls, prepare = [], _core.PreparedGroups
    monkeypatch.setattr(_core, "PreparedGroups", lambda *given: calls.append(1) or prepare(*given))
    return calls


@pytest.mark.parametrize("name", ["fm_tau", "wfm_tau", "regret"])
def test_lightgbm_stops_at_the_best_round(rng, name, rankings):
    (X, y, _), (X_new, y_new, groups), weights = programs(rng), programs(rng), np.tile([1, 2], 120)
    train = lightgbm.Dataset(X, y, group=[20] * 12, weight=weights)
    valid = train.create_valid(X_new, y_new, group=[20] * 12, weight=weights)
    history, metric = {}, lightgbm_metric(name, **options_of(name))
    callbacks = [lightgbm.early_stopping(PATIENCE), lightgbm.record_evaluation(history)]
    model = lightgbm.train(
        LIGHTGBM, train, ROUNDS, [train, valid], feval=metric, callbacks=callbacks
    )
    (values,), best = history["valid_1"].values(), min if name == "regret" else max
    assert len(rankings) == 2 * (name != "regret")
    assert len(values) == model.best_iteration + PATIENCE < ROUNDS
    assert best(values) == pytest.approx(
        value_of(name, y_new, model.predict(X_new), groups, weights)
    )


@pytest.mark.parametrize("name", ["fm_rho", "regret"])
def test_xgboost_stops_at_the_best_round(rng, name, rankings):
    (X, y, _), (X_new, y_new, groups), history = programs(rng), programs(rng), {}
    valid, metric = (
        xgboost.DMatrix(X_new, y_new, qid=groups),
        xgboost_metric(name, **options_of(name)),
    )
    options = {"custom_metric": metric, "early_stopping_rounds": PATIENCE, "evals_result": history}
    model = xgboost.train(
        {"nthread": 1}, xgboost.DMatrix(X, y), ROUNDS, evals=[(valid, "v")], **options
    )
    assert len(rankings) == (name != "regret")
    value = value_of(name, y_new, model[: model.best_iteration + 1].predict(valid), groups)
    losses = history["v"][metric.__name__]
    assert len(losses) == model.best_iteration + 1 + PATIENCE < ROUNDS
    assert min(losses) == pytest.approx(value if name == "regret" else 1 - value, abs=1e-6)


def test_the_scikit_learn_classes_of_both(rng, rankings):
    (X, y, groups), (X_new, y_new, _) = programs(rng), programs(rng)
    light = lightgbm.LGBMRegressor(**LIGHTGBM)
    stop, metric = lightgbm.early_stopping(PATIENCE), lightgbm_metric(by=groups)
    light.fit(X, y, eval_X=X_new, eval_y=y_new, eval_metric=metric, callbacks=[stop])
    options = {"early_stopping_rounds": PATIENCE, "n_jobs": 1}
    boosted = sklearn.clone(xgboost.XGBRegressor(eval_metric=xgboost_metric(by=groups), **options))
    pickle.dumps(boosted.fit(X, y, eval_set=[(X_new, y_new)]))
    assert len(rankings) == 2
    options |= {"disable_default_eval_metric": True}
    ranker = xgboost.XGBRanker(eval_metric=xgboost_metric(), objective="rank:pairwise", **options)
    ranker.fit(X, y, qid=groups, eval_set=[(X_new, y_new)], eval_qid=[groups])
    scores = light.best_score_["valid_0"]["fm_tau"], 1 - boosted.best_score, 1 - ranker.best_score
    for model, score in zip((light, boosted, ranker), scores, strict=True):
        assert score == pytest.approx(
            fidcore.fm_tau(y_new, model.predict(X_new), by=groups), abs=1e-6
        )


def test_changed_labels_are_ranked_again():
    metric, labels = lightgbm_metric(), np.array([1.0, 2.0, 3.0])
    assert metric(labels, [1, 2, 3])[1] == 1
    labels *= -1
    assert metric(labels, [1, 2, 3])[1] == -1


def test_regret_warns_where_it_can_tell_no_models_apart():
    assert lightgbm_metric("regret", maximize=True)([1, 4], [0, 0]) == ("regret@1", 0.75, False)
    for count, labels, message in ((9, [1, 4], "picks every row"), (1, [0, 4], "is infinite")):
        with pytest.warns(fidcore.UndefinedMetricWarning, match=message):
            lightgbm_metric("regret", count=count)(labels, [0, 0])


def test_weights_within_query_groups_and_the_wrong_library():
    data = xgboost.DMatrix(np.zeros((3, 1)), [1, 2, 3], qid=[0, 0, 0])
    assert xgboost_metric("wfm_tau", weights=[4, 2, 1])([1, 3, 2], data) == ("wfm_tau_loss", 0.5)
    with pytest.raises(ValueError, match="not for xgboost; use xgboost_metric"):
        lightgbm_metric()([1, 3, 2], data)


@pytest.mark.parametrize("make", [scorer, lightgbm_metric, xgboost_metric])
def test_bad_options_are_named(make):
    for metric, options, message in (
        ("tau", {}, "metric must be"),
        ("fm_tau", {"count": 3}, "count and maximize are for metric 'regret'"),
        ("regret", {"count": 0}, "count must be"),
        ("regret", {"maximize": "yes"}, "maximize must be"),
    ):
        with pytest.raises(ValueError, match=message):
            make(metric, **options)


@pytest.mark.parametrize("name", ["fm_tau", "regret"])
def test_bad_data_is_named(name):
    for by, given, message in (
        (None, ([1, 2], np.ones((2, 3))), "the predictions must be one column"),
        (None, ([1, 2], [1, np.nan]), "the predictions has a missing value at row 1$"),
        (None, ([1, 2], [1, 2, 3]), "the predictions has 3 rows"),
        (None, ([1, 2], [1, 2], None, [1, 2]), "must add up to the 2 rows"),
        (None, ([], []), "the labels has no rows"),
        ([0, None], ([1, 2], [1, 2]), "the groups have no label at row 1"),
        ([0, 0, 1], ([1, 2], [1, 2]), "by has 3 rows, but the labels has 2"),
    ):
        with pytest.raises(ValueError, match=message):
            lightgbm_metric(name, by=by)(*given)
