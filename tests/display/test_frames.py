"""Results that are tables convert to data frames."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from calls import CALLS, arguments

import fidcore

TABLES = {
    "score_table": "wfm_tau",
    "compare_table": "adrs",
    "compare": "fm_tau_low",
    "profile": "distance",
    "sweep": "effective_n",
    "fit_robust": "inclusion",
    "alpha_sweep": "kept",
    "select_features": "coef",
    "selection_curve": "agreement",
    "coefficient_intervals": "high",
    "group_summary": "set_aside",
    "evaluate_fit": "coef",
}


@pytest.mark.parametrize(("name", "column"), TABLES.items())
def test_every_form_holds_the_same_rows(name, column, rng):
    result = CALLS[name](arguments(rng, 200))
    rows, in_pandas, in_polars = result.to_dicts(), result.to_pandas(), result.to_polars()
    assert list(rows[0]) == list(in_pandas) == in_polars.columns
    assert [row[column] for row in rows] == in_pandas[column].tolist() == [*in_polars[column]]
    assert pl.Object not in in_polars.dtypes
    if isinstance(result, fidcore.FidelityTable):
        with pytest.raises(TypeError, match="to_pandas"):
            pd.DataFrame(result)
    elif name != "select_features":
        pd.testing.assert_frame_equal(pd.DataFrame(result), in_pandas)


def test_a_sweep_has_a_row_for_each_setting(rng):
    space = fidcore.DesignSpace(points := rng.random((50, 2)))
    for row in space.sweep(estimated := rng.random(50), 0, s=[1, 100], k=[1, 2, 3]):
        alone = fidcore.score(points[:, 0], estimated, points[:, 1], s=row["s"], k=row["k"])
        assert row["wfm_tau"] == pytest.approx(alone.wfm_tau)


def test_labels_of_mixed_kinds_and_missing_ranks_convert():
    table = {"app": [1, 1, "b", "b"], "time": [1, 2, 1, 2], "model": [1, 2, 3, 3]}
    with pytest.warns(fidcore.UndefinedMetricWarning):
        result = fidcore.compare_table(table, actual="time", estimated="model", by="app")
    assert result.to_polars().select("app", "rank").rows() == [("1", 1), ("b", None)]
    assert np.isnan(result.to_pandas()["wfm_tau"][1])
