"""A messy file gives the same table as its clean form, or an error that names the cause."""

import gzip
import io
import json
import subprocess
import sys
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fidcore.io import read_table

CLEAN = "app,time,area\ncafé,1.5,2\nb,2.25,3000\n"
EXPECTED = {"time": [1.5, 2.25], "area": [2, 3000], "app": ["café", "b"]}


ROWS = [["app", "time", "area"], ["café", 1.5, 2], ["b", 2.25, 3000]]
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
LINES = "\n".join(map(json.dumps, RECORDS))
# These rows are longer than the sample from which a file's encoding is detected.
FILLER = "filler of a row,1,2\n" * 220_000


def workbook(merged=(), hidden=(), **sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(file)
    return file.getvalue()


def parquet():
    pl.DataFrame(RECORDS).write_parquet(file := io.BytesIO())
    return file.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, numbers=("time", "area"), labels=("app",), **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, numbers, numbers=numbers, labels=labels, **options).to_dict(
            as_series=False
        )

    return read


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", " , ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", "\n,,\n", ",\n")),
        CLEAN.rstrip(),
        CLEAN.replace("é", "e\u0301\u00a0"),
        CLEAN.replace("app,time,area", 'App, "TIME" , area '),
        f'Sweep of time, by area\n12" wafers\n\n{CLEAN}',
        "sep=;\napp;time;area\ncafé;1,5;2\nb;2,25;3.000\n",
        'app,time,area\ncafé,"1,5",2\nb,"2,25",3 000\n',
        'app,time,area\ncafé,+1.5,2.0\nb,225E-2,"3,000"\n',
        "app,time,area\r\ncafé,1.5,2\rb,2.25,3000\n",
        gzip.compress(CLEAN.encode("utf-16"), mtime=0),
        f"# {CLEAN}",
        LINES,
        f"\ufeff{LINES}\n\n".replace("\n", "\r\n").replace("2.25", '"2.25"'),
        gzip.compress(LINES.encode(), mtime=0),
        json.dumps(RECORDS, indent=2),
        parquet(),
        workbook(data=ROWS),
        workbook(data=[["Sweep"], [], *([None, *row] for row in ROWS), [], [" "]]),
        workbook(data=[*ROWS[:2], [], ["b ", "2.25", "3 000"]]),
        workbook(hidden=["old"], old=ROWS[:2], data=ROWS),
    ],
    ids=lambda content: repr(content[:20]) if isinstance(content, str) else "bytes",
)
def test_variants_give_the_clean_result(read, content):
    assert read(content) == EXPECTED
    stream = io.BytesIO(content if isinstance(content, bytes) else content.encode())
    assert read_table(stream).rows() == [tuple(row) for row in ROWS[1:]]


def test_columns_are_numbers_unless_they_are_text_or_have_leading_zeros():
    text = ",ID,Run time,ev_a,ev_b,kind,\n0,007,1.0,1,n/a,x,\n1,8,nan,2,3,4x,\n"
    whole = read_table(io.StringIO(text))
    assert whole.columns == ["column 1", "ID", "Run time", "ev_a", "ev_b", "kind"]
    assert whole.dtypes == [pl.Int64, pl.String, pl.Float64, pl.Int64, pl.Int64, pl.String]
    assert whole.row(1) == (1, "8", None, 2, 3, "4x")
    some = read_table(io.StringIO(text), ["EV*", "run_time"], numbers="id")
    assert some.to_dicts()[0] == {"ev_a": 1, "ev_b": None, "run_time": 1, "id": 7}
    with pytest.raises(ValueError, match="row 4, column 'a': '3 ms' is not a number"):
        read_table(io.StringIO("a\n1\n2\n3 ms\n"))


@pytest.mark.parametrize("end", ["café,1.5,2\n".encode("cp1252"), "a,1,2\rcafé,1.5,2".encode()])
def test_the_end_of_a_long_file_may_differ_from_its_start(read, end):
    found = read(f"app,time,area\n{FILLER}".encode() + end)
    assert (found["app"][-1], found["time"][-1]) == ("café", 1.5)


def test_a_row_that_lacks_only_the_columns_asked_for_still_counts(read):
    assert read("a,b\n1,x\n,y\n , \n\n2,\n", ["a"], []) == {"a": [1, None, 2]}


