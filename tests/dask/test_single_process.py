"""Compares `fidcore.dask` with the functions in memory, on Dask's single-threaded scheduler."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from partitioned import assert_same_model, assert_same_scores, counters, partitioned_at, sweep
from support import TIES, allow_undefined

import fidcore
import fidcore.dask as on_dask
from fidcore.testing.strategies import columns

NAMES = {"actual": "time", "estimated": "model", "others": "area"}
FIT = {"target": "watts", "features": ["a", "b", "c"]}
# Each example builds several graphs, so shrinking one would take minutes.
brief = settings(max_examples=settings().max_examples // 10, phases=[Phase.generate])


@pytest.fixture(autouse=True)
def _in_this_thread():
    with dask.config.set({"scheduler": "sync", "dataframe.shuffle.method": "tasks"}):
        yield


@st.composite
def tables(draw, kinds):
    """Draws a frame with missing values and groups, and the boundaries of its partitions."""
    n = draw(st.integers(1, 40))
    frame = pd.DataFrame({name: draw(columns(n, values=each)) for name, each in kinds.items()})
    for name in draw(st.sets(st.sampled_from(list(kinds)))):
        gaps = draw(st.lists(st.booleans(), min_size=n, max_size=n))
        frame[name] = frame[name].astype("Int64" if frame[name].dtype == int else float).mask(gaps)
    frame["app"] = draw(st.lists(st.sampled_from([*"aaaaab", None]), min_size=n, max_size=n))
    frame.index = [0] * n
    return frame, sorted(draw(st.lists(st.integers(0, n), max_size=4)))


@allow_undefined
@brief
@given(
    tables({"time": "finite", "area": "finite", "model": "any"}),
    st.fixed_dictionaries(
        {
            "others": st.sampled_from([(), "area"]),
            "by": st.sampled_from([None, "app"]),
            "maximize": st.sampled_from([(), "time"]),
            "reverse": st.sampled_from([(), "model"]),
            "s": st.sampled_from([0, 3, 1000]),
            "ties": TIES,
        }
    ),
    st.integers(2, 12),
)
def test_any_partitioning_gives_the_same_scores(table, options, task_rows):
    options = NAMES | options | {"nan_policy": "omit"}
    found = on_dask.score_table(partitioned_at(*table), **options, task_rows=task_rows)
    assert_same_scores(found, fidcore.score_table(table[0], **options))


@brief
@given(
    tables({"time": "any", "area": "any"}),
    st.sampled_from([None, "app"]),
    st.sampled_from([(), "time"]),
)
def test_any_partitioning_gives_the_same_front(table, by, maximize):
    options = {"objectives": ["time", "area"], "by": by, "maximize": maximize, "nan_policy": "omit"}
    found = on_dask.front_table(partitioned_at(*table), **options).compute()
    assert found.tolist() == fidcore.front_table(table[0], **options).tolist()


@pytest.mark.parametrize("by", [None, "app"])
def test_failed_designs_are_as_in_memory(rng, by):
    frame = sweep(rng, 300).assign(
        area=lambda each: (100 * each["area"]).astype(int), lut=rng.random(300)
    )
    frame = frame.astype({"time": str})
    frame.loc[[5, 250], "time"], frame.loc[[7, 8], "area"], frame.loc[9, "model"] = "crash", -1, -1
    table = partitioned_at(frame, [100, 100, 200])
    options = {"failed": [-1, "crash"], "constraints": "lut < 0.8", "by": by}
    found = on_dask.score_table(table, **NAMES, **options, task_rows=100)
    assert_same_scores(found, fidcore.score_table(frame, **NAMES, **options))
    options |= {"objectives": ["time", "area"]}
    on_front = on_dask.front_table(table, **options)
    assert [*table[on_front].compute().index] == [
        *frame.index[fidcore.front_table(frame, **options)]
    ]
    frame.loc[150, ["area", "lut"]] = 5, np.nan
    with pytest.raises(ValueError, match="in partition 1, column 'lut' has 1 missing"):
        on_dask.front_table(partitioned_at(frame, [100]), **options).compute()
    with pytest.raises(ValueError, match="put a mask in a column"):
        on_dask.score_table(table, **NAMES, failed=table["lut"] > 0.8)


@pytest.mark.parametrize("by", [None, "app"])
def test_the_front_is_lazy_and_picks_rows(rng, by):
    frame, reads = sweep(rng, 300).set_axis([0, 1, 2] * 100), []
    table = partitioned_at(frame, [100, 200]).map_partitions(
        lambda part: reads.append(1) or part, meta=frame
    )
    on_front = on_dask.front_table(table, objectives=["time", "area"], by=by)
    assert (isinstance(on_front, dd.Series), on_front.dtype, reads) == (True, bool, [])
    expected = frame[fidcore.front_table(frame, objectives=["time", "area"], by=by)]
    assert table[on_front].compute()["time"].tolist() == expected["time"].tolist()


@pytest.mark.parametrize("by", [None, "app"])
@pytest.mark.parametrize(
    "derive",
    [
        lambda table: table,
        lambda table: table[table["time"] > 1],
        lambda table: table[table["time"] < 0],
        lambda table: table.shuffle("model"),
        lambda table: table.set_index("model", drop=False),
        lambda table: table.repartition(npartitions=2),
    ],
    ids=["as read", "filtered", "emptied", "shuffled", "indexed", "joined"],
)
def test_the_front_holds_however_dask_rearranges_the_work(rng, tmp_path, derive, by):
    frame = sweep(rng, 400).assign(**{f"more{at}": 0.5 for at in range(9)})
    partitioned_at(frame, [100, 200, 300]).to_parquet(tmp_path)
    table, options = derive(dd.read_parquet(tmp_path)), {"objectives": ["time", "area"], "by": by}
    rows, on_front = table.compute(), on_dask.front_table(table, **options)
    expected = sorted(rows["model"][fidcore.front_table(rows, **options)])
    assert sorted(table[on_front]["model"].compute()) == expected
    assert sorted(table.assign(best=on_front).compute().query("best")["model"]) == expected


@pytest.mark.parametrize(
    "labels",
    [
        [pd.Series([1, 2]), pd.Series([1.0, np.nan])],
        [pd.Series([2**60, 2**60 + 1])] * 2,
        [pd.Series(["a", "b"], dtype="category"), pd.Series(["b", "c"], dtype="category")],
        [pd.Series([1, "a"]), pd.Series([1.0, None], dtype=object)],
        [
            pd.to_datetime(pd.Series(["2020-01-01 00:00", last]))
            for last in ("2020-01-02 03:00", None)
        ],
    ],
    ids=["numbers", "close integers", "categories", "objects", "dates"],
)
@pytest.mark.parametrize("task_rows", [30, 400])
def test_groups_hold_together_whatever_the_partitions_types(rng, labels, task_rows):
    parts = [sweep(rng, 300).assign(app=each.repeat(150).array) for each in labels]
    with dask.config.set({"dataframe.convert-string": False}):
        table = dd.from_map(lambda at: parts[at], range(2), meta=parts[0], enforce_metadata=False)
    options = NAMES | {"by": "app", "nan_policy": "omit"}
    found = on_dask.score_table(table, **options, task_rows=task_rows)
    assert_same_scores(found, fidcore.score_table(pd.concat(parts), **options))


def test_a_column_may_be_integers_in_one_partition_and_floats_in_another(rng):
    floats = sweep(rng, 200)
    parts = [
        (10 * floats[["time", "area", "model"]]).round().astype(int),
        floats.drop(columns="app"),
    ]
    table = dd.from_map(lambda at: parts[at], range(2), meta=parts[0], enforce_metadata=False)
    found = on_dask.score_table(table, **NAMES, task_rows=50)
    assert_same_scores(found, fidcore.score_table(pd.concat(parts), **NAMES))


@allow_undefined
@pytest.mark.parametrize("by", [None, "app"])
def test_no_rows(rng, by):
    frame = sweep(rng, 9)[:0]
    found = on_dask.score_table(partitioned_at(frame, [0]), **NAMES, by=by)
    assert found == fidcore.score_table(frame, **NAMES, by=by)


def test_it_warns_and_reports_progress(rng):
    shares, table = [], partitioned_at(sweep(rng, 90).assign(model=1), [40])
    with pytest.warns(fidcore.UndefinedMetricWarning, match="'model' is constant") as caught:
        on_dask.score_table(table, **NAMES, task_rows=30, progress=shares.append)
    assert (caught[0].filename, shares[-1], shares) == (__file__, 1, sorted(shares))


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("model", np.nan, "column 'model' has 2 missing .* first at row 45"),
        ("app", None, "column 'app' has 2 missing .* first at row 45"),
        ("area", np.inf, "column 'area' is infinite at row 45"),
    ],
)
def test_faults_name_their_row_in_the_whole_table(rng, column, value, message):
    frame = sweep(rng, 90)
    frame.loc[[45, 80], column] = value
    table = partitioned_at(frame, [10, 10, 40, 70])
    with pytest.raises(ValueError, match=message):
        on_dask.score_table(table, **NAMES, by="app")
    for by in ["app", None][: 2 * (column == "model") + (column == "app")]:
        with pytest.raises(ValueError, match=message):
            on_dask.front_table(table, objectives="model", by=by).compute()
    if column != "app":
        with pytest.raises(ValueError, match=message):
            on_dask.fit_ols(table, target="time", features=["model", "area"])


@pytest.mark.parametrize(
    ("call", "options", "message"),
    [
        ("score_table", NAMES | {"actual": "Time"}, "actual: there is no column 'Time'. Did you"),
        ("score_table", NAMES | {"s": -1}, "s must be"),
        ("score_table", NAMES | {"ties": "b"}, "ties must be"),
        ("score_table", NAMES | {"task_rows": 0}, "task_rows must be"),
        (
            "score_table",
            NAMES | {"estimated": "app"},
            "in partition ., column 'app' must hold real",
        ),
        ("pareto_front", {"maximize": "speed"}, "maximize: there is no objective 'speed'"),
        ("fit_ols", {"target": "time"}, "with features or terms"),
        ("fit_ols", {"target": "time", "features": "size"}, "features: there is no column"),
        ("fit_ols", {"target": "time", "features": "time"}, "gives it away"),
        ("fit_ols", {"target": "time", "features": "area", "nan_policy": 1}, "nan_policy must"),
        ("fit_odm", {"target": "time", "features": "area", "alpha": 1e-9}, "alpha keeps 0"),
        ("fit_aodm", {"target": "time", "features": "area", "subsets": 0}, "subsets must be"),
    ],
)
def test_bad_arguments(rng, call, options, message):
    frame = sweep(rng, 20)
    with pytest.raises(ValueError, match=message):
        getattr(on_dask, call)(partitioned_at(frame, [9]), **options)
    with pytest.raises(ValueError, match="must be a Dask DataFrame, not DataFrame"):
        getattr(on_dask, call)(frame, **options)


def test_a_front_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("fidcore.dask._reference_points.MAX_FRONT", 5)
    points = partitioned_at(pd.DataFrame({"a": range(9), "b": range(9, 0, -1)}), [4])
    with pytest.raises(ValueError, match="front has over 5 distinct points"):
        on_dask.pareto_front(points).compute()


@pytest.mark.parametrize("method", ["fit_ols", "fit_odm", "fit_aodm"])
@pytest.mark.parametrize(
    "shape", ["plain", "weighted", "terms", "dependent", "exact", "scales", "gaps"]
)
def test_fits(rng, method, shape):
    frame, options, own = counters(rng, 400), {"nan_policy": "omit"}, {}
    match shape:
        case "weighted":
            frame["w"] = rng.random(400) * np.repeat([0, 1e-3, 1, 50], 100)
            options["sample_weight"], own["sample_weight"] = frame["w"], "w"
        case "terms":
            options["terms"], own["terms"] = ["a", "b", "c", "a * b^2"], "a * b^2"
        case "dependent":
            frame = frame.assign(b=2 * frame["a"], c=0.1)
        case "exact":
            frame["watts"] = 1 + frame["a"] - 3 * frame["c"]
        case "scales":
            frame["a"] *= np.repeat([0, 1e-200, 1e200, 1e199], 100)
        case "gaps":
            frame.loc[:99, "b"] = frame.loc[::7, "watts"] = np.nan
    table = partitioned_at(frame, [0, 100, 100, 101, 200, 300])
    found = getattr(on_dask, method)(table, **FIT, **options | own)
    expected = getattr(fidcore, method)(frame[FIT["features"]], frame["watts"], **options)
    assert_same_model(found, expected)


def test_least_squares_keeps_the_signs(rng):
    frame = counters(rng, 200).assign(watts=lambda table: table["watts"] - table["c"])
    found = on_dask.fit_ols(partitioned_at(frame, [0, 70]), **FIT, nonnegative="c")
    assert found.coef[2] == 0
    assert_same_model(found, fidcore.fit_ols(frame[[*"abc"]], frame["watts"], nonnegative="c"))


def test_a_fit_passes_on_an_error_that_its_own_checks_do_not_find(rng, monkeypatch):
    def fail(*_):
        raise ValueError("from the core")

    monkeypatch.setattr("fidcore._core.reduce_rows", fail)
    frame = counters(rng, 50)
    frame.loc[3, "a"] = np.nan
    with pytest.raises(ValueError, match="from the core"):
        on_dask.fit_ols(partitioned_at(frame, []), **FIT, nan_policy="omit")


@pytest.mark.parametrize("subsets", ["all", 500])
def test_ranges_of_subsets_add_up(rng, subsets):
    frame = pd.DataFrame(rng.normal(size=(300, 28))).assign(y=lambda X: X[3] + rng.normal(size=300))
    found = on_dask.fit_aodm(
        partitioned_at(frame, [99]), target="y", features=range(28), subsets=subsets
    )
    assert_same_model(found, fidcore.fit_aodm(frame.drop(columns="y"), frame["y"], subsets=subsets))


def test_a_model_without_a_mask_is_saved_and_shown(rng, tmp_path):
    frame = counters(rng, 50)
    model = on_dask.fit_odm(partitioned_at(frame, [20]), **FIT)
    model.save(tmp_path / "model.json")
    assert fidcore.LinearModel.load(tmp_path / "model.json") == model
    assert f"on {model.n_inliers} of 50 rows" in repr(model)
    assert model.predict(frame).shape == (50,)


def test_large_integers_stay_exact_beside_a_partition_of_small_ones():
    time, rising = np.r_[np.arange(20), 2**60 + np.arange(40)], np.arange(60.0)
    frame = pd.DataFrame({"time": time, "area": -rising, "model": rising})
    found = on_dask.score_table(partitioned_at(frame, [20]), **NAMES, task_rows=20)
    assert_same_scores(found, fidcore.score_table(frame, **NAMES))
