"""A row that is not a design gives the clean result, or a message with the row."""

import io
import json
import os

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from test_files import workbook

from fidcore.io import read_table

HEADER = "design,time,area,model"
ROWS = [
    "a,12.5,9,12.0",
    "b,15.0,6,16.5",
    "c,18.5,7,17.0",
    "d,24.0,4,22.5",
    "e,31.0,3,33.0",
    "f,29.5,5,28.0",
]
NUMBERS = ["time", "area", "model"]
VALUES = np.array([row.split(",")[1:] for row in ROWS], float)
STATISTICS = {
    "Summe": np.sum,
    "moyenne": np.mean,
    "median": np.median,
    "std": lambda values: np.std(values, ddof=1),
    "min": np.min,
    "max": np.max,
    "variance": np.var,
    "GM": stats.gmean,
    "p90": lambda values: np.percentile(values, 90),
    "count": len,
    "IQR": stats.iqr,
    "": np.mean,
}


def text(*rows):
    return "\n".join([*rows, ""])


def read(content, columns=None, **options):
    file = io.StringIO(content) if isinstance(content, str) else io.BytesIO(content)
    return read_table(file, columns, **options).rows()


def with_line(line, at):
    return text(HEADER, *ROWS[:at], line, *ROWS[at:])


@pytest.mark.parametrize(
    "line",
    [
        "# note",
        "# a note,,,",
        '# 12" wafers, 3, and, a, few, more, commas, than, cells',
        "// run 2 of 3",
        "#x,1.0",
        "Generated on 3 May",
        "```",
        "-,-,-,-",
        ",-,-,-",
        "==========",
        HEADER,
        f"\ufeff{HEADER}",
    ],
)
@pytest.mark.parametrize("at", [0, 3, 6])
def test_a_line_that_cannot_be_a_design_is_skipped(line, at):
    for columns in (None, NUMBERS):
        assert read(with_line(line, at), columns) == read(text(HEADER, *ROWS), columns)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("#x,1.0,1,1.0", "may be a design or a comment"),
        ("// x,1.0,1,1.0", "may be a design or a comment"),
        ('"%x","1.0","1","1.0"', "may be a design or a comment"),
        ("g,8,2", "has 3 of the header's 4 cells"),
        ('"g,h",8,', "has 3 of the header's 4 cells"),
        ("big core;8;2;1", "has 1 of the header's 4 cells"),
        ("#x,1.0,1,1.0,", "may be a design or a comment"),
        ("g", "has 1 of the header's 4 cells"),
        (",s,mm2,s", "'s' is not a number"),
        ("design,area,time,model", "'area' is not a number"),
    ],
)
@pytest.mark.parametrize("at", [0, 3, 6])
def test_a_line_that_could_be_a_design_is_refused(line, message, at):
    with pytest.raises(ValueError, match=rf"row {at + 2}\b.*{message}"):
        read(with_line(line, at), NUMBERS)


def test_rows_far_down_and_under_cells_of_several_lines_are_told_apart(tmp_path):
    top = text(HEADER, '"two\nlines",1,2,3', *ROWS * 400)
    assert len(read(top + "# note\n\n" + text(HEADER, *ROWS), NUMBERS)) == 2407
    for line in ("#x,1,1,1", "g,8,2"):
        with pytest.raises(ValueError, match="row 2403 "):
            read(top + text(line, *ROWS), NUMBERS)


def test_the_user_can_say_what_a_comment_is(cli, tmp_path):
    content = with_line("#x,1.0,1,1.0", 3)
    assert read(content, comment="#") == read(text(HEADER, *ROWS))
    assert read(content, comment="none")[3] == ("#x", 1, 1, 1)
    assert read(with_line("; x,1,1,1", 2), comment=";") == read(text(HEADER, *ROWS))
    assert read(text("id,x", "#1,5", "#2,6")) == [("#1", 5), ("#2", 6)]
    sheet = workbook(data=[["id", "x"], ["a", 1], ["#b", 2], ["# a note"], ["-", "-"], ["id", "x"]])
    assert read(sheet, comment="#") == [("a", 1)]
    with pytest.raises(ValueError, match="row 3 may be a design or a comment"):
        read(sheet)
    (file := tmp_path / "table.csv").write_text(content)
    assert "--comment '#'" in cli("front", file, "--objective time")[2]
    output = cli("front", file, "--objective time --comment #")[1]
    assert output.splitlines()[-1].split()[:2] == ["2", "a"]


