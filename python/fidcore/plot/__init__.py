"""Matplotlib plots of design spaces, model comparisons and fits. Needs the `plot` extra.

Each function draws on `ax`, or on a new figure, and returns the axes. The colours are chosen for
colour-blind readers, and series also differ in shape or lightness.
"""

from fidcore import _packaging

with _packaging.needs_extra("plot"):
    from fidcore.plot._breakdown import breakdown
    from fidcore.plot._comparison import comparison
    from fidcore.plot._curves import alpha_sweep, profile, selection_curve, sweep
    from fidcore.plot._designs import design_space, ranks
    from fidcore.plot._diagnosis import by_parameter, resolution
    from fidcore.plot._fits import fit, groups, inclusion
    from fidcore.plot._matrix import matrix
    from fidcore.plot._search import search

__all__ = [
    "alpha_sweep",
    "breakdown",
    "by_parameter",
    "comparison",
    "design_space",
    "fit",
    "groups",
    "inclusion",
    "matrix",
    "profile",
    "ranks",
    "resolution",
    "search",
    "selection_curve",
    "sweep",
]
