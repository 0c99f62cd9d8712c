"""Files as people save them give the clean result, or a message that names the cause."""

import polars as pl
import pytest

from fidcore.io._table import read_table

CLEAN = "app,time,area\ncafé,1.5,2\nb,2.25,3000\n"
EXPECTED = {"time": [1.5, 2.25], "area": [2, 3000], "app": ["café", "b"]}


@pytest.fixture
def read(tmp_path):
    def read(content, numeric=("time", "area"), labels=("app",), **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        columns = read_table(path, numeric=numeric, labels=labels, **options).columns
        return {name: column.to_list() for name, column in columns.items()}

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
    ],
)
def test_variants_give_the_clean_result(read, content):
    assert read(content) == EXPECTED


def test_types_are_not_guessed_from_the_top(read):
    assert read("a\n" + "1\n" * 50_000 + "1.6\n", ["a"], [])["a"][-2:] == [1, 1.6]


@pytest.mark.parametrize("cell", ["#DIV/0!", "#N/A", "#NAME?", "n/a", "NA", "nan", "-", ""])
def test_a_missing_first_cell_is_no_comment(read, cell):
    found = pl.DataFrame(read(f"a,b\n1,2\n{cell},4\n", ["a", "b"], [])).fill_nan(None)
    assert found.rows() == [(1, 2), (None, 4)]


def test_decimal_commas_are_no_separators(read):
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
    with pytest.raises(ValueError, match=r"row 2, column 'a'.*--decimal"):
        read(content, ["a"], [])
    assert read(content, ["a"], [], decimal=mark)["a"] == [value, 5]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("app,time,area\n\n", "no rows"),
        (b"PK\x03\x04\x00\x00\x81\x8d", "neither Parquet nor text"),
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
        (f"{CLEAN}c,inf,4\n", "row 4, column 'time': 'inf' is infinite"),
    ],
)
def test_faults_are_named(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content, finite=["time"])


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"absent\.csv: No such file"):
        read_table(tmp_path / "absent.csv", numeric=["a"])
