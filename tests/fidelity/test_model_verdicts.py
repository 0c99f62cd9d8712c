"""What the verdict says, and the gates and the summary that go with it."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from support import allow_undefined, assert_close

from fidcore import DesignSpace, compare_table, pareto_rank, score_table

NAMES = {"actual": "time", "others": "area", "nan_policy": "omit"}
ROW = pl.int_range(pl.len())


@pytest.fixture
def runs(rng):
    time = rng.lognormal(size=1200)
    noises = {"fine": 0.1, "twin": 0.1, "fair": 0.3, "coarse": 0.9}
    columns = {name: time * rng.lognormal(0, noise, 1200) for name, noise in noises.items()}
    area = rng.lognormal(0, 0.4, 1200) / time
    return pl.DataFrame({"app": np.arange(1200) % 12, "time": time, "area": area, **columns})


def compared(runs, *estimated, **options):
    return compare_table(runs, estimated=estimated, **NAMES | options)


def verdict(runs, *estimated, **options):
    said = compared(runs, *estimated, **options).verdict()
    assert said.count(". ") <= 2
    return said


def test_a_winner_is_quoted_against_the_runner_up(runs):
    result = compared(runs, "coarse", "fine", "fair")
    _, fine, fair = result.standings
    assert result.verdict() == (
        f"fine is the best guide: it leads fair by {fair.behind:.3f} in WFM_τ (p < 0.001), and "
        f"finds the front soonest. Finding 90% of the front takes {fine.to_recall} simulations "
        f"with fine, {fair.to_recall} with fair and {fine.no_model_to_recall:,} with no model."
    )


def test_a_close_lead_makes_no_best_guide(runs):
    assert "(not significant, p = 0." in (said := verdict(runs, "coarse", "fine", "twin"))
    assert "best guide" not in said
    assert "fine and copy tie in WFM_τ" in verdict(runs.with_columns(copy="fine"), "fine", "copy")
    assert "too little data to test" in verdict(runs[:8], "coarse", "fine")
    assert "(95% interval 0." in verdict(runs, "fine")
    assert "no interval, as there are under 10 effective points" in verdict(runs[:8], "fine")


def test_a_disagreement_comes_first(runs, rng):
    is_near = pl.Series(pareto_rank(runs["time", "area"]) < 2)
    runs = runs.with_columns(
        blind=pl.when(is_near).then(rng.lognormal(2, 1, 1200)).otherwise("time")
    )
    first, _, last = verdict(runs, "blind", "fair", metric="fm_tau").split(". ")
    assert first.startswith("Order and cost disagree: blind leads fair")
    assert first.endswith("but fair finds the front soonest")
    assert last.startswith("blind fails near the front")


def test_the_other_objective_is_no_model(runs):
    assert verdict(runs, "area", reverse="area").startswith("area is no better than no model")
    assert verdict(runs, "area", "coarse", reverse="area").startswith("Order and cost disagree")
    assert verdict(runs, "area", "fine", reverse="area").endswith(
        "area is no better than no model."
    )


@pytest.mark.parametrize("others", [(), "area"])
def test_noise_is_seldom_taken_for_a_model(runs, rng, others):
    tables = (runs[:300].with_columns(noise=rng.random(300)) for _ in range(40))
    assert (
        sum("no better than no model" in verdict(each, "noise", others=others) for each in tables)
        >= 36
    )


def test_the_luckiest_of_many_is_not_taken_for_a_model(rng):
    tables = (dict(zip("tabcdefghijklm", rng.random((14, 300)), strict=True)) for _ in range(40))
    said = [compare_table(each, actual="t", estimated="?").verdict() for each in tables]
    assert sum("no better than no model" in each.split(". ")[0] for each in said) >= 34


@allow_undefined
def test_a_mostly_blank_estimate_wins_nothing(runs):
    runs = runs.with_columns(few=pl.when(ROW < 3).then("time"), none=pl.lit(None, pl.Float64))
    said = verdict(runs, "few", "coarse")
    assert "on the 3 rows that both have" in said
    assert "best guide" not in said
    assert "disagree" not in verdict(runs.with_columns(same="time"), "few", "same")
    assert verdict(runs, "none", "fine") == verdict(runs, "fine")
    assert verdict(runs, "none") == "WFM_τ is undefined for every estimate."


@pytest.mark.parametrize("by", [None, "app"])
def test_the_favourites_alone_say_nothing_of_the_true_front(runs, by):
    favourites = runs.with_columns(pl.when(pl.col("fine").rank() <= 600).then("time"))
    result = compared(favourites, "fine", "fair", by=by, min_fidelity=-1, max_omitted=9999)
    assert result.verdict().startswith("600 of the 1,200 designs")
    assert (
        "no time, so this describes only the simulated ones, and not the true front"
        in result.verdict()
    )
    assert "simulations" not in result.verdict()
    assert [(each.kind, each.columns) for each in result.failures] == [("unsimulated", ("time",))]
    assert compared(favourites, "fine", by=by, min_fidelity=-1, failed="blank").passed


def test_failed_designs_do_not_dilute_the_unsimulated(runs):
    gappy = runs.with_columns(pl.when(ROW % 24 > 0).then("time"))
    assert compared(gappy, "fine", min_fidelity=0).passed
    assert not compared(gappy, "fine", min_fidelity=0, constraints="app == 0").passed


def test_a_few_blanks_are_only_noted(runs):
    result = compared(runs.with_columns(pl.when(ROW % 50 > 0).then("area")), "fine", min_fidelity=0)
    assert result.passed
    assert [str(each) for each in result.notes] == ["left out 24 rows for lack of area"]


def test_percent_errors_in_other_units_are_hidden_and_noted_once(runs):
    runs = runs.with_columns(
        ms=pl.col("fine") * 1000, score=pl.col("fine").log() - 9, flat=1 + pl.col("fine") / 99
    )
    result = compared(runs, "fine", "ms", "score", "flat")
    assert [(each.kind, each.columns) for each in result.notes] == [
        ("other_units", ("ms", "score", "flat"))
    ]
    assert result.to_text().split("Other metrics")[1].split("FM counts")[0].count("%") == 2
    assert "mean err" not in compared(runs, "ms").to_text()
    assert result.scores[1].mean_error > 1000


def test_globs_pass_over_objectives_and_labels(runs):
    assert compared(runs, "f*", "*", by="app").estimates == ("fine", "fair", "twin", "coarse")
    assert compared(runs, "f*", reverse="?air").scores[1].wfm_tau < 0
    assert score_table(runs.rename({"fine": "f*"}), estimated="f*", **NAMES).estimates == ("f*",)


def test_several_objectives_at_once(runs, rng):
    runs = runs.with_columns(size=pl.col("area") * rng.lognormal(0, 0.2, 1200))
    estimated = {"area": "size", "time": ["fine", "coarse"]}
    result = compare_table(runs, actual=["time", "area"], estimated=estimated)
    assert result == compare_table(
        runs, actual=["time", "area"], estimated=[["fine", "coarse"], "size"]
    )
    space = DesignSpace(runs["time", "area"])
    for row in result.to_dicts():
        search = space.search(
            dict(zip(space.objectives, runs[row["model"].split(" + ")], strict=True))
        )
        assert row["wfm_tau"] == space.score(runs[row["estimate"]], row["actual"]).wfm_tau
        assert (row["to_recall"], row["no_model_to_adrs"]) == (
            search.to_recall(),
            search.no_model.to_adrs(),
        )
    assert result.verdict().startswith("fine + size is the best guide: fine leads coarse by")
    assert "Ranks by size" in result.to_html()
    gate = {"baseline": "coarse", "min_fidelity": 1}
    failures = compare_table(runs, actual=["time", "area"], estimated=estimated, **gate).failures
    assert [each.columns for each in failures] == [("fine",), ("size",)]


def test_gates_on_cost(runs):
    cost = compared(runs, "fine").standings[0]
    assert compared(runs, "fine", max_to_recall=cost.to_recall, max_to_adrs=cost.to_adrs).passed
    (failure,) = compared(runs, "fine", max_to_recall=cost.to_recall - 1).failures
    assert failure.kind == "high_cost"
    assert str(failure).endswith(
        f"within {cost.to_recall - 1} simulations, and it takes {cost.to_recall}"
    )
    assert not compared(runs, "fine", max_to_adrs=cost.to_adrs - 1).passed


def test_the_gate_on_a_baseline(runs):
    assert compared(runs, "fine", baseline="coarse", min_fidelity=0.8).passed
    assert compared(runs.with_columns(copy="fine"), "*e", "copy", baseline="coarse").passed
    failures = compared(runs, "fine", "coarse", baseline="fair").failures
    assert [(each.kind, each.columns) for each in failures] == [("below_baseline", ("coarse",))] * 2
    (costlier,) = compared(runs, "area", reverse="area", baseline="coarse").failures
    assert "simulations" in str(costlier)


@allow_undefined
def test_a_baseline_that_says_nothing_passes_nothing(runs):
    runs = runs.with_columns(blank=pl.lit(None, pl.Float64), flat=1)
    assert not compared(runs, "fine", baseline="blank").passed
    assert not compared(runs, "fine", reverse="fine", baseline="flat").passed


def test_the_summary_follows_the_textbook(runs):
    result = compared(runs, "coarse", "fine", "fair", by="app")
    rows, table = result.summary.rows, result.to_polars()
    metrics, costs = (table[name].to_numpy().reshape(12, 3).T for name in ("wfm_tau", "to_recall"))
    for row, metric, cost in zip(rows, metrics, costs, strict=True):
        assert_close([row.mean, row.to_recall], [metric.mean(), stats.gmean(cost)])
        assert [row.low, row.high] == pytest.approx(
            stats.ttest_1samp(metric, 0).confidence_interval()
        )
        interval = np.exp(stats.ttest_1samp(np.log(cost), 0).confidence_interval())
        assert [row.to_recall_low, row.to_recall_high] == pytest.approx(interval)
        assert row.shortlist == max(cost)
    assert [row.rank for row in rows] == [3, 1, 2]
    plain = max(stats.ttest_rel(metrics[1], metrics[0]).pvalue, 2.0**-11)
    assert rows[0].p_value == pytest.approx(3 * plain)
    assert result.verdict().startswith("Over 12 groups, fine ")
    half = compared(runs, "fine", by="app", coverage=0.5).summary
    assert half.rows[0].shortlist == sorted(costs[1])[6]
    assert compared(runs, "fine", by="app", coverage=0.95).summary.rows[0].shortlist is None
    assert compared(runs, "fine").summary is None


@allow_undefined
def test_a_model_gains_nothing_by_skipping_a_group(runs):
    result = compared(
        runs.with_columns(shy=pl.when(pl.col("app") > 3).then("time")), "shy", "fine", by="app"
    )
    shy, fine = result.summary.rows
    assert (shy.mean, fine.rank) == (pytest.approx(8 / 12), 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"to_recall": 90}, "to_recall must be a share"),
        ({"to_adrs": -1}, "to_adrs must be an ADRS"),
        ({"coverage": 0}, "coverage must be a share"),
        ({"max_to_recall": 0}, "max_to_recall must be a whole number"),
        ({"max_to_adrs": 0.01}, "max_to_adrs must be a whole number"),
        ({"baseline": "fine"}, "leaves no other estimate"),
        ({"baseline": "old"}, "there is no column 'old'"),
        ({"reverse": "z*"}, "reverse: there is no column matching 'z"),
        ({"actual": ["time", "area"], "others": ()}, "estimated must give the estimates of each"),
    ],
)
def test_bad_arguments_are_named(runs, options, message):
    with pytest.raises(ValueError, match=message):
        compared(runs, "fine", **options)


def test_nasbench_is_not_won_by_jacov(data):
    table = pl.read_csv(data / "nasbench-201/data.csv")
    names = {"actual": "val_accs", "maximize": "val_accs", "others": "edgegpu_latency"}
    said = compare_table(table, **names, estimated=table.columns[10:]).verdict()
    assert said.startswith("Order and cost disagree: jacov leads nwot")
    assert "80 simulations with params" in said
    assert "jacov fails near the front" in said
