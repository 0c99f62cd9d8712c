"""What all plots share: axes, colours, and labels that stay text."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter
from numpy.typing import ArrayLike, NDArray

from fidcore._display.words import counted, printable

# Okabe and Ito's palette, without its yellow.
BLUE, VERMILION, ORANGE, BLACK = "#0072B2", "#D55E00", "#E69F00", "#000000"
_PALETTE = [BLUE, VERMILION, "#009E73", "#CC79A7", ORANGE, "#56B4E9", BLACK]
GREY = "#777777"
_MARKERS = "os^Dv"
_DASHES = ("-", "--", "-.", ":")
# Column names may hold dollar signs and backslashes.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
_LONGEST_LABEL = 44
_LONGEST_TICK = 26
# Values that span more than this factor get a logarithmic axis.
_WIDE_SPAN = 30
_MOST_VECTOR_POINTS = 300
# Past this, or its inverse on a logarithmic axis, the arithmetic of matplotlib overflows.
_HUGE = 1e100


def axes(ax: Axes | None, size: tuple[float, float] = (5.6, 4.2)) -> Axes:
    if ax is None:
        from matplotlib import pyplot  # noqa: PLC0415 (a caller with axes needs no backend)

        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    elif not isinstance(ax, Axes):
        raise ValueError(f"ax must be one matplotlib Axes, not {type(ax).__name__}")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def expect(value: object, argument: str, *kinds: type) -> None:
    if not isinstance(value, kinds):
        wanted = " or ".join(kind.__name__ for kind in kinds)
        raise ValueError(f"{argument} must be of type {wanted}, not {type(value).__name__}")


def look(number: int) -> dict[str, Any]:
    """The colour, marker and dashes of one of several series."""
    choices = {"color": _PALETTE, "marker": _MARKERS, "linestyle": _DASHES}
    return {name: options[number % len(options)] for name, options in choices.items()}


def short(name: object, limit: int = _LONGEST_LABEL) -> str:
    """Long names lose their middle, since either end may tell them apart."""
    text = printable(str(name))
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[1 - limit // 2 :]}"


def label(ax: Axes, x: str, y: str = "") -> None:
    ax.set_xlabel(x, **PLAIN)
    ax.set_ylabel(y, **PLAIN)


def name_rows(ax: Axes, names: Iterable[object]) -> None:
    """From the top down."""
    texts = [short(name, _LONGEST_TICK) for name in names]
    ax.set_yticks(range(len(texts)), texts, **PLAIN)
    ax.set_ylim(max(len(texts), 1) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def legend(ax: Axes, entries: Mapping[Any, Artist]) -> None:
    texts = [short(name, _LONGEST_TICK) for name in entries]
    across = max(1, 66 // (5 + max(map(len, texts))))
    place: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": across}
    place |= {"frameon": False, "borderaxespad": 0.2, "borderpad": 0}
    place |= {"columnspacing": 1, "handletextpad": 0.3}
    # The texts go in afterwards, since matplotlib would drop those that start with "_".
    made = ax.legend(list(entries.values()), ["-"] * len(texts), fontsize="small", **place)
    for handle in made.legend_handles:
        if isinstance(handle, Line2D):
            handle.set_markersize(max(handle.get_markersize(), 4))
    for slot, text in zip(made.get_texts(), texts, strict=True):
        slot.set(text=text, **PLAIN)


def dots(ax: Axes, x: NDArray[Any], y: NDArray[Any], **style: Any) -> Line2D:
    """Markers of one colour, which draw many times faster than a scatter plot's."""
    style = {"marker": "o", "markeredgewidth": 0, "linestyle": "none", **style}
    return ax.plot(x, y, rasterized=len(x) > _MOST_VECTOR_POINTS, **style)[0]


def drawable(values: ArrayLike) -> NDArray[np.float64]:
    """With infinities left out, and huge values pulled in."""
    floats = np.asarray(values, dtype=np.float64)
    return np.where(np.isinf(floats), np.nan, floats.clip(-_HUGE, _HUGE))


def admit_undrawable(ax: Axes, values: ArrayLike) -> None:
    """Says on the plot what `drawable` does to these values, if anything."""
    sizes = np.abs(np.asarray(values, dtype=np.float64))
    lines = []
    if infinite := int(np.isinf(sizes).sum()):
        lines.append(f"{counted(infinite, 'infinite value')} not drawn")
    if len(huge := sizes[np.isfinite(sizes) & (sizes > _HUGE)]):
        lines.append(f"sizes up to {huge.max():.0e} drawn as {_HUGE:.0e}")
    if lines:
        style: dict[str, Any] = {"ha": "right", "va": "bottom", "color": VERMILION, "size": "small"}
        ax.text(0.99, 0.01, "\n".join(lines), transform=ax.transAxes, **style)


def dot_size(count: int) -> float:
    return float(np.clip(14 / max(count, 1) ** 0.2, 1.2, 6))


def scale_to(ax: Axes, side: str, values: NDArray[np.float64], ticks: int = 6) -> None:
    """Logarithmic if the values are positive and far apart."""
    values, axis = values[np.isfinite(values)], ax.xaxis if side == "x" else ax.yaxis
    low, high = (values.min(), values.max()) if len(values) else (0, 0)
    if 1 / _HUGE < low < high / _WIDE_SPAN:
        ax.set(**{f"{side}scale": "log"})
        steps = (1, 3) if low > high / 300 and ticks > 3 else (1,)
        axis.set_major_locator(LogLocator(subs=steps, numticks=ticks + 1))
    else:
        axis.set_major_locator(MaxNLocator(ticks, steps=(1, 2, 2.5, 5, 10)))
    plain_ticks(axis)


def percent_ticks(axis: Axis) -> None:
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:z,.6g}%"))
    axis.set_minor_formatter(NullFormatter())


def plain_ticks(axis: Axis) -> None:
    """Each tick says its whole value, since a shared factor would sit where the legend does."""

    def tick(value: float, _: int) -> str:
        for scale, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
            if max(scale, 1e4) <= abs(value) < 1e15:
                return f"{value / scale:.12g}{suffix}"
        return f"{value:z.12g}"

    axis.set_major_formatter(FuncFormatter(tick))
    axis.set_minor_formatter(NullFormatter())
