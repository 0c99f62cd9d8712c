"""HTML: the pages of `--html`, and tables in notebooks."""

import base64
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

import fidcore

EXAMPLES = Path(__file__).parents[2] / "examples"
MODELS = "--actual cycles --estimate power_law --estimate short_run --other area_kbit"
HOSTILE = "<script>'\"&$x_{$"


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data

    def pictures(self):
        """The text of each. It fails for an address that is not a well-formed, inline SVG."""
        files = (each.removeprefix("data:image/svg+xml;base64,") for each in self.addresses)
        trees = (ElementTree.fromstring(base64.b64decode(each, validate=True)) for each in files)
        return ["".join(tree.itertext()) for tree in trees]


@pytest.fixture
def report(cli, tmp_path):
    def run(*arguments, code=0):
        assert cli(*arguments, "--html", tmp_path / "page.html")[0] == code
        return Parsed((tmp_path / "page.html").read_text("utf-8"))

    return run


def test_the_score_page_opens_with_the_verdict_and_explains_each_picture(report):
    page = report("score", EXAMPLES / "caches/caches.csv", MODELS, "--min-fidelity 0.9", code=1)
    places = [
        page.text.index(each)
        for each in ("short_run is the best", "Failed", "front is found", "to 90% of front")
    ]
    assert places == sorted(places)
    assert len(page.pictures()) == page.tags.count("figcaption") == 7
    assert "area_kbit (lower is better)" in page.pictures()[3]


def test_the_fit_page(report):
    flags = "--target watts --feature ev_* --group workload"
    page = report("fit", EXAMPLES / "power/counters.csv", flags)
    assert page.text.index("does clearly better on all rows") < page.text.index("Held-out error")
    assert "turns on whether" in page.text
    for part in ("training range", "90% prediction interval", "whose hash is", "seed (0)"):
        assert part in page.text
    parts, observed, inclusion, alphas, _ = page.pictures()
    assert "(constant)" in parts
    assert "observed watts" in observed
    assert "held-out prediction of watts" in observed
    assert "ev_cycles" in inclusion
    assert "AODM" in alphas


def test_names_stay_text(report, tmp_path, rng):
    x = rng.random(60)
    names = [f"{HOSTILE}{end}" for end in ("a", "\x1b", "面积")]
    table = dict(zip(names, [x, x + rng.random(60), -x], strict=True)) | {"g": [HOSTILE, None] * 30}
    pl.DataFrame(table).write_parquet(file := tmp_path / "<b>.parquet")
    actual, estimate, other = names
    for page in (
        report("score", file, f"--actual {actual} --estimate {estimate} --other {other} --by g"),
        report("fit", file, f"--target {actual} --feature {estimate} --group g"),
    ):
        assert "script" not in page.tags
        assert f"{HOSTILE}\\x1b" in page.text
        assert "<b>.parquet" in page.text
        assert all(HOSTILE[:9] in each for each in page.pictures())


@pytest.mark.parametrize(
    "columns",
    [
        {"x": [1], "y": [1]},
        {"x": [1, 1], "y": [0, 0]},
        {"x": [0, 1, None], "y": [np.inf, None, 2]},
        {"x": [-1e308, 1e308, 5e-324], "y": [1e308, -np.inf, 0]},
    ],
)
def test_degenerate_tables_still_get_a_page(report, tmp_path, columns):
    pl.DataFrame(columns, strict=False).write_parquet(file := tmp_path / "table.parquet")
    assert report("score", file, "--actual x --estimate y").pictures()


def test_the_page_never_replaces_the_table_or_the_model(cli, tmp_path):
    (file := tmp_path / "table.csv").write_text("x,y\n1,1\n2,3\n3,4\n4,4\n")
    fit = "fit", file, "--target x --feature y"
    for arguments, message in [
        (("score", file, "--actual x --estimate y --html", file), "is the table itself"),
        ((*fit, "--html", tmp_path), "is a folder"),
        ((*fit, "--html", tmp_path / "no/page.html"), "there is no folder"),
        ((*fit, "-o", tmp_path / "out", "--html", tmp_path / "out"), "is the file of -o too"),
    ]:
        code, _, error = cli(*arguments)
        assert code == 2
        assert message in error
    assert list(tmp_path.iterdir()) == [file]


def test_results_are_tables_in_notebooks(rng):
    x, y = rng.random((2, 200))
    table = {HOSTILE: x, "y": y}
    space = fidcore.DesignSpace(table, s=1)
    named = [
        space,
        space.compare({HOSTILE: y}, HOSTILE),
        space.profile(y, HOSTILE),
        fidcore.score_table(table, actual="y", estimated=HOSTILE),
        fidcore.compare_table(table, actual="y", estimated=HOSTILE),
        fidcore.fit_ols({HOSTILE: x}, y),
        fidcore.cross_validate(x, y, groups=[HOSTILE + "a", HOSTILE + "b"] * 100),
    ]
    plain = [
        space.score(y, 0),
        space.sweep(y, 0),
        space.selection({0: y}),
        named[1].difference(HOSTILE, HOSTILE),
        named[4].standings[0],
        fidcore.top_k(x, y, 3),
        fidcore.alpha_sweep(x, y, [1]),
    ]
    for at, result in enumerate(named + plain):
        page = Parsed(result._repr_html_())
        assert {"table", "th", "td"} <= set(page.tags)
        assert "script" not in page.tags
        assert (HOSTILE in page.text) == (at < len(named))
