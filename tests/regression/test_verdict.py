"""The verdict on a fit, from made-up predictions, and the search for features that leak."""

import dataclasses
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import fidcore
from fidcore._regression.data import as_data
from fidcore._regression.folds import Split
from fidcore._regression.held_out import HeldOutScorer
from fidcore._regression.leakage import find_giveaways
from fidcore._regression.verdict import judge_fit

ROWS = np.arange(100)
GROUPS = np.repeat(list("abcde"), 20)
FAULTY = ROWS % 10 == 0
NONE = np.zeros(100, bool)


def judge(misses, set_aside=NONE, own="robust", y=100.0):
    """`misses` has each method's error for each row or split, or a reason. The target is 100."""
    y = np.full(100, y)
    inliers = ~set_aside if own == "robust" else ~NONE
    model = dataclasses.replace(fidcore.fit_ols(ROWS, y), method=own, inliers=inliers)
    outcomes = {
        method: each
        if isinstance(each, str)
        else SimpleNamespace(split_predictions=np.broadcast_to(y + each, (3, 100)))
        for method, each in misses.items()
    }
    scorer = HeldOutScorer(Split(as_data(ROWS, y, groups=GROUPS), 2, 0))
    return judge_fit(model, outcomes, scorer, ~set_aside, [], "")


@pytest.mark.parametrize(
    ("own", "other", "best"),
    [
        (10, 8, "ols"),
        (10, 9.5, "robust"),
        (0.4, 0.1, "robust"),
        (10, [[2], [2], [11]], "robust"),
        ([[5000], [40], [40]], 10, "ols"),
    ],
)
def test_a_clear_lead_holds_in_every_split_and_matters(own, other, best):
    verdict = judge({"robust": np.array(own), "ols": np.array(other), "odm": "too few rows"})
    assert verdict.best == (best, best)
    assert str(verdict).startswith("OLS does clearly better on all rows") == (best == "ols")
    assert "turns on" not in str(verdict)


def test_a_lead_on_the_rows_set_aside_comes_first_and_turns_on_them():
    misses = {"robust": np.where(FAULTY, 901, 1), "ols": 20}
    assert str(judge(misses, FAULTY)) == (
        "OLS does clearly better on all rows: it is off by 20.0% ± 0.00 of the mean target, and "
        "this model by 91.0% ± 0.00. Which method is best turns on whether the 10 rows that the "
        "robust fit set aside are sound. If sound, use OLS. If faulty, keep this model: on the "
        "other rows it is off by 1.0%, and OLS by 20.0%. On workloads that it has not seen, the "
        "model is off by 91.0% ± 0.00 of the mean target, over all 100 rows. It is off by 1.0% ± "
        "0.00 on the 90 that it kept, and by 901.0% ± 0.00 on the 10 that it set aside. Each ± is "
        "the standard deviation over 3 splits."
    )
    text = str(judge(misses, FAULTY, own="ols"))
    assert text.startswith("On workloads")
    assert "If sound, keep this model. If faulty, use the robust fit" in text
    text = str(judge(misses | {"odm": 40}, FAULTY, own="odm"))
    assert "If sound, use OLS. If faulty, use the robust fit" in text


def test_a_lead_on_the_rows_kept_too_turns_on_nothing():
    text = str(judge({"robust": np.where(FAULTY, 50, 9), "ols": 3}, FAULTY))
    assert "It is also better without the 10 rows" in text
    assert "turns on" not in text


@pytest.mark.parametrize("reading", [0, 1e9])
def test_wild_readings_neither_blow_up_nor_flatter_the_errors(reading):
    y = np.where(FAULTY, reading, 100.0)
    errors = judge({"robust": 102 - y}, FAULTY, y=y).errors
    assert errors.kept.mean == pytest.approx(2)
    assert 99 < errors.set_aside.mean < 120


def test_workloads_are_named_whether_or_not_their_rows_were_kept():
    misses = {"robust": np.where(GROUPS >= "d", 37, 1)}
    assert "2 workloads are far worse than the median one's 1.0%: d (off by 37.0%) and e" in str(
        judge(misses)
    )
    text = str(judge(misses, GROUPS == "e"))
    assert "1 workload lost most of its rows: e (off by 37.0%)." in text
    assert "1 workload is far worse than the median one's 1.0%: d (off by 37.0%)." in text
    assert judge({"robust": np.where(GROUPS == "e", 5, 1)}).workloads == ([], [], 1)


def test_a_model_that_could_not_be_validated_still_names_what_it_discarded():
    text = str(judge({"robust": "too few rows", "ols": 4}, GROUPS == "b"))
    assert text.startswith("The model could not be tested on rows that it had not seen: too few")
    assert "OLS does best, and is off by 4.0%" in text
    assert "lost most of its rows: b." in text


def giveaways(X, y):
    return [each.feature for each in find_giveaways(as_data(X, y, nan_policy="omit"))]


def test_current_gives_power_away_despite_faults_and_in_any_order(rng):
    amps, volts = rng.lognormal(0, 1, 3000), rng.uniform(0.95, 1.05, 3000)
    watts = amps * volts
    X = pl.DataFrame({"cycles": watts * rng.lognormal(0, 0.3, 3000), "amps": amps, "one": 1})
    X = X.with_columns(ohms=1 / pl.col("amps"))
    watts[:150] *= rng.choice([0, 100, np.nan], 150)
    assert giveaways(X, watts) == ["amps", "ohms"]
    forwards, backwards = (as_data(X[::at], watts[::at], nan_policy="omit") for at in (1, -1))
    assert find_giveaways(forwards) == find_giveaways(backwards)
    assert giveaways(X[-10:], watts[-10:]) == []


def test_of_real_tables_only_current_gives_power_away(data):
    tables = [(path, "watts") for path in data.glob("power/*.csv")]
    tables += [(data / "powmon-a15/data.csv", "Power A15")]
    tables += [(data / "kepler-rapl/data.csv", "package_power")]
    tables += [(data / "armpm-parsec/data.tsv", "A15 Power(W)")]
    found = []
    for path, target in tables:
        separator = "\t" if path.suffix == ".tsv" else ","
        table = pl.read_csv(path, separator=separator, infer_schema_length=None)
        X = table.select(pl.selectors.numeric()).drop(target)
        found += giveaways(X[[each.name for each in X if not each.null_count()]], table[target])
    assert found == ["A15 Current(A)"]
