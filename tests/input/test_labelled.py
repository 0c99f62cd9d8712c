"""Labelled inputs are aligned or refused, and any Arrow source is read."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import xarray as xr
from calls import CALLS, arguments
from sklearn.kernel_ridge import KernelRidge
from sklearn.utils import get_tags

import fidcore
from fidcore import DesignSpace, UndefinedMetricWarning, fm_tau, pareto_front
from fidcore._display.records import same
from fidcore._input import frames
from fidcore.sklearn import ODMRegressor, RobustRegressor

ROWS = 40
COLUMNS = "x", "y", "w", "points", "groups", "flags"


def labelled(values, labels, library):
    if library == "xarray":
        return xr.DataArray(values, {"design": labels}, ["design", "objective"][: values.ndim])
    return (pd.Series if values.ndim == 1 else pd.DataFrame)(values, labels)


def equal(first, second):
    plain = (each.to_dict() if hasattr(each, "to_dict") else each for each in (first, second))
    return same(*plain)


@pytest.mark.parametrize("library", ["pandas", "xarray"])
@pytest.mark.parametrize("call", [name for name in CALLS if not name.startswith("pareto")])
def test_each_call_refuses_a_column_with_other_labels(call, library, rng):
    given, labels = arguments(rng, ROWS), np.arange(ROWS)
    given |= {name: labelled(given[name], labels, library) for name in COLUMNS}
    CALLS[call](given)
    odd_one = "x" if call in ("fidelity_error", "rank_table", "front_table") else "y"
    given[odd_one] = labelled(np.asarray(given[odd_one]), labels + (labels > 5), library)
    with pytest.raises(ValueError, match="have different index labels"):
        CALLS[call](given)


def test_labels_in_another_order_are_refused_wherever_they_come():
    first, other = pd.Series([1.0, 2, 4, 3]), pd.Series([1.0, 2, 4, 3])[::-1]
    table, grid = (
        {"a": first, "b": other},
        xr.DataArray([[1, 2], [3, 4]], {"l1": [1, 2], "l2": [1, 2]}),
    )
    for attempt in (
        lambda: fm_tau(first, other.to_frame()),
        lambda: fm_tau(first, other.to_xarray()),
        lambda: fidcore.wfm_tau(first, [1, 2, 3, 4], other),
        lambda: fidcore.score(first, first, failed=other > 3),
        lambda: pareto_front(table),
        lambda: fidcore.score_table(table, actual="a", estimated="a", by="b"),
        lambda: RobustRegressor().fit(first.to_frame(), other),
        lambda: RobustRegressor().fit(first.to_frame(), first).score(first.to_frame(), other),
        lambda: fm_tau(grid.to_series(), grid.T.to_series()),
        lambda: ODMRegressor(KernelRidge()).fit(first.to_frame(), first, sample_weight=other),
    ):
        with pytest.raises(ValueError, match="same index labels in a different order"):
            attempt()
    assert fm_tau(first, other.to_numpy()[::-1]) == 1
    assert fm_tau(first[1:], xr.DataArray([1, 3, 2])) == 1
    # A pipeline's step may number a fold's rows afresh.
    RobustRegressor().fit(first.to_frame(), first.set_axis([7, 2, 5, 9]))


def test_maximize_follows_its_labels():
    points = pd.DataFrame({"time": [1, 1, 2, 3], "speed": [1, 3, 2, 1]})
    flags = pd.Series({"speed": True, "time": False})
    array = xr.DataArray(points, dims=["design", "objective"])
    for given in (flags, flags.to_xarray(), pd.Series([False, True]), ["speed"]):
        for table in (points, array):
            assert pareto_front(table, maximize=given).tolist() == [False, True, False, False]
    for table, given in ((points, flags.rename({"time": "area"})), (points.to_numpy(), flags)):
        with pytest.raises(ValueError, match="maximize has the labels"):
            pareto_front(table, maximize=given)
    with pytest.raises(ValueError, match="maximize must be a bool for each objective"):
        pareto_front(pd.DataFrame(points.to_numpy()), maximize=[0, 1])


def test_the_index_that_arrow_stores_is_no_objective():
    points = pd.DataFrame({"time": [1, 2, 3], "area": [1, 2, 3]}, [9, 5, 2])
    assert pareto_front(pa.Table.from_pandas(points)).tolist() == [True, False, False]


def test_an_xarray_names_its_columns():
    model = fidcore.fit_ols({"a": [1, 2, 3, 4], "b": [0, 1, 0, 2]}, [1, 12, 3, 24])
    swapped = xr.DataArray([[1, 5]], {"counter": ["b", "a"]}, ["row", "counter"])
    assert model.predict(swapped) == pytest.approx([15])


@pytest.mark.parametrize("categories", [[30.0, 20.0, 10.0], ["low", "mid", "high"]])
def test_ordered_categories_rank_by_their_order(categories):
    column = pd.Series(pd.Categorical.from_codes([0, 1, -1, 2], categories, ordered=True))
    forms = [column, column.array, column.to_frame(), column.to_xarray(), pa.array(column)]
    forms.append(pd.Series(pd.arrays.ArrowExtensionArray(forms[-1])))
    if isinstance(categories[0], str):
        forms.append(
            pl.Series(column.array.tolist(), strict=False).cast(pl.Enum(categories), strict=False)
        )
    for form in forms:
        assert fm_tau(form, [1, 2, 0, 3], nan_policy="omit") == 1
        assert pareto_front(form, nan_policy="omit").tolist() == [True, False, False, False]
        with pytest.raises(ValueError, match=r"order is not that of their values|not text"):
            fidcore.fit_ols([1, 2, 3, 4], form, nan_policy="omit")


class Stream:
    """A source of another library, which has only the capsule and can be read once."""

    def __init__(self, values):
        self.source = values

    def __arrow_c_stream__(self, requested_schema=None):
        return vars(self).pop("source").__arrow_c_stream__(requested_schema)


def as_stream(values):
    if values.ndim == 1:
        return Stream(pa.chunked_array([values[:7], values[7:]]))
    return Stream(pa.table(dict(zip("abc", values.T, strict=True))))


@pytest.mark.parametrize("library", ["pyarrow", "polars"])
def test_any_arrow_source_is_read_once(library, rng, monkeypatch):
    monkeypatch.setattr(frames, "find_spec", lambda name: name == library)
    given = arguments(rng, ROWS)
    for call in ("wfm_tau", "score", "failed", "score_table", "pareto_rank", "group_summary"):
        streams = given | {name: as_stream(given[name]) for name in COLUMNS}
        assert equal(CALLS[call](streams), CALLS[call](given))
    table = {name: given[name] for name in ("x", "y", "w")}
    for call in (
        lambda t: fidcore.compare_table(t(), actual="x", estimated="y", constraints="w < 0.9"),
        lambda t: fidcore.front_table(t(), objectives=["x", "y"]),
        lambda t: fidcore.fit_ols(t(), given["y"], terms=["x * w"]).predict(t()),
        lambda t: fidcore.fit_ols(t(), given["y"]).predict(t()),
        lambda t: fidcore.evaluate_fit(t(), target="y", features="x", resamples=0).model,
        lambda t: DesignSpace(t()).selection(t()),
    ):
        assert equal(call(lambda: Stream(pa.table(table))), call(lambda: table))


@pytest.mark.parametrize(
    "labels",
    [
        pa.array([*"aabb"], pa.string_view()),
        pa.array([*"aabb"], pa.string_view()).dictionary_encode(),
        pa.array([1, 1, 2, 2], pa.time64("ns")),
        pl.Series([1, 1, 2, 2]).cast(pl.Datetime("ns")),
        pl.Series([1, 1, 2, 2]).cast(pl.Duration("ns")),
        xr.DataArray([*"aabb"]),
    ],
    ids=lambda each: type(each).__name__,
)
def test_labels_of_any_type_stay_apart(labels):
    table = {"x": [1, 2, 3, 4], "y": [1, 2, 4, 3], "g": labels}
    scores = fidcore.score_table(table, actual="x", estimated="y", by="g")
    assert scores.to_dict()["fm_tau"] == [1, -1]


def test_encoded_arrow_integers_stay_exact():
    values = pa.array([2**53, 2**53 + 1, None, 2**53 + 2])
    for encoded in (
        pa.DictionaryArray.from_arrays([0, 1, 2, 3], values),
        pc.run_end_encode(values),
    ):
        assert fm_tau(encoded, [1, 2, 3, 4], nan_policy="omit") == 1


def test_an_estimate_without_values_leaves_the_others_their_results(rng):
    actual = rng.random(ROWS)
    models = {"none": np.full(ROWS, np.nan), "some": actual + rng.random(ROWS), "twin": actual}
    space, expected = DesignSpace(actual, s=1, nan_policy="omit"), fm_tau(actual, models["some"])
    for call in (
        lambda: fm_tau(actual, models, nan_policy="omit"),
        lambda: fidcore.wfm_tau(actual, models, np.ones(ROWS), nan_policy="omit"),
        lambda: [each.fm_tau for each in fidcore.score(actual, models, nan_policy="omit")],
        lambda: [each.fm_tau for each in space.compare(models, 0).scores.values()],
    ):
        with pytest.warns(UndefinedMetricWarning, match="'none' has fewer than two usable rows"):
            assert list(call()) == pytest.approx([np.nan, expected, 1], nan_ok=True)
    with warnings.catch_warnings(action="ignore"):
        assert f"on {ROWS} rows" in repr(space.compare(models, 0))


def test_each_result_prints_in_windows_1252(rng):
    given = arguments(rng, ROWS)
    for call in CALLS.values():
        assert (text := str(call(given))) == text.encode("cp1252").decode("cp1252")


def test_a_printed_table_stays_aligned_without_greek(rng):
    header, *rows = str(CALLS["compare"](arguments(rng, ROWS))).splitlines()[1:]
    assert "WFM_tau" in header
    assert {len(row) for row in rows} == {len(header)}


def test_a_precomputed_kernel_is_refused_and_not_claimed():
    regressor = ODMRegressor(KernelRidge(kernel="precomputed"))
    assert not get_tags(regressor).input_tags.pairwise
    with pytest.raises(ValueError, match="takes a precomputed kernel"):
        regressor.fit(np.eye(4), [1, 2, 3, 4])
