"""The axes, colours, labels and scales that all plots share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter
from numpy.typing import ArrayLike, NDArray

from fidcore._display.words import counted, printable

# These are Okabe and Ito's colours for colour-blind readers, without their yellow.
BLUE, VERMILION, ORANGE, BLACK = "#0072B2", "#D55E00", "#E69F00", "#000000"
_PALETTE = [BLUE, VERMILION, "#009E73", "#CC79A7", ORANGE, "#56B4E9", BLACK]
GREY = "#777777"
_MARKERS = "os^Dv"
_DASHES = ("-", "--", "-.", ":")
# Column names may contain dollar signs and backslashes, which matplotlib would read as TeX.
_LITERAL_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
_LONGEST_LABEL = 44
_LONGEST_TICK = 26
_LEGEND_LETTERS_PER_INCH = 16
_LOG_SCALE_RATIO = 30
_MAX_VECTOR_POINTS = 300
# Matplotlib can overflow on larger values, or on values below the inverse on a logarithmic axis.
_MAX_DRAWN = 1e100


def prepare(ax: Axes | None, size: tuple[float, float] = (5.6, 4.2)) -> Axes:
    """Styles `ax` and returns it. If it is None, this makes a figure of `size` inches."""
    if ax is None:
        from matplotlib import pyplot  # noqa: PLC0415 (a caller with axes needs no backend)

        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    elif not isinstance(ax, Axes):
        raise ValueError(f"ax must be one matplotlib Axes, not {type(ax).__name__}")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def check_type(value: object, argument: str, *kinds: type) -> None:
    if not isinstance(value, kinds):
        wanted = " or ".join(kind.__name__ for kind in kinds)
        raise ValueError(f"{argument} must be of type {wanted}, not {type(value).__name__}")


def numbered_series[T](given: Any, argument: str, kind: type[T]) -> list[tuple[int, Any, T]]:
    """Gives the number and name of each result in a mapping, where None only takes up a number."""
    named = enumerate(given.items() if isinstance(given, Mapping) else [("", given)])
    series = [(number, name, each) for number, (name, each) in named if each is not None]
    for value in [each for _, _, each in series] or [None]:
        check_type(value, argument, kind)
    return series


def series_style(number: int) -> dict[str, Any]:
    """Returns the colour, marker and dashes for the series with this number."""
    choices = {"color": _PALETTE, "marker": _MARKERS, "linestyle": _DASHES}
    return {name: options[number % len(options)] for name, options in choices.items()}


def shorten(name: object, limit: int = _LONGEST_LABEL) -> str:
    """Cuts the middle out of a long name, since names often differ only at one end."""
    text = printable(str(name))
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[1 - limit // 2 :]}"


def set_labels(ax: Axes, x: str, y: str = "") -> None:
    ax.set_xlabel(x, **_LITERAL_TEXT)
    ax.set_ylabel(y, **_LITERAL_TEXT)


def label_rows(ax: Axes, names: Iterable[object]) -> None:
    """Puts one name on the y axis for each row, with the first at the top."""
    texts = [shorten(name, _LONGEST_TICK) for name in names]
    ax.set_yticks(range(len(texts)), texts, **_LITERAL_TEXT)
    ax.set_ylim(max(len(texts), 1) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def label_cells(ax: Axes, places: Sequence[int], names: Iterable[object]) -> None:
    """Names the same rows and columns of a square image."""
    texts = [shorten(name, _LONGEST_TICK) for name in names]
    style = {"size": "small", **_LITERAL_TEXT}
    ax.set_yticks(places, texts, **style)
    ax.set_xticks(places, texts, rotation=45, ha="right", rotation_mode="anchor", **style)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)


def legend(ax: Axes, entries: Mapping[Any, Artist] | Sequence[tuple[Any, Artist]]) -> None:
    """Puts the legend above the axes, in as many columns as their width allows."""
    names, handles = zip(
        *(entries.items() if isinstance(entries, Mapping) else entries), strict=True
    )
    texts = [shorten(name, _LONGEST_TICK) for name in names]
    room = _LEGEND_LETTERS_PER_INCH * ax.get_window_extent().width / ax.figure.dpi
    columns = max(1, int(room) // (6 + max(map(len, texts))))
    place: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": columns}
    place |= {"frameon": False, "borderaxespad": 0.2, "borderpad": 0}
    place |= {"columnspacing": 1, "handletextpad": 0.3}
    # Matplotlib would drop a label that starts with "_", so the labels are set afterwards.
    drawn = ax.legend(handles, ["-"] * len(texts), fontsize="small", **place)
    for handle in drawn.legend_handles:
        if isinstance(handle, Line2D):
            handle.set_markersize(max(handle.get_markersize(), 4))
    for placeholder, text in zip(drawn.get_texts(), texts, strict=True):
        placeholder.set(text=text, **_LITERAL_TEXT)


def dots(ax: Axes, x: NDArray[Any], y: NDArray[Any], **style: Any) -> Line2D:
    """Draws markers as a line without segments, which is much faster than `Axes.scatter`."""
    style = {"marker": "o", "markeredgewidth": 0, "linestyle": "none", **style}
    return ax.plot(x, y, rasterized=len(x) > _MAX_VECTOR_POINTS, **style)[0]


def rings(ax: Axes, x: NDArray[Any], y: NDArray[Any], width: float = 1, **style: Any) -> Line2D:
    return dots(ax, x, y, markerfacecolor="none", markeredgewidth=width, **style)


def drawable(values: ArrayLike) -> NDArray[np.float64]:
    """Replaces infinities with NaN, which is not drawn, and clips values that would overflow."""
    floats = np.asarray(values, dtype=np.float64)
    return np.where(np.isinf(floats), np.nan, floats.clip(-_MAX_DRAWN, _MAX_DRAWN))


def note_undrawable(ax: Axes, values: ArrayLike) -> None:
    """Adds a note to the plot if `drawable` drops or clips any of these values."""
    sizes = np.abs(np.asarray(values, dtype=np.float64))
    lines = []
    if infinite := int(np.isinf(sizes).sum()):
        lines.append(f"{counted(infinite, 'infinite value')} not drawn")
    if len(huge := sizes[np.isfinite(sizes) & (sizes > _MAX_DRAWN)]):
        lines.append(f"sizes up to {huge.max():.0e} drawn as {_MAX_DRAWN:.0e}")
    if lines:
        style: dict[str, Any] = {"ha": "right", "va": "bottom", "color": VERMILION, "size": "small"}
        ax.text(0.99, 0.01, "\n".join(lines), transform=ax.transAxes, **style)


def dot_size(count: int) -> float:
    return float(np.clip(14 / max(count, 1) ** 0.2, 1.2, 6))


def choose_scale(ax: Axes, side: str, values: ArrayLike, ticks: int = 6) -> None:
    """Makes the "x" or "y" axis logarithmic if the values are positive and span a wide range."""
    values, axis = drawable(values), ax.xaxis if side == "x" else ax.yaxis
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if len(values) else (0, 0)
    if 1 / _MAX_DRAWN < low < high / _LOG_SCALE_RATIO:
        ax.set(**{f"{side}scale": "log"})
        steps = (1, 3) if low > high / 300 and ticks > 3 else (1,)
        axis.set_major_locator(LogLocator(subs=steps, numticks=ticks + 1))
    else:
        axis.set_major_locator(MaxNLocator(ticks, steps=(1, 2, 2.5, 5, 10)))
    number_ticks(axis)


def percent_ticks(axis: Axis) -> None:
    axis.set_major_formatter(lambda value, _: f"{value:z,.6g}%")
    axis.set_minor_formatter(NullFormatter())


def number_ticks(*axes: Axis) -> None:
    """Labels each tick with its full value, since a shared multiplier would overlap the legend."""
    for axis in axes:
        axis.set_major_formatter(lambda value, _: _with_suffix(value))
        axis.set_minor_formatter(NullFormatter())


def _with_suffix(value: float) -> str:
    for scale, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if max(scale, 1e4) <= abs(value) < 1e15:
            return f"{value / scale:.12g}{suffix}"
    return f"{value:z.12g}"