def test_stored_numbers_keep_their_value_beside_text_with_decimal_commas(read):
    content = workbook(data=[["a"], [1.234], ["2,5"], ["#DIV/0!"], [-1e-7]])
    for decimal in (None, ","):
        assert read(content, ["a"], [], decimal=decimal) == {"a": [1.234, 2.5, None, -1e-7]}


def test_the_sheet_is_the_one_with_the_columns(read):
    assert read(workbook(notes=[["time"], ["is in seconds"]], data=ROWS, blank=[])) == EXPECTED
    both = workbook(old=ROWS[:2], new=ROWS)
    with pytest.raises(ValueError, match="the sheets 'old' and 'new' are equally good matches"):
        read(both)
    assert read(both, sheet="new") == EXPECTED
    with pytest.raises(ValueError, match=r"no sheet 'nwe'\. Did you mean 'new'"):
        read(both, sheet="nwe")


def test_stored_numbers_among_labels_keep_their_spelling(cli, tmp_path):
    (file := tmp_path / "table.xlsx").write_bytes(
        workbook(data=[["x", "k"], [1, 1.5], [1, "a"], [1, "b"]])
    )
    assert read_table(file)["k"].to_list() == ["1.5", "a", "b"]
    assert "1,1.5" in cli("front", file, "--objective x --format csv")[1]


def test_a_row_of_numbers_is_a_header_only_if_it_is_named_or_counts_up():
    for text in ("1,2\n3,4\n", "a\n1,5\n2,5\n"):
        with pytest.raises(ValueError, match="does not look like a header"):
            read_table(io.StringIO(text))
    assert read_table(io.StringIO("1,2\n3,4\n"), "2").rows() == [(4,)]
    assert read_table(io.StringIO("0,1\n3,4\n")).rows() == [(3, 4)]


def test_what_only_looks_like_a_total_is_data(read):
    doubling = "".join(f"a,{2**step},{3 * 2**step}\n" for step in range(30))
    assert len(read(f"app,time,area\n{doubling}")["time"]) == 30
    assert read("app,time,area\n" + "sum,1,2\nb,3,5\n" * 3)["app"] == ["sum", "b"] * 3


def test_a_merged_label_fills_each_of_its_rows(read):
    content = workbook(["A2:A3"], data=[["g", "a"], [7, 1], [None, 2], ["007", 3], [1.5, 4]])
    assert read(content, ["a"], ["g"])["g"] == ["7", "7", "007", "1.5"]


def test_json_rows_may_nest_differ_and_hold_nan(read):
    lines = (
        '{"id": "007", "m": {"t": NaN}}\n\n{"m": {"t": 9007199254740993}, "more": [1]}\n{"id": 7}'
    )
    assert read(lines, ["m.t"], ["id"]) == {
        "m.t": [None, 2**53 + 1, None],
        "id": ["007", None, "7"],
    }


def test_files_of_a_glob_are_matched_by_name(tmp_path):
    (tmp_path / "a.csv").write_text("g,x\n7,1\n")
    (tmp_path / "b[1].csv").write_text("X;G\n2,5;007\n")
    (tmp_path / "c.csv").write_text("g,x\n")
    assert read_table(tmp_path / "*.csv").rows() == [("7", 1), ("007", 2.5)]
    assert read_table([tmp_path / "b[1].csv", tmp_path / "b*"], "x").rows() == [(2.5,)]
    for text, message in [
        ("g,x\n1,2\n1,3\n1,?!\n", r"d\.csv: row 4, column 'x'"),
        ("g,y\n1,2\n", r"d\.csv: there is no column 'x'"),
        ("g,x,z\n1,2,3\n", r"d\.csv: it has a column 'z', which the first file lacks"),
    ]:
        (tmp_path / "d.csv").write_text(text)
        with pytest.raises(ValueError, match=message):
            read_table(tmp_path / "*.csv")


