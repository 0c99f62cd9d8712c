import dataclasses
import io
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import fidcore
from fidcore import plot

# By default, matplotlib fails to parse the first name as TeX, and drops the second from a legend.
TIME, MODEL = r"$\oops{$", "_$a$"


@pytest.fixture
def ax():
    return Figure(layout="constrained").add_subplot()


@pytest.fixture
def table(rng):
    time = rng.lognormal(size=400)
    area, model = rng.lognormal(0, 0.3, 400) / time, time * rng.lognormal(0, 0.3, 400)
    return {TIME: time, "area": area, MODEL: model, "other": model + area, "g": [TIME, "b"] * 200}


@pytest.fixture
def space(table):
    return fidcore.DesignSpace({name: table[name] for name in (TIME, "area")})


def rendered_text(ax):
    ax.figure.savefig(io.BytesIO(), format="png", dpi=30)
    return "\n".join(each.get_text() for each in ax.figure.findobj(Text))


def marked(ax, marker):
    lines = [line for line in ax.lines if line.get_marker() == marker]
    return np.concatenate([line.get_xydata() for line in lines])


def test_the_design_space_shows_every_design_and_the_picks(space, table, ax):
    picks = space.selection({TIME: table[MODEL]})
    assert plot.design_space(space, x="area", picked=picks, ax=ax) is ax
    points = np.column_stack([table["area"], table[TIME]])
    assert (marked(ax, "D") == points[space.front]).all()
    assert len(marked(ax, "o")) == (~space.front).sum() + picks.n_picked
    assert f"{TIME} (lower is better)" in rendered_text(ax)


def test_ranks_start_from_the_best_and_leave_out_missing_values(ax):
    space = fidcore.DesignSpace([5, 9, 7, np.nan, 1], maximize=True, nan_policy="omit")
    plot.ranks(space, [2, 2, 8, 1, None], 0, name=MODEL, ax=ax)
    assert marked(ax, "D").tolist() == [[1, 2.5]]
    assert sorted(row for row in marked(ax, "o").tolist() if row[0] > 0) == [[2, 1], [3, 2.5]]
    assert f"rank by {MODEL}" in rendered_text(ax)


def test_the_profile_names_each_model(space, table, ax):
    profiles = {name: space.profile(table[name], TIME) for name in (MODEL, "other")}
    plot.profile(profiles, ax=ax)
    assert (ax.lines[0].get_ydata() == profiles[MODEL].fm_tau).all()
    assert MODEL in rendered_text(ax)


def test_models_are_sorted_best_first_with_their_intervals_and_errors(space, table, ax):
    result = space.compare({name: table[name] for name in ("other", MODEL)}, TIME)
    plot.comparison(result, "fm_tau", ax=ax)
    assert [each.get_text() for each in ax.get_yticklabels()] == [MODEL, "other"]
    assert tuple(ax.collections[1].get_segments()[0][:, 0]) == result.interval(MODEL, "fm_tau")
    assert marked(ax.figure.axes[1], "s").tolist() == [[result.scores[MODEL].mean_error, 0]]
    assert TIME in rendered_text(ax)


def test_a_table_has_a_row_for_each_group_on_any_axes(table):
    ax = Figure().add_axes((0.2, 0.2, 0.7, 0.6))
    result = fidcore.compare_table(table, actual=TIME, estimated=[MODEL, "other"], by="g")
    plot.comparison(result, ax=ax)
    assert [each.get_text() for each in ax.get_yticklabels()] == [TIME, "b"]
    assert MODEL in rendered_text(ax)


def test_the_fit_marks_outliers_and_clips_distant_ones(rng, ax):
    X = {TIME: rng.random(200), MODEL: rng.random(200)}
    y = 1 + X[TIME] + rng.normal(0, 0.01, 200)
    y[:2] += 0.3, 1e6
    model = dataclasses.replace(fidcore.fit_robust(X, y), inliers=np.arange(200) > 1)
    plot.fit(model, X, y, ax=ax)
    assert marked(ax, "x")[:, 1].tolist() == [y[0]]
    assert len(marked(ax, "^")) == 1
    assert ax.get_ylim()[1] < 3
    assert "triangles reach 1e+06" in ax.get_ylabel()

    bars = plot.inclusion(model, ax=Figure().add_subplot())
    assert [bar.get_width() for bar in bars.patches] == model.inclusion.tolist()
    assert TIME in rendered_text(bars)


