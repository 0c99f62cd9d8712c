"""Renders a report as one HTML page, which holds everything that it shows."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from importlib.resources import files
from typing import NamedTuple

import jinja2
import matplotlib.style
from markupsafe import Markup
from matplotlib.figure import Figure

from fidcore import __version__
from fidcore._display.report import Note
from fidcore._display.text import TextTable
from fidcore._display.words import printable
from fidcore._input.options import option

MAX_TABLE_ROWS = 1000
_OPEN_NOTES = 4
_STYLE = {
    # Text is left to the browser, whose fonts have every script.
    "svg.fonttype": "none",
    "svg.hashsalt": "fidcore",
    "font.sans-serif": ["Liberation Sans", "Arial", "Helvetica", "DejaVu Sans"],
    "font.size": 10.5,
}


class Picture(NamedTuple):
    title: str
    how_to_read: str
    draw: Callable[..., object]
    """A function that draws on the axes that it is given as `ax`."""
    size: tuple[float, float] = (4.2, 3.5)
    is_wide: bool = False
    """Whether it takes a row of the page to itself."""


class Section(NamedTuple):
    title: str
    lead: Sequence[str] = ()
    table: TextTable | None = None
    pictures: Sequence[Picture] = ()
    is_folded: bool = False
    is_minor: bool = False
    """Whether it is one of a list of sections, under the heading before them."""
    is_lead: bool = False
    """Whether it comes before the notes."""


class Page(NamedTuple):
    title: str
    about: str
    """A line on the data and the options."""
    verdict: str
    sections: Sequence[Section]
    failures: Sequence[Note] = ()

    def html(self, source: str, notes: Sequence[Note]) -> str:
        environment = jinja2.Environment(
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
            undefined=jinja2.StrictUndefined,
            finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
        )
        template = files(__package__).joinpath("page.html").read_text("utf-8")
        return environment.from_string(template).render(
            page=self,
            source=source,
            notes=notes,
            open_notes=_OPEN_NOTES,
            image=_image,
            limit=MAX_TABLE_ROWS,
            all_rows=option("to_dicts()"),
            version=__version__,
        )


def _image(picture: Picture) -> str:
    """Returns a data URL. An SVG that is shown as an image can run no script and load nothing."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure, svg = Figure(picture.size, layout="constrained"), io.BytesIO()
        picture.draw(ax=figure.add_subplot())
        figure.savefig(svg, format="svg", dpi=200, metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