def test_rows_may_stop_short_if_most_do():
    content = text("design,time,note", "a,1", "b,2,slow", "c,3", "d,4")
    assert read(content) == [("a", 1, None), ("b", 2, "slow"), ("c", 3, None), ("d", 4, None)]
    with pytest.raises(ValueError, match="row 6 has 1 of"):
        read(content + "e")


def test_a_file_cut_in_its_last_number_is_refused():
    whole = text(HEADER, *ROWS)
    assert read(whole.rstrip()) == read(whole)
    with pytest.raises(ValueError, match="row 8 has 3 of"):
        read(whole + "g,8,2")
    for last in ("g,40,2,1.5", "g,40,2,9"):
        assert len(read(whole + last)) == 7
    with pytest.raises(ValueError, match="row 7 seems to stop in the middle"):
        read(whole.removesuffix("8.0\n"))


@pytest.mark.parametrize(
    "above",
    [
        ["design,time,area,old", *ROWS],
        ["design,time", "p,5"],
        ROWS[:1],
    ],
)
def test_a_table_above_the_header_is_refused(above):
    with pytest.raises(
        ValueError, match=f"looks like a design.*header is on line {len(above) + 1}"
    ):
        read(text(*above, HEADER, *ROWS), NUMBERS)


def test_settings_and_comments_above_the_header_are_skipped():
    above = "seed,42", "cores,4,2000", "#design,area,time,model", "#z,1,1,1"
    for columns in (None, NUMBERS):
        assert read(text(*above, HEADER, *ROWS), columns) == read(text(HEADER, *ROWS), columns)


@pytest.mark.parametrize("label", STATISTICS)
def test_a_footer_of_statistics_is_refused(label):
    footer = [label, *(round(float(STATISTICS[label](each)), 2) for each in VALUES.T)]
    for columns in (None, NUMBERS[:2]):
        with pytest.raises(ValueError, match="row 8 holds totals or statistics"):
            read(with_line(",".join(map(str, footer)), 6), columns)


@pytest.mark.parametrize("label", ["min", "max", "median", "count"])
def test_a_footer_is_found_among_designs_with_names(label):
    names = ["base", "big_l2", "fft", "wide issue", "stencil", "lu"]
    rows = [name + row[1:] for name, row in zip(names, ROWS, strict=True)]
    footer = [label, *(str(STATISTICS[label](each)) for each in VALUES.T)]
    with pytest.raises(ValueError, match="row 8 holds totals or statistics"):
        read(text(HEADER, *rows, ",".join(footer)), NUMBERS[:2])


def test_statistics_are_found_in_any_form_and_place(rng):
    frame = pd.DataFrame(rng.lognormal(3, 1, (300, 3)).round(3), columns=NUMBERS)
    frame.index = [f"run{at}" for at in range(300)]
    middle = frame.median().to_frame("Mitte").T
    groups = frame.set_axis(["fft"] * 150 + ["lu"] * 150)
    subtotals = [
        pd.concat([each, each.sum().to_frame("Σ").T]) for _, each in groups.groupby(level=0)
    ]
    own = pd.DataFrame([[frame["time"].sum(), frame["area"].mean(), None]], ["all"], NUMBERS)
    for content in (
        pd.concat([frame, frame.describe().round(2)]).to_csv(),
        pd.concat([frame, middle]).to_csv(sep=";", decimal=","),
        pd.concat([frame, frame.std().to_frame().T]).to_csv(index=False),
        pd.concat([frame, middle]).to_json(),
        pd.concat([frame, middle]).to_string(),
        pd.concat([frame.std().to_frame("spread").T, frame]).to_csv(),
        pd.concat(subtotals).to_csv(),
        pd.concat([frame, own]).to_csv(),
        workbook(data=[["id", *NUMBERS], *pd.concat([frame, middle]).itertuples()]),
    ):
        with pytest.raises(ValueError, match=r"row \d+ holds totals or statistics"):
            read(content, NUMBERS)


