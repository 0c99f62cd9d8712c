"""A heat map of a metric between every two columns."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from fidcore import FidelityMatrix
from fidcore._display.words import METRIC_NAMES, figure
from fidcore.plot import _axes

# Past these numbers of columns, the cells are too small for their values, and then for their names.
_MAX_WRITTEN = 14
_MAX_NAMED = 50
# White text is the easier to read on a cell whose value is past this.
_DARK = 0.6


def matrix(result: FidelityMatrix, *, ax: Axes | None = None) -> Axes:
    """Plot a metric between every two columns as a heat map, from red at -1 to blue at 1.

    Undefined entries are grey. Up to 14 columns have their values written in the cells, and of
    over 50 columns only some are named.

    Args:
        result: The result of `fidelity_matrix`.
        ax: The axes to draw on. By default, a new pyplot figure is made.

    Returns:
        The axes that were drawn on.

    Raises:
        ValueError: If `result` or `ax` has the wrong type.

    Examples:
        >>> from matplotlib.figure import Figure
        >>> result = fidcore.fidelity_matrix({"a": [1, 2, 3], "b": [1, 3, 2]})
        >>> ax = fidcore.plot.matrix(result, ax=Figure().subplots())
        >>> [text.get_text() for text in ax.texts]
        ['1.00', '0.33', '0.33', '1.00']
    """
    _axes.check_type(result, "result", FidelityMatrix)
    count = len(result.names)
    side = float(np.clip(2.8 + 0.4 * count, 4, 9))
    ax = _axes.prepare(ax, (side + 0.9, side))
    colours = colormaps["RdBu"].with_extremes(bad="#BBBBBB")
    image = ax.imshow(result.values, colours, vmin=-1, vmax=1)
    extend = "min" if (result.values < -1).any() else "neither"
    ax.figure.colorbar(image, ax=ax, shrink=0.8, extend=extend, label=METRIC_NAMES[result.metric])
    named = range(0, count, -(-count // _MAX_NAMED))
    _axes.label_cells(ax, named, [result.names[at] for at in named])
    if count <= _MAX_WRITTEN:
        for (row, column), value in np.ndenumerate(result.values):
            colour = "white" if abs(value) > _DARK else _axes.BLACK
            ax.text(column, row, figure(value, 2), color=colour, ha="center", va="center", size=8)
    _axes.set_labels(ax, "estimate", "actual")
    return ax