def test_commands_take_several_files_and_standard_input(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text("x,y\n5,5\n")
    Path("b.jsonl").write_text('{"x": 6, "y": 6}\n{"x": 1, "y": 2}')
    last_line = cli("front a.csv b.* --objective x")[1].splitlines()[-1]
    assert last_line.split() == ["b.jsonl:2", "1", "2"]
    command = [sys.executable, "-m", "fidcore", "front", "-", "--objective=time", "--format=csv"]
    piped = subprocess.run(command, input=workbook(data=ROWS), capture_output=True, check=True)
    assert piped.stdout.decode() == "app,time,area\ncafé,1.5,2\n"


@given(
    st.sampled_from([CLEAN.encode(), LINES.encode(), parquet(), gzip.compress(b"a\n1", mtime=0)]),
    st.integers(0, 600),
    st.integers(0, 3) | st.just(10**6),
    st.text(',;\t"\r\n 1.e-{}[:\0é', max_size=6).map(str.encode) | st.binary(max_size=4),
)
def test_a_damaged_file_gives_a_table_or_a_message(content, at, removed, added):
    at %= len(content)
    try:
        found = read_table(io.BytesIO(content[:at] + added + content[at + removed :]))
    except ValueError as error:
        found = error
    assert isinstance(found, pl.DataFrame) or str(found).startswith("the stream: ")


def test_types_are_not_guessed_from_the_top(read):
    assert read("a\n" + "1\n" * 50_000 + "1.6\n", ["a"], [])["a"][-2:] == [1, 1.6]
    for end, last in [("n/a", None), (" 7", 7), ('"1,234.5"', 1234.5)]:
        assert read("a\n" + "1.5\n" * 2000 + end, ["a"], [])["a"][-2:] == [1.5, last]


def test_a_missing_marker_in_the_top_rows_does_not_hide_later_cells(read):
    top = "a,g\nn/a,NA\n" + "1,x\n" * 2000
    found = read(top + "-,x\n2.5,x\n", ["a"], ["g"])
    assert (found["a"][0], found["a"][-2:], found["g"][0]) == (None, [None, 2.5], "NA")
    with pytest.raises(ValueError, match="row 2003, column 'a': '3 ms' is not a number"):
        read(top + "3 ms,x\n", ["a"], ["g"])


@pytest.mark.parametrize("cell", ["#DIV/0!", "#N/A", "#NAME?", "n/a", "NA", "nan", "-", ""])
def test_a_missing_first_cell_is_not_a_comment(read, cell):
    found = pl.DataFrame(read(f"a,b\n1,2\n{cell},4\n", ["a", "b"], [])).fill_nan(None)
    assert found.rows() == [(1, 2), (None, 4)]


def test_decimal_commas_are_not_separators(read):
    assert read("a;b;c\n" + "1,5;2,25;3,0\n" * 3, [*"abc"], []) == {
        "a": [1.5] * 3,
        "b": [2.25] * 3,
        "c": [3] * 3,
    }


def test_integers_and_labels_stay_exact(read):
    found = read(f"a,g,h\n{2**53 + 1},007,10\nn/a,7,9\n", ["a"], ["g", "h"])
    assert found == {"a": [2**53 + 1, None], "g": ["007", "7"], "h": [10, 9]}


@pytest.mark.parametrize(
    ("cell", "mark", "value"), [("1,234", ".", 1234), ("1,234", ",", 1.234), ("1.234", ",", 1234)]
)
def test_an_ambiguous_number_needs_the_mark(read, cell, mark, value):
    content = f"a;b\n{cell};1\n5;2\n"
    with pytest.raises(ValueError, match=r"row 2, column 'a'.*decimal='\.' or decimal=','"):
        read(content, ["a"], [])
    assert read(content, ["a"], [], decimal=mark)["a"] == [value, 5]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("app,time,area\n\n", "no rows"),
        (b"PK\x03\x04\x00\x00\x81\x8d", "cannot be read as an Excel workbook"),
        (b"\x7fELF\x00\x00\x81\x8d\x00", "not a known format, or text"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "Compressed file ended"),
        (f"{LINES}\n{{", "line 3 is not JSON"),
        (f"{CLEAN}c\0,1,2", "line 4 has a NUL character"),
        (CLEAN.replace("café", "Total"), "row 2 is labelled 'Total'"),
        (CLEAN + "b total,1,2\nc,1,2\nc,1,2\nc,1,2\nb total,1,2\n", "row 8 is labelled 'b total'"),
        ("app\ttime\tarea\tunread\na\t1.234\t2\t2,5\n", "'1.234' could have a decimal mark"),
        (f"{LINES}\n7", "row 3 is not a JSON object"),
        (workbook(data=[*ROWS, ["Total", 3.75, 3002]]), "row 4 is labelled 'Total'"),
        (workbook(data=[[], *ROWS, ["c", True, 1]]), "row 5, column 'time': 'True' is not a"),
        ("app,time,area\n" + "a,1.5,2\n" * 6 + "Summe,9,12\n", "row 8 holds totals"),
        (f"{CLEAN}c,1,5,,4\n", "row 4 has 5 cells"),
        (b"PAR1 and no more", "table.csv: "),
        ("app,tiem,area\na,1,2\n", "no column 'time'. Did you mean 'tiem'"),
        ("app,time,area,time\na,1,2,3\n", "columns 2 and 4 both match 'time'"),
        (f"Title\n{CLEAN}\nc,12 ms,4\n", "row 6, column 'time': '12 ms' is not a number"),
        (f'{CLEAN}c,"1,5",4\n', "row 4, column 'time': '1,5' does not have the decimal mark"),
        (f"{CLEAN}c,1,5,4\n", "row 4 has 4 cells, but the header has 3"),
        (f"{CLEAN}c,1,5,4,5\n", "row 4 has 5 cells"),
        (f'{CLEAN}"c,1,4\nd,1,2\n', "row 4 has a quote that is not closed"),
        (f'{CLEAN}12" wafer,1,4\nd,1,2\n', "stray quote, in row 4"),
        (f"{CLEAN}Total,3.75,3002\n", "row 4 is labelled 'Total'"),
    ],
    ids=lambda each: each if isinstance(each, str) else "bytes",
)
def test_errors_name_their_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("absent.csv", {}, r"absent\.csv: No such file"),
        ("*.absent", {}, "no file matches"),
        (".", {}, "is a folder; name its files"),
        ([], {}, "source names no file"),
        (7, {}, "source must be a path"),
        (io.StringIO(CLEAN), {"decimal": ";"}, "decimal must be"),
        (io.StringIO(CLEAN), {"sheet": "a"}, "it is not an Excel workbook"),
        (io.StringIO(CLEAN), {"columns": [1]}, "columns must be names"),
    ],
)
def test_bad_arguments_are_named(source, options, message):
    with pytest.raises(ValueError, match=message):
        read_table(source, **options)


