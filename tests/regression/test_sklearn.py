"""The scikit-learn regressors behave as scikit-learn's own do."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

import fidcore
from fidcore.sklearn import AODMRegressor, ODMRegressor, RobustRegressor


@pytest.fixture
def problem(rng):
    X = pd.DataFrame(rng.normal(size=(200, 3)), columns=["a", "b", "c"])
    y = 2 * X["a"] - X["b"] + rng.normal(0, 0.1, 200) + 30 * (np.arange(200) % 20 == 0)
    return X, y.rename("watts")


@pytest.mark.filterwarnings("ignore:keeping all rows")
@parametrize_with_checks(
    [RobustRegressor(), ODMRegressor(), AODMRegressor(), ODMRegressor(Ridge())]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("regressor", "fit", "options"),
    [
        (RobustRegressor, fidcore.fit_robust, {"subsets": 64, "seed": 3}),
        (ODMRegressor, fidcore.fit_odm, {"alpha": 0.3}),
        (AODMRegressor, fidcore.fit_aodm, {"alpha": 0.3, "subsets": 64, "seed": 3}),
    ],
)
def test_each_regressor_matches_its_fit_function(problem, regressor, fit, options):
    fitted, model = regressor(**options).fit(*problem), fit(*problem, **options)
    assert fitted.model_ == model
    assert (fitted.coef_.tolist(), fitted.intercept_) == (model.coef.tolist(), model.intercept)
    assert fitted.predict(problem[0]).tolist() == model.predict(problem[0]).tolist()


def test_groups_reach_the_fit_from_a_pipeline(problem):
    groups = np.arange(200) // 25
    pipeline = make_pipeline(RobustRegressor()).fit(*problem, robustregressor__groups=groups)
    model = fidcore.fit_robust(*problem, groups=groups)
    assert pipeline[-1].model_ == model != fidcore.fit_robust(*problem)


def test_a_grid_search_over_a_pipeline(problem):
    pipeline = make_pipeline(StandardScaler(), AODMRegressor())
    grid = {"aodmregressor__alpha": [0.6, 100]}
    search = GridSearchCV(pipeline, grid, scoring="neg_median_absolute_error").fit(*problem)
    assert search.best_params_ == {"aodmregressor__alpha": 0.6}


def test_wrapping_linear_regression_matches_fit_odm(problem):
    regressor, model = (
        ODMRegressor(LinearRegression(), alpha=0.2),
        fidcore.fit_odm(*problem, alpha=0.2),
    )
    assert regressor.fit(*problem).inliers_.tolist() == model.inliers.tolist()
    np.testing.assert_allclose(regressor.predict(problem[0]), model.predict(problem[0]))
    assert not hasattr(regressor.estimator, "coef_")
    assert not hasattr(regressor.set_params(estimator=None).fit(*problem), "estimator_")


def test_a_wrapped_regressor_may_take_text_or_fit_exactly(problem):
    X, y = problem
    table = X.assign(kind=np.where(X["c"] > 0, "big", "little"))
    encoder = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    regressor = ODMRegressor(make_pipeline(encoder, Ridge())).fit(table, y)
    assert np.flatnonzero(~regressor.inliers_).tolist() == list(range(0, 200, 20))
    assert ODMRegressor(DecisionTreeRegressor()).fit(X, y).inliers_.all()


@pytest.mark.parametrize("rows", [3, 200])
@pytest.mark.parametrize("regressor", [ODMRegressor(), AODMRegressor(), ODMRegressor(Ridge())])
def test_with_too_few_rows_all_are_kept(problem, regressor, rows):
    X, y = (each[:rows] for each in problem)
    with pytest.warns(UserWarning, match=r"keeping all rows.*too few rows"):
        assert regressor.set_params(alpha=1e-9).fit(X, y).inliers_.all()


@pytest.mark.parametrize("regressor", [ODMRegressor(), ODMRegressor(Ridge())])
def test_sample_weight_is_a_scalar_or_a_number_for_each_row(problem, regressor):
    expected = regressor.fit(*problem, sample_weight=[2] * 200).predict(problem[0]).tolist()
    assert regressor.fit(*problem, sample_weight=2).predict(problem[0]).tolist() == expected
    for weights in ([1, 2], np.ones((200, 1)), np.zeros(200), np.full(200, np.nan)):
        with pytest.raises(ValueError, match="sample_weight"):
            regressor.fit(*problem, sample_weight=weights)
