"""Failed designs, constraints, and values that look like the mark of a failure."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import allow_undefined, assert_close

import fidcore
from fidcore import DesignSpace, compare_table, front_table, rank_table, score, score_table, top_k
from fidcore.testing.strategies import columns, design_spaces

NAMES = {"actual": "time", "estimated": "model", "others": "area"}


@pytest.fixture
def runs(rng):
    time = rng.lognormal(5, 0.5, 200).round(1)
    area, model = rng.lognormal(0, 0.2, 200) * 1000 / time, time * rng.lognormal(0, 0.2, 200)
    return {"time": time, "area": area, "model": model, "lut": rng.integers(0, 100, 200)}


def marked(runs, value, column="time", rows=(3, 70)):
    values = runs[column].tolist()
    return runs | {column: [value if row in rows else each for row, each in enumerate(values)]}


@allow_undefined
@given(design_spaces(st.integers(3, 20), values="moderate"), st.data())
def test_failed_designs_are_out_of_the_front_the_ranges_and_the_metrics(drawn, data):
    (points, maximize), junk = drawn, st.sampled_from([np.nan, np.inf, -1e300, 0])
    rows = data.draw(st.sets(st.integers(0, len(points) - 1), max_size=len(points) - 2))
    failed, estimated = (
        np.isin(range(len(points)), [*rows]),
        data.draw(columns(len(points), values="moderate")),
    )
    points[failed] = data.draw(junk)
    for name, absent in (("front", False), ("rank", -1), ("distance", np.nan), ("weights", np.nan)):
        function = getattr(fidcore, f"pareto_{name}")
        found = function(points, maximize=maximize, failed=failed)
        assert_close(found[~failed], function(points[~failed], maximize=maximize))
        assert_close(found[failed], absent)
    expected = (
        DesignSpace(points[~failed], maximize=maximize).score(estimated[~failed], 0).to_dict()
    )
    estimated[failed] = np.nan
    space = pickle.loads(pickle.dumps(DesignSpace(points, maximize=maximize, failed=failed)))
    alone = score(points[:, 0], estimated, points[:, 1:], maximize=maximize, failed=failed)
    assert space.score(estimated, 0) == alone
    assert_close(alone.to_dict(), expected | {"failed": len(rows)})
    assert (space.failed == failed).all()


def test_a_failed_design_is_picked_and_finds_nothing():
    time, estimated = [-1, 10, 11, 20], [1, 3, 2, 4]
    space = DesignSpace({"time": time}, failed=-1)
    picks, search = space.selection({"time": estimated}), space.search({"time": estimated})
    assert (picks.picked.tolist(), picks.precision, picks.adrs) == (
        [True, False, False, False],
        0,
        np.inf,
    )
    assert_close(picks.random_adrs, np.mean([1, 0, 0.1, 1]))
    assert_close(search.adrs([1, 2, 3]), [np.inf, 0.1, 0])
    assert (search.designs, search.to_recall(), search.perfect.to_recall()) == (4, 3, 1)
    best_two = top_k(time, estimated, 2, failed=-1)
    assert (best_two.precision, best_two.best, best_two.best_picked) == (0.5, 10, 11)
    assert top_k(time, estimated, 1, failed=-1).regret == np.inf
    assert top_k(time, estimated, 4, failed=-1).precision == 0.75


@pytest.mark.parametrize("maximize", [False, True])
@pytest.mark.parametrize("kind", [int, float])
def test_a_mark_in_a_known_objective_gives_no_advantage(kind, maximize):
    area = np.array([-1, 5, 6], kind) * (-1 if maximize else 1)
    space = DesignSpace(
        {"time": [9, 1, 2], "area": area}, maximize=["area"] * maximize, failed=area[0].item()
    )
    assert space.selection({"time": [7, 2, 3]}).picked.tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("value", "failed"),
    [
        (1e9, 1e9),
        (-1, [-1, 0]),
        (-1, "-1"),
        (None, "blank"),
        (np.inf, "inf"),
        (" TimeOut", "timeout"),
    ],
)
@pytest.mark.parametrize("frame", [dict, pd.DataFrame])
def test_every_way_to_mark_a_failure_gives_the_same(runs, value, failed, frame):
    mask = np.isin(range(200), (3, 70))
    expected = compare_table(runs, **NAMES, failed=mask)
    found = compare_table(table := frame(marked(runs, value)), **NAMES, failed=failed)
    assert (found.scores, found.standings) == (expected.scores, expected.standings)
    assert (found.scores[0].failed, found.scores[0].omitted, found.notes[0].value) == (2, 0, 2)
    assert score_table(table, **NAMES, failed=failed).scores == found.scores
    layers = rank_table(table, objectives=["time", "area"], failed=failed)
    assert ((layers == -1) == mask).all()
    assert (front_table(table, objectives=["time", "area"], failed=failed) == (layers == 0)).all()


def test_a_broken_constraint_is_a_failure_and_a_blank_one_is_unknown(runs):
    expected = compare_table(runs, **NAMES, failed=(runs["lut"] > 80) | (runs["area"] <= 3))
    found = compare_table(runs, **NAMES, constraints=["lut<=8e1", "area > 3"])
    assert (found.scores, found.standings) == (expected.scores, expected.standings)
    space = DesignSpace({name: runs[name] for name in ("time", "area")}, constraints="area > 3")
    assert (space.failed == (runs["area"] <= 3)).all()
    gappy = marked(runs, None, "lut")
    (unknown,) = score_table(gappy, **NAMES, constraints="lut < 999", nan_policy="omit").scores
    assert (unknown.omitted, unknown.failed) == (2, 0)
    with pytest.raises(ValueError, match="'lut' has 2 missing"):
        score_table(gappy, **NAMES, constraints="lut < 999")


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame])
def test_constraints_on_words(runs, frame):
    works = runs["lut"] < 80
    table = frame(runs | {"status": np.where(works, "OK", "crash").tolist(), "routed": works})
    expected = score_table(runs, **NAMES, failed=~works)
    for constraint in ("status == ok", "status != 'crash'", "routed = true"):
        assert score_table(table, **NAMES, constraints=constraint, failed=1) == expected


@pytest.mark.parametrize("mark", [9999.9, 1e30, 3.4028235e38])
def test_a_mark_in_32_bits(mark):
    assert DesignSpace(np.array([1, mark], np.float32), failed=mark).failed.tolist() == [
        False,
        True,
    ]


def test_a_mark_that_matches_nothing_is_noted(runs):
    assert [each.kind for each in compare_table(runs, **NAMES, failed="timeuot").notes] == [
        "no_failed_designs"
    ]


@allow_undefined
def test_every_design_can_fail(runs):
    result = compare_table(runs, **NAMES, constraints="lut < 0", max_to_recall=5)
    assert not result.passed
    assert "undefined for every estimate" in result.to_html()


def test_a_mark_in_an_estimate_is_a_missing_estimate(runs):
    found = compare_table(marked(runs, -1, "model"), **NAMES, failed=-1, min_fidelity=0)
    expected = compare_table(marked(runs, None, "model"), **NAMES, nan_policy="omit")
    assert (found.scores, found.standings) == (expected.scores, expected.standings)
    assert [each.kind for each in found.failures] == ["missing_estimates"]


@allow_undefined
def test_a_group_can_fail_whole(runs):
    result = compare_table(
        runs | {"app": runs["lut"] // 50}, **NAMES, by="app", constraints="lut < 50"
    )
    assert [each.n > 0 for each in result.scores] == [True, False]
    assert result.standings[1].to_recall is None
    assert result.verdict().startswith("For 0 alone: model has")
    assert "Each group" in result.to_html()


@pytest.mark.parametrize(
    "value",
    [
        1e9,
        1e5,
        9999,
        99999.9,
        -1,
        -99,
        -1e8,
        2**31 - 1,
        2**64 - 1,
        3.4028235e38,
        1.7976931348623157e308,
    ],
)
@pytest.mark.parametrize("rows", [(7,), range(7, 150)])
@pytest.mark.parametrize("column", ["time", "area"])
def test_an_undeclared_mark_stops_the_verdict(runs, value, rows, column):
    table = marked(runs, value, column, rows)
    with pytest.raises(
        ValueError, match=rf"column '{column}' is .* at row 7\b.* pass failed="
    ) as caught:
        compare_table(table, **NAMES)
    suggested = str(caught.value).split("failed=")[1].split(",")[0]
    assert compare_table(table, **NAMES, failed=suggested).scores[0].failed == len(rows)
    assert compare_table(table, **NAMES, failed="none").scores[0].failed == 0


def test_marks_that_hide_behind_others(runs):
    with pytest.raises(ValueError, match="is 1000000000 at row 9"):
        compare_table(
            marked({**runs, "time": np.array(marked(runs, -1)["time"])}, 1e9, rows=[9]),
            **NAMES,
            failed=-1,
        )
    with pytest.raises(ValueError, match="is -1 at row 3"):
        compare_table(
            marked({**runs, "time": np.array(marked(runs, -1)["time"])}, -2, rows=[9]), **NAMES
        )
    with pytest.raises(ValueError, match="is 0 at row 3"):
        compare_table(marked(runs | {"time": runs["time"] + 100}, 0), **NAMES)
    app = np.arange(200) // 100
    table = marked(runs | {"app": app, "time": runs["time"] * 100**app}, 9999, rows=[3])
    with pytest.raises(ValueError, match="is 9999 at row 3"):
        compare_table(table, **NAMES, by="app")


def test_a_mark_in_an_estimate_stops_the_verdict_only_if_it_ranks_first(runs):
    with pytest.raises(ValueError, match=r"'model' is -1 at row 3 .* failed estimate"):
        compare_table(marked(runs, -1, "model"), **NAMES)
    notes = compare_table(marked(runs, 1e9, "model"), **NAMES).notes
    assert [(each.kind, each.columns) for each in notes] == [("suspect_estimates", ("model",))]


@pytest.mark.parametrize(
    "values",
    [
        10 ** np.arange(12),
        2 ** np.arange(33),
        np.arange(-1, 30),
        [0] * 9 + [1e6, 2e6],
        [1, 2, 3, 4, 100],
        np.linspace(0, 1, 50),
    ],
)
def test_sweeps_and_scales_are_not_marks(values):
    assert compare_table({"x": values}, actual="x", estimated="x").scores[0].fm_tau == 1


def test_only_marks_stand_out_in_real_tables(data):
    from fidcore._fidelity.sentinels import find_sentinel  # noqa: PLC0415

    found = set()
    for file in (each for each in data.glob("*/*.[ct]sv") if each.parent.name != "perf"):
        table = pl.read_csv(
            file, separator="\t" if file.suffix == ".tsv" else ",", infer_schema=False
        )
        parts = [table, *(table.partition_by("benchmark") if "benchmark" in table else [])]
        numbers = (each.cast(pl.Float64, strict=False) for part in parts for each in part)
        found |= {each.name for each in numbers if find_sentinel(each.to_numpy())}
    assert found == {"edgetpu_latency", "epe_nas", "jacov", "nwot", "zen"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"failed": [True, False]}, "failed has 2 rows"),
        ({"failed": np.arange(200)}, "failed must be True or False"),
        ({"failed": True}, "failed must be the numbers or words"),
        ({"failed": [None]}, "failed must be the numbers or words"),
        ({"failed": "crashed"}, "pass constraints='crashed == 0'"),
        ({"constraints": "lut"}, "constraints must be a column, a comparison and a number"),
        ({"constraints": "5 < lut"}, "constraints must be"),
        ({"constraints": "1 < lut < 5"}, "constraints must be"),
        ({"constraints": "lut <= nan"}, "constraints must be"),
        ({"constraints": 5}, "constraints must be"),
        ({"constraints": "luts < 5"}, "constraints: there is no column 'luts'"),
        ({"failed": -1, "nan_policy": "skip"}, "nan_policy must be"),
    ],
)
def test_bad_arguments_are_named(runs, options, message):
    with pytest.raises(ValueError, match=message):
        score_table(runs | {"crashed": runs["lut"] > 90}, **NAMES, **options)
