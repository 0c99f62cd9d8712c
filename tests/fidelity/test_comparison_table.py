"""`compare_table` against the single calls."""

import pickle

import numpy as np
import polars as pl
import pytest
from support import assert_close

from fidcore import DesignSpace, compare_table, score_table, top_k

NAMES = {"actual": "time", "others": "area"}


@pytest.fixture
def runs(rng):
    time = rng.lognormal(size=900)
    noises = {"fine": 0.1, "twin": 0.1, "coarse": 0.9}
    columns = {name: time * rng.lognormal(0, noise, 900) for name, noise in noises.items()}
    area = rng.lognormal(0, 0.2, 900) / time
    return pl.DataFrame({"app": np.arange(900) % 3, "time": time, "area": area, **columns})


def verdict(runs, *estimated, **options):
    return compare_table(runs, estimated=estimated, **NAMES, nan_policy="omit", **options).verdict()


@pytest.mark.parametrize("metric", ["fm_rho", "wfm_rho", "fm_tau", "wfm_tau"])
@pytest.mark.parametrize("maximize", [[], ["time"]])
def test_each_row_is_what_the_single_calls_give(runs, metric, maximize):
    row = pl.int_range(pl.len())
    runs = runs.with_columns(
        pl.when(row % 7 > 0).then("twin"),
        pl.when(row % 50 > 0).then("area"),
        speed=-pl.col("coarse"),
    )
    options = {"by": "app", "maximize": maximize, "s": 10, "nan_policy": "omit", **NAMES}
    options |= {"estimated": ["twin", "fine", "speed"], "reverse": "speed"}
    result = compare_table(runs, metric=metric, confidence=0.9, **options)
    assert_close(
        [score.fm_tau for score in result.scores],
        [score.fm_tau for score in score_table(runs, **options).scores],
    )
    for at, (app,) in enumerate(result.groups):
        rows = runs.filter(app=app).drop_nulls("area").with_columns(speed="coarse")
        space = DesignSpace(rows["time", "area"], maximize=maximize, s=10, nan_policy="omit")
        ranking = result.ranking(at)
        assert [entry.standing.rank for entry in ranking] == [1, 2, 3]
        for name, _, standing in ranking:
            alone = space.compare(rows[:, [name]], "time", confidence=0.9)
            assert_close([standing.low, standing.high], alone.interval(name, metric))
            if name != (leader := ranking[0].estimate):
                pair = space.compare(rows[leader, name], "time", confidence=0.9)
                found = standing.behind, standing.behind_low, standing.behind_high, standing.p_value
                assert_close(found, list(pair.difference(leader, name, metric).to_dict().values()))
                assert standing.n_shared == pair.scores[name].n
            picks = space.selection({"time": rows[name]})
            top = top_k(rows["time"], rows[name], 10, maximize=bool(maximize), nan_policy="omit")
            assert (standing.adrs, standing.random_adrs) == (picks.adrs, picks.random_adrs)
            assert (standing.front_recall, standing.top10_regret) == (picks.recall, top.regret)
    assert pickle.loads(pickle.dumps(result)) == result


@pytest.mark.parametrize(
    ("options", "message"),
    [({"metric": "tau"}, "metric must be"), ({"confidence": 1}, "confidence must be between")],
)
def test_bad_arguments_are_named(runs, options, message):
    with pytest.raises(ValueError, match=message):
        verdict(runs, "fine", **options)