def test_an_infinite_objective_is_named(cli, tmp_path):
    (tmp_path / "table.csv").write_text(f"{CLEAN}c,inf,4\n")
    code, _, error = cli("score", tmp_path / "table.csv", "--actual time --estimate area")
    assert code == 2
    assert "row 4, column 'time': 'inf' is infinite" in error


def test_late_cells_can_still_make_a_column_text(tmp_path):
    rows = [f"{at},{at},x{at},{at}.5" for at in range(1500)]
    (tmp_path / "a.csv").write_text("\n".join(["id,n,name,time", *rows, "007,1,y,2"]))
    table = read_table(tmp_path / "a.csv")
    assert (table.row(0), table.row(-1)) == (("0", 0, "x0", 0.5), ("007", 1, "y", 2))
    for line in ("1, 01,y,2", '1,"01",y,2'):
        (tmp_path / "a.csv").write_text("\n".join(["id,n,name,time", *rows, line]))
        assert read_table(tmp_path / "a.csv")["n"][-1] == "01"


@pytest.mark.parametrize("options", [{}, {"columns": [], "numbers": "a"}])
def test_rows_far_below_plain_ones_are_checked_as_closely(tmp_path, options):
    def with_last(row):
        (path := tmp_path / "long.csv").write_text("a,b,c\n" + "1,2.5,x\n" * 3000 + row + "\n")
        return read_table(path, **options)["a"][-1]

    for row, value in (("7,2,y,,", 7), ("n/a,2,y", None), (" 7 ,2,y", 7), ("7.5,2,y", 7.5)):
        assert with_last(row) == value
    assert with_last("007,2,y") == (7 if options else "007")
    for row in ("7,2,y,z", "7,2,y,,z", "7,2,y,,,,z"):
        with pytest.raises(ValueError, match=r"row 3002 has \d cells"):
            with_last(row)