def test_the_fit_takes_held_out_predictions(ax):
    x, y = [1, 2, 4, 5], [1, 2, 3, 5]
    model = fidcore.fit_ols(x, y)
    plot.fit(model, x, y, held_out=[2, None, -900, 4], ax=ax)
    assert marked(ax, "o").tolist() == [[2, 1], [-900, 3], [4, 5]]
    assert ax.get_xlabel() == "held-out prediction of y"
    with pytest.raises(ValueError, match="held_out has 2 rows"):
        plot.fit(model, x, y, held_out=[1, 2], ax=ax)


def test_a_note_reports_clipped_and_infinite_values(ax):
    plot.design_space(fidcore.DesignSpace([[1, 3], [2, 2], [1e200, 1]]), ax=ax)
    assert "sizes up to 1e+200 drawn as 1e+100" in rendered_text(ax)
    table = {"time": np.arange(9.0), "model": np.arange(9.0) + 1}
    result = fidcore.compare_table(table, actual="time", estimated="model")
    assert "2 infinite values not drawn" in rendered_text(
        plot.comparison(result, ax=Figure().subplots())
    )


def test_sweeps_draw_a_line_for_each_setting(space, table, ax):
    result = space.sweep(table[MODEL], TIME, s=[1000, 0], k=[1, 2])
    plot.sweep(result, ax=ax)
    assert ax.lines[1].get_ydata().tolist() == result.wfm_tau[::-1, 1].tolist()
    result = fidcore.alpha_sweep(table[MODEL], table[TIME], [0.5, 1, 2])
    ax = plot.alpha_sweep(result, target=TIME, ax=Figure().add_subplot())
    assert ax.lines[1].get_ydata().tolist() == result.odm.tolist()
    assert TIME in rendered_text(ax)


def test_without_axes_it_makes_a_figure(space):
    from matplotlib import pyplot  # noqa: PLC0415

    pyplot.switch_backend("agg")
    figure = plot.design_space(space).figure
    assert pyplot.fignum_exists(figure.number)
    pyplot.close(figure)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda space, ax: plot.design_space(space, y="power", ax=ax), "y: there is no objective"),
        (lambda space, ax: plot.design_space(space, picked=[True], ax=ax), "picked has 1 rows"),
        (lambda space, ax: plot.design_space(space, ax=[ax]), "ax must be one matplotlib Axes"),
        (lambda space, ax: plot.ranks(space, [1, 2], 0, ax=ax), "estimated has 2 rows"),
        (lambda space, ax: plot.profile({}, ax=ax), "profiles must be of type Profile"),
        (lambda space, ax: plot.comparison(space, ax=ax), "result must be of type Comparison or"),
        (
            lambda _, ax: plot.fit(fidcore.fit_ols([1, 2, 4], [1, 2, 3]), [1, 2], [1, 2], ax=ax),
            "X has 2 rows, but the model was fitted on 3",
        ),
    ],
)
def test_bad_arguments_are_named(space, ax, call, message):
    with pytest.raises(ValueError, match=message):
        call(space, ax)


def test_a_missing_extra_is_named():
    program = "import sys; sys.modules['matplotlib'] = None; import fidcore.plot"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert result.stderr.splitlines()[-1].endswith(b"install fidcore with its [plot] extra")


def test_groups_show_their_share_of_outliers(ax):
    labels, kept = [TIME, TIME, "b", "b"], [True, False, True, True]
    plot.groups(fidcore.group_summary([10] * 4, [11, 99, 12, 12], kept, labels), ax=ax)
    ax.figure.savefig(io.BytesIO())
    assert [bar.get_width() for bar in ax.patches] == [50, 0]


def test_groups_show_errors_past_100_percent(ax):
    summary = fidcore.group_summary([100] * 3, [1933, 105, 400], [1, 1, 0], list("abc"))
    plot.groups(summary, ax=ax)
    assert marked(ax, "D")[:, 0].tolist() == pytest.approx([300, 1833, 5])
    assert marked(ax, "o")[1, 0] == pytest.approx(1833)
    assert ax.get_xlim()[1] > 1833
    assert "1,833%" in rendered_text(ax)


def test_the_selection_curve_is_sorted_by_count(ax, rng):
    X = rng.random((60, 3))
    curve = fidcore.selection_curve(X, 1 + X @ [3, 1, 0] + rng.normal(0, 0.01, 60), [3, 1, 2])
    plot.selection_curve(curve, chosen=2, ax=ax)
    errors = dict(zip(curve.counts, curve.normalized_error, strict=True))
    assert ax.lines[0].get_xydata().tolist() == [[count, errors[count]] for count in (1, 2, 3)]
