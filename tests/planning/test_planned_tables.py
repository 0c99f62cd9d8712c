"""Plans that live in a table: `plan_table`, `compare_table` and the commands."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import fidcore

CACHES = pl.read_csv(Path(__file__).parents[2] / "examples/caches/caches.csv")
ROLES = {"actual": "cycles", "estimated": ["power_law", "short_run"], "others": "area_kbit"}
FLAGS = "--actual cycles --other area_kbit --estimate power_law --estimate short_run"
IS_PLANNED = pl.col("simulate").is_not_null()


def simulated(table=CACHES, hidden=("cycles",), **options):
    plan = fidcore.plan_table(table.drop(hidden), **ROLES | {"budget": 90} | options)
    return table.hstack(plan.to_polars()).with_columns(pl.when(IS_PLANNED).then(pl.col(hidden)))


def compared(table, **options):
    return fidcore.compare_table(table, **ROLES | options)


def holds_the_whole(found, whole):
    pairs = zip(found.standings, whole.scores, strict=True)
    return all(own.low <= true.wfm_tau <= own.high for own, true in pairs)


def test_a_table_gives_the_figures_of_the_arrays_in_any_order():
    table = simulated()
    result = compared(table)
    plan = fidcore.plan(CACHES.select(ROLES["estimated"]), CACHES["area_kbit"], budget=90)
    for own, score, standing in zip(
        plan.score(table["cycles"]), result.scores, result.standings, strict=True
    ):
        assert (own.wfm_tau, *own.interval()) == (score.wfm_tau, standing.low, standing.high)
    assert holds_the_whole(result, compared(CACHES))
    assert result.verdict().startswith("Judged by 90 simulations of 288 designs, short_run leads")
    edited = table.sample(fraction=1, shuffle=True, seed=0).with_columns(
        pl.col("fidcore_plan").str.to_uppercase() + " ", simulate=pl.lit("done")
    )
    assert compared(edited.to_pandas()).to_polars().equals(result.to_polars())
    assert [*result.columns[:-3]] == [*compared(CACHES).columns]


def test_a_stored_plan_keeps_its_meaning():
    """Codes outlive a release, since their results come days later."""
    codes = ["2-1-1"] * 2 + ["3-1-1", "3", "3-1-1", "3"] + ["4-1-1", "4-2-0", "4", "4-1-1"]
    runs = {"time": [1, 2, 4, None, 3, None, 6, 0.5, None, 5], "model": [*range(10)]}
    runs["fidcore_plan"] = [f"pa78a98-10-{code}" for code in codes]
    result = fidcore.compare_table(runs, actual="time", estimated="model")
    assert result.scores[0].fm_tau == pytest.approx(1 - 2 * 12 / 45)
    assert result.fronts[0].tolist() == [7]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda t: t.filter(IS_PLANNED | (pl.col("l1_ways") == 1)), "made for 288 rows, but is on"),
        (lambda t: t.vstack(t[:1]), "is on 289; keep each row once"),
        (lambda t: t.with_columns(fidcore_plan=pl.col("fidcore_plan").first()), "was edited"),
        (lambda t: t.with_columns(pl.col("fidcore_plan").shift(fill_value="x")), "row 0, column"),
        (lambda t: t.with_columns(pl.col("cycles").fill_null(0)), "value 0 for all 198 designs"),
        (lambda t: t.vstack(simulated(budget=50)), "a mix of 2 plans"),
        (
            lambda t: t.with_columns(area_kbit=pl.when(IS_PLANNED).then("area_kbit")),
            "without simul",
        ),
    ],
)
def test_a_damaged_plan_is_refused(edit, message):
    with pytest.raises(ValueError, match=message):
        compared(edit(simulated()), nan_policy="omit")


def test_a_table_cut_down_to_its_results_is_not_taken_for_the_whole_space():
    with pytest.raises(ValueError, match="made for 288 rows, but is on 90"):
        compared(simulated().filter(IS_PLANNED))


def test_added_rows_need_another_round():
    table = pl.concat([simulated(CACHES[:250]), CACHES[250:].drop("cycles")], how="diagonal")
    with pytest.raises(ValueError, match="row 250 is neither simulated nor part of the plan"):
        compared(table)
    plan = fidcore.plan_table(table, **ROLES, budget=150)
    assert (plan.selected.sum(), plan.pending.sum()) == (150, 60)
    table = table.with_columns(plan.to_polars()).with_columns(
        cycles=pl.when(IS_PLANNED).then(CACHES["cycles"])
    )
    assert holds_the_whole(compared(table), compared(CACHES))


def test_a_table_that_is_simulated_in_full_gets_its_search_costs():
    table = simulated().with_columns(CACHES["cycles"])
    assert compared(table) == compared(CACHES)


def test_groups_have_a_budget_each():
    table = simulated(by="line_bytes", budget=50)
    assert table.group_by("line_bytes").agg(IS_PLANNED.sum())["simulate"].to_list() == [50] * 3
    result = compared(table, by="line_bytes")
    assert holds_the_whole(result, compared(CACHES, by="line_bytes"))
    assert "64: Judged by 50 simulations of 96 designs" in result.to_text()
    with pytest.raises(ValueError, match="give the same by as when planning"):
        compared(table)


def test_constraints_on_known_and_on_simulated_columns():
    limits = {"constraints": ["area_kbit < 3000", "cycles < 2.6e8"]}
    table = simulated(**limits)
    assert table.filter(IS_PLANNED)["area_kbit"].max() < 3000
    assert holds_the_whole(compared(table, **limits), compared(CACHES, **limits))
    with pytest.raises(ValueError, match="give the same constraints"):
        compared(table)


def test_several_objectives_that_take_a_simulation():
    roles = {"actual": ["cycles", "area_kbit"], "estimated": ["short_run", "l2_kib"], "others": ()}
    result = compared(simulated(hidden=roles["actual"], **roles), **roles)
    assert holds_the_whole(result, compared(CACHES, **roles))


def test_a_gate_goes_by_the_lower_end_of_the_interval():
    table = simulated()
    result = compared(table, estimated="short_run")
    low, value = result.standings[0].low, result.scores[0].wfm_tau
    assert compared(table, estimated="short_run", min_fidelity=low).passed
    [failure] = compared(table, estimated="short_run", min_fidelity=value).failures
    assert f"the lower end of its interval is {low:.3f}" in failure.text
    unfinished = table.with_columns(cycles=pl.when(pl.col("l1_ways") < 8).then("cycles"))
    assert [each.kind for each in compared(unfinished, baseline="power_law").failures] == [
        "blank_designs"
    ]
    with pytest.raises(ValueError, match="max_to_recall needs the true front"):
        compared(table, max_to_recall=50)


def test_the_commands_go_round_twice(cli, tmp_path):
    designs, first, second = (tmp_path / name for name in ("designs.csv", "1.csv", "2.parquet"))
    labelled = CACHES.with_columns(id=pl.format("00{}", pl.row_index()), note=pl.lit("=1+1"))
    labelled.drop("cycles").write_csv(designs)
    assert "needs an interval" in cli("plan", designs, FLAGS, "--width 0.1")[2]
    assert "--budget must be at least 20" in cli("plan", designs, FLAGS, "--budget 5")[2]
    assert cli("plan", designs, FLAGS, "--budget 90 -o", first)[0] == 0
    assert "no results yet" in cli("score", first, FLAGS)[2]

    table = pl.read_csv(first, infer_schema=False)
    assert (table["id"][7], table["note"][0]) == ("007", "'=1+1")
    cycles = (
        CACHES["cycles"]
        .cast(str)
        .scatter(int(table["simulate"].is_not_null().arg_true()[3]), "Timeout")
    )
    table = table.with_columns(cycles=pl.when(IS_PLANNED).then(cycles)).reverse()
    table.with_columns(pl.col("area_kbit").str.replace(".", ",", literal=True)).write_csv(
        first, separator=";"
    )
    flags = f"{FLAGS} --failed timeout"
    code, output, _ = cli("score", first, flags, "--parameter * --html", tmp_path / "page.html")
    assert (code, "The best designs found" in output, "simulate " in output) == (0, True, False)
    assert "from a planned sample" in (tmp_path / "page.html").read_text("utf-8")
    before = json.loads(cli("score", first, flags, "--format json")[1])
    assert [(row["simulated"], row["failed"], row["to_recall"]) for row in before] == [
        (90, 1, None)
    ] * 2

    code, _, notes = cli("plan", first, flags, "--width 0.08 -o", second)
    table = pl.read_parquet(second)
    added = (table["simulate"] == 2).sum()
    assert f"takes about {added} more simulations, or --budget {90 + added}" in notes
    assert (table["cycles"] == "Timeout").sum() == 1
    assert table["area_kbit"].to_list() == CACHES["area_kbit"].reverse().to_list()
    assert json.loads(cli("score", second, flags, "--format json")[1])[0]["low"] == before[0]["low"]


def test_another_round_keeps_every_cell_as_it_was_typed(cli, tmp_path):
    table = (
        simulated().cast(str).with_columns(pl.col("area_kbit").str.replace(".", ",", literal=True))
    )
    is_odd = IS_PLANNED & (pl.col("l1_ways") == "8")
    table = table.with_columns(
        cycles=pl.when(is_odd).then(pl.lit("n/a")).otherwise("cycles"),
        simulate=pl.when(IS_PLANNED).then(pl.lit("done")),
        version=pl.lit("1.100"),
        slack=pl.lit("-1,50"),
    )
    table.write_csv(path := tmp_path / "filled.csv", separator=";")
    output = cli("plan", path, FLAGS, "--budget 120")[1]
    again = pl.read_csv(output.encode(), separator=";", infer_schema=False)
    assert again.drop("simulate", "fidcore_plan").equals(table.drop("simulate", "fidcore_plan"))
    odd = len(table.filter(is_odd))
    assert dict(again["simulate"].drop_nulls().value_counts().rows()) == {
        "done": 90 - odd,
        "1": odd,
        "2": 30,
    }
    rows = json.loads(cli("plan", path, FLAGS, "--budget 120 --format json")[1])
    assert sum(row["cycles"] == "n/a" for row in rows) == odd

    # A round that has not begun has no failures yet.
    path.write_text(output, "utf-8")
    rows = json.loads(cli("score", path, FLAGS, "--failed blank --format json")[1])
    assert (rows[0]["failed"], rows[0]["blank"]) == (odd, 30)


def test_the_command_keeps_a_column_of_the_users(cli, tmp_path):
    CACHES.drop("cycles").with_columns(Simulate=1).write_csv(path := tmp_path / "designs.csv")
    code, _, message = cli("plan", path, FLAGS, "--budget 50")
    assert (code, "rename or remove" in message) == (2, True)


def test_earlier_results_count_towards_the_budget():
    known = CACHES.with_columns(cycles=pl.when(pl.col("l1_kib") == 2).then("cycles"))
    plan = fidcore.plan_table(known, **ROLES, budget=120)
    assert (plan.selected.sum(), plan.pending.sum()) == (120, 120 - known["cycles"].count())
    assert not np.any(plan.pending & known["cycles"].is_not_null().to_numpy())
