"""Each ordinary format gives the clean table, and what fidcore writes reads back the same."""

import bz2
import gzip
import io
import json
import lzma
import zipfile
from compression import zstd

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fidcore.io import _compression, read_table
from fidcore.io._writing import encode_table

TABLE = {"app": ["a", "b", "c"], "time": [12.5, 15.0, -18.25], "area": [9, 6, 700]}
FRAME = pd.DataFrame(TABLE)
CLEAN = FRAME.to_csv(index=False).encode()
NUMBERS = {name: TABLE[name] for name in ("time", "area")}


def written(write, *arguments, **options):
    write(file := io.BytesIO(), *arguments, **options)
    return file.getvalue()


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def read(content, *arguments, **options):
    content = content.encode() if isinstance(content, str) else content
    return read_table(io.BytesIO(content), *arguments, **options).to_dict(as_series=False)


FORMS = {
    "aligned": "app   time  area\na     12.5     9\nb     15.0     6\nc   -18.25   700\n",
    "title": "A sweep of the app by time and area\n\napp time area\na 12.5 9\nb 15 6\nc -18.25 700",
    "ruled": "app    time  area\n---  ------  ----\na      12.5     9\nb  15  6\nc  -18.25  700\n",
    "tabs and spaces": " app\t\ttime area\r\n a 12.5\t9 \r\nb\t\t15\t\t6\r\nc -18.25 700\r\n",
    "aligned commas": "app time area\na 12,5 9\nb 15,0 6\nc -18,25 700\n",
    "R": '"app" "time" "area"\n"3" "a" 12.5 9\n"1" "b" 15 6\n"2" "c" -18.25 700\n',
    "R with tabs": "app\ttime\tarea\n1\ta\t12.5\t9\n2\tb\t15\t6\n3\tc\t-18.25\t700\n",
    "R appended": '"app" "time" "area"\n"1" "a" 12.5 9\n'
    '"app" "time" "area"\n"2" "b" 15 6\n"3" "c" -18.25 700\n',
    "R with names": "app\ttime\tarea\nx\ta\t12.5\t9\ny\tb\t15\t6\nz\tc\t-18.25\t700\n",
    "R unquoted": "app time area\n1 a 12.5 9\n2 b 15 6\n3 c -18.25 700\n",
    "commas in a comment": "# app,time, area\na 12.5 9\nb 15 6\nc -18.25 700\n",
    "repeated index": FRAME.set_axis([0, 1, 0]).to_string(),
    "printed by pandas": FRAME.to_string(),
    "gnuplot": "# made by hand\n# app time area\na 12.5 9\n\n# a later run\nb 15 6\nc -18.25 700\n",
    "Markdown": "```\n|app|time|area|\n|:--|--:|--:|\n|a|12.5|9|\n|b|15|6|\n|c|-18.25|700|\n```\n",
    "spaced quotes": 'time, area, "app"\n12.5, 9, "a"\n15, 6, "b" \n-18.25, 700, "c"\n',
    **{orient: FRAME.to_json(orient=orient) for orient in ("columns", "index", "split", "table")},
    "indented JSON": FRAME.set_axis([7, 5, 6]).to_json(indent=2),
    "lists": json.dumps(TABLE),
    "records under a key": json.dumps({"version": 2, "runs": FRAME.to_dict("records")}),
    "Feather": written(FRAME.to_feather),
    "Arrow stream": written(pl.DataFrame(TABLE).write_ipc_stream),
    "npy": written(np.save, np.rec.fromarrays(TABLE.values(), names=[*TABLE])),
    "npz": written(np.savez_compressed, **TABLE, seed=3),
    "gzip": gzip.compress(CLEAN),
    "bzip2": bz2.compress(CLEAN),
    "xz": lzma.compress(CLEAN),
    "zstd": zstd.compress(CLEAN),
    "zip": zipped({"runs/": "", "runs/a.csv": CLEAN, "__MACOSX/runs/._a.csv": "\0"}),
    "zipped Parquet": zipped({"a.parquet": written(FRAME.to_parquet)}),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_table(form):
    assert read(FORMS[form], [*TABLE]) == TABLE
    whole = read(FORMS[form])
    assert {name: whole[name] for name in TABLE} == TABLE


def test_numpy_writes_matrices_without_labels():
    matrix = FRAME[[*NUMBERS]].to_numpy()
    for options in ({}, {"fmt": "%10.3f"}, {"delimiter": ",", "footer": "a, b, c, d, e, f, g, h"}):
        header = options.get("delimiter", " ").join(NUMBERS)
        assert read(written(np.savetxt, matrix, header=header, **options), [*NUMBERS]) == NUMBERS
    assert read(written(np.save, matrix.astype(">f8"))) == {"0": TABLE["time"], "1": TABLE["area"]}
    arrays = written(np.savez, x=matrix, y=[1, 2, 3], settings=[4, 5])
    assert read(arrays, ["x.1", "y"]) == {"x.1": TABLE["area"], "y": [1, 2, 3]}
    with pytest.raises(ValueError, match="'settings' has 2 rows, but others have 3"):
        read(arrays)


def test_wide_gaps_allow_spaces_in_cells():
    text = "core type  run time\nbig core        1.5\nsmall one       2\n"
    assert read(text) == {"core type": ["big core", "small one"], "run time": [1.5, 2]}
    assert read("name\nbig core\nsmall core\n") == {"name": ["big core", "small core"]}


@pytest.mark.parametrize(
    "text",
    [
        " id  time       core\n  1   9.5   big core\n  2   5.5   mid core\n  3   3.0 small core\n",
        " id  time    l2\n  1   9.5 16 KB\n  2   5.5 32 KB\n  4   3.0 64 KB\n",
        '"id","time"\n"x",1,2\n"y",3,4\n',
        "id time core\n1 9.5 big core\n2 5.5 mid core\n",
    ],
)
def test_a_space_in_a_label_never_shifts_the_columns(text):
    with pytest.raises(ValueError, match=r"row \d has \d"):
        read(text, ["id", "time"])


def test_one_object_of_objects_may_be_a_single_row():
    assert read('{"real": {"t": 1}, "model": {"t": 2}}', ["real.t"]) == {"real.t": [1]}
    assert read('{"real": {"t": 1}, "model": {"u": 2}}') == {"real.t": [1], "model.u": [2]}
    assert read('{"t": [1, 2], "seed": 3}', ["t"]) == {"t": [1, 2]}
    assert read('{"t": 1, "tiles": [4, 4]}', ["t"]) == {"t": [1]}
    assert read('{"t": {"a": 1, "b": 2}}') == {"index": ["a", "b"], "t": [1, 2]}


@pytest.mark.parametrize("start", ["x^2", "xڀ", "PAR1", "ARROW1", "BZh9", "%util", "#cores"])
def test_text_may_start_like_another_format(start, tmp_path):
    (file := tmp_path / "table.csv").write_text(f"{start},y\n1,2\n4,3\n", "utf-8")
    assert read_table(file).to_dict(as_series=False) == {start: [1, 4], "y": [2, 3]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a  b  c\nx  1  2\ny     3\nz  4  5\n", "row 3 has 2 of the header's 3 cells"),
        ("a b\n1 2\n3 4\n5 6 7\n", "row 4 has 3 cells"),
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), "several files, a.csv and b.csv"),
        (written(np.save, np.array([{}]), allow_pickle=True), "Object arrays cannot be loaded"),
        (FORMS["npy"].replace(b"'app'", b"'app "), "it is damaged"),
        (written(np.save, np.zeros((2, 2, 2))), "no array of one or two dimensions"),
        (FRAME.to_json(orient="values"), "row 1 is not a JSON object"),
        *((FORMS[form][:-12], "the stream: ") for form in ("xz", "zstd", "zip", "npy", "Feather")),
    ],
    ids=lambda each: each if isinstance(each, str) else "bytes",
)
def test_errors_name_their_cause(content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize("form", ["gzip", "bzip2", "xz", "zstd", "zip", "npz"])
def test_every_compression_has_the_same_limit(form, monkeypatch):
    monkeypatch.setattr(_compression, "_MAX_UNPACKED_GIB", 20 / 2**30)
    with pytest.raises(ValueError, match="unpacks to over"):
        read(FORMS[form])


@pytest.mark.parametrize("label", ["ΔV", "µ", "Ã©", "é", "日本", "ρ×2", "€"])
@pytest.mark.parametrize("end", ["\n", "\r"])
def test_valid_utf8_is_read_as_utf8(label, end):
    text = f"design,cycles,est\n{label},10,11\n{label},20,19\n".replace("\n", end)
    assert read(text)["design"] == [label] * 2
    assert read(json.dumps([{"design": label}], ensure_ascii=False))["design"] == [label]


def test_true_and_false_are_numbers_where_those_are_needed(cli, tmp_path):
    rows = [
        f"{flag},{at % 5},{2 + (at % 2) + 3 * (at % 5)}"
        for at, flag in enumerate(["False", "TRUE"] * 8)
    ]
    (file := tmp_path / "flags.csv").write_text("\n".join(["fast,ipc,watts", *rows, "n/a,1,1\n"]))
    assert read_table(file)["fast"].to_list() == [False, True] * 8 + [None]
    output = cli("fit", file, "--target watts --feature * --method ols --format csv")[1]
    assert read(output)["coef"] == pytest.approx([2, 1, 3])
    for limit in ("fast==1", "fast==true"):
        output = cli("front", file, "--objective watts --format json --constraint", limit)[1]
        assert [row["watts"] for row in json.loads(output)] == [3, 3]


def test_a_header_may_be_very_wide(tmp_path):
    names = [f"system.cpu{at}.dcache.overallMisses::total of core {at}" for at in range(20_000)]
    columns = [pl.Series([at, 0.5], strict=False) for at in range(len(names))]
    (file := tmp_path / "wide.csv").write_bytes(encode_table("csv", names, columns))
    assert read_table(file, names[-1]).to_series().to_list() == [19_999, 0.5]


def test_a_prediction_has_one_decimal_mark(cli, tmp_path):
    rows = [f"{at},5;{13 + at},{at}00;1.000,5;v1.2" for at in range(8)]
    (file := tmp_path / "table.csv").write_text("\n".join(["ipc;watts;mhz;tag", *rows, ""]))
    cli("fit", file, "--target watts --feature ipc --method ols -o", model := tmp_path / "m.json")
    again = read(cli("predict", model, file, "--format csv")[1])
    assert again["watts"] == pytest.approx(again.pop("predicted watts"))
    again = {name: again[name] for name in ("ipc", "watts", "mhz", "tag")}
    assert again == read_table(file).to_dict(as_series=False)


def test_a_label_with_a_comma_is_passed_on_as_it_is(cli, tmp_path):
    (file := tmp_path / "table.csv").write_text("tile;cycles\n4,4;10\n8,2;20\n")
    assert cli("front", file, "--objective cycles --format csv")[1] == 'tile,cycles\n"4,4",10\n'


LABELS = st.text(" ,;|\t\n\"'#%/=+-@.01aéΔ", max_size=5).map(lambda text: f"{text}x".strip())
CELLS = {
    pl.String: LABELS | st.sampled_from(["-", "'-", "#1", "007", "n/a"]),
    pl.Float64: st.floats(allow_nan=False, allow_infinity=False),
    pl.Int64: st.integers(-(2**63), 2**63 - 1),
    pl.Boolean: st.booleans(),
}


@settings(max_examples=settings.default.max_examples // 2)
@given(st.data(), st.sampled_from(["csv", "json"]), st.integers(1, 4))
def test_what_is_written_reads_back_the_same(data, style, height):
    def column(dtype, cells):
        return pl.Series(data.draw(st.lists(cells, min_size=height, max_size=height)), dtype=dtype)

    dtypes = data.draw(st.lists(st.sampled_from([*CELLS]), max_size=3))
    columns = [column(dtype, CELLS[dtype] | st.none()) for dtype in dtypes]
    columns.append(column(pl.Int64, st.integers(0, 9)))
    names = [f"{data.draw(LABELS)}{at}" for at in range(len(columns))]
    labels = [name for name, each in zip(names, columns, strict=True) if each.dtype == pl.String]
    table = read_table(io.BytesIO(encode_table(style, names, columns)), labels=labels)
    assert table.columns == names
    assert [each.to_list() for each in table] == [each.to_list() for each in columns]