@pytest.mark.parametrize("size", [6, 500])
def test_summaries_are_found_above_between_and_for_each_group(rng, size):
    frame = pd.DataFrame(rng.lognormal(3, 1, (3 * size, 3)).round(3), columns=NUMBERS)
    frame.index = [f"run{at}" for at in range(len(frame))]
    deciles = frame.describe(np.arange(1, 10) / 10)
    grouped = frame.assign(app=np.repeat(["w1", "w2", "w3"], size))
    spreads = grouped.groupby("app").std().reset_index().set_axis(["spread"] * 3)
    parts = [grouped[at * size : (at + 1) * size] for at in range(3)]
    for table in (
        pd.concat([deciles, frame]),
        pd.concat([frame, deciles]),
        pd.concat([frame[:size], frame[:size].agg(["std", "skew"]), frame[size:]]),
        pd.concat([frame, frame.agg(["kurt"])]),
        pd.concat([grouped, spreads]),
        pd.concat([each for at in range(3) for each in (parts[at], spreads[at : at + 1])]),
    ):
        for content in (table.to_csv(), table.to_parquet()):
            with pytest.raises(ValueError, match=r"row \d+ holds totals or statistics"):
                read(content, [], numbers=NUMBERS)
            assert len(read(content, [], numbers=NUMBERS, comment="none")) == len(table)


def test_the_footer_of_a_long_file_is_found(rng):
    values = rng.random(40_000).round(4)
    rows = [f"run{at},{value},{2 - value**2}" for at, value in enumerate(values)]
    for last, message in [(f"std,{values.std()},", "holds totals"), ("Total,1,2", "is labelled")]:
        with pytest.raises(ValueError, match=f"row 40002 {message}"):
            read(text("id,a,b", *rows, last, ""), ["a", "b"])
    with pytest.raises(ValueError, match="row 2 is labelled"):
        read(text("id,a,b", "Total,1,2", *rows), ["a", "b"])
    with pytest.raises(ValueError, match="row 40002 holds totals"):
        read(text("id,a,b", *rows, f"run0,{values.sum()},{(2 - values**2).sum()}"), ["a", "b"])


def test_designs_that_resemble_statistics_are_read():
    grid = [f"{a},{b},{c}" for a in (1, 2, 4) for b in (16, 32, 64) for c in (0.5, 1.5)]
    counting = [f"{at},{at},{0.1 * 2**at}" for at in range(60)]
    centred = [
        f"{kb},{0.025 + kb / 20:.3f},{0.012 + kb / 80:.3f}" for kb in (32, 16, 48, 8, 56, 24, 40)
    ]
    for rows in (grid, counting, centred, [*grid, "2,32,1.5"]):
        assert len(read(text("a,b,c", *rows))) == len(rows)
    for line in ("median,19.5,8,21.5", "max,14.0,8,13.5", "g,31.0,3,33.0"):
        assert len(read(with_line(line, 6))) == 7


@pytest.mark.parametrize("line", ["unit,-,-,-", "Source: the lab,,,"])
def test_a_note_makes_no_group(cli, tmp_path, line):
    (file := tmp_path / "table.csv").write_text(text(HEADER, line, *ROWS * 2))
    code, _, error = cli("score", file, "--actual time --estimate model --by design")
    assert code == 2
    assert "row 2, column 'design'" in error
    assert (
        cli("front", file, "--objective time --objective area --by design --failed blank")[0] == 0
    )


def test_a_label_has_one_spelling_in_all_files(cli, tmp_path):
    def groups(*labels):
        for at, label in enumerate(labels):
            (tmp_path / f"{at}.csv").write_text(text("g;x;y", f"{label};1;1", f"{label};2;3"))
        flags = "--actual x --estimate y --by g --format json"
        code, output, error = cli("score", tmp_path / "*.csv", flags)
        return error if code else [(row["g"], row["n"]) for row in json.loads(output)]

    assert groups("64", "64.0", "128.0") == [("128.0", 2), ("64", 4)]
    assert groups("64", "64,0", "128") == [(64, 4), (128, 2)]
    assert groups("7", "007", "7.5") == [("007", 2), ("7", 2), ("7.5", 2)]
    assert groups("True", "true", "TRUE") == [("true", 6)]
    assert "'1.10' and '1.1' may be one label or two" in groups("1.1", "1.10", "2")


def test_a_file_with_several_names_is_read_once(tmp_path):
    (file := tmp_path / "a.csv").write_text(text(HEADER, *ROWS))
    (tmp_path / "b.csv").symlink_to(file)
    os.link(file, tmp_path / "c.csv")
    assert len(read_table([tmp_path / "*.csv", tmp_path / ".." / tmp_path.name / "a.csv"])) == 6


def test_a_heading_may_be_merged_down():
    content = workbook(["A1:A2", "B1:B2"], data=[["x", "y"], [], [1, 2], [2, 3]])
    assert read(content) == [(1, 2), (2, 3)]
