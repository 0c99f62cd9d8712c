"""Pictures of design spaces, comparisons and fits, on matplotlib.

Each function draws on `ax`, or on a new figure, and returns the axes. Colours stay apart for
colour-blind readers, and shapes or lightness say the same again.
"""

try:
    import matplotlib  # noqa: F401
except ImportError as error:
    raise ModuleNotFoundError(
        "fidcore.plot needs matplotlib; install fidcore with its [plot] extra", name="matplotlib"
    ) from error

from fidcore.plot._comparison import comparison
from fidcore.plot._curves import alpha_sweep, profile, selection_curve, sweep
from fidcore.plot._designs import design_space, ranks
from fidcore.plot._fits import fit, groups, inclusion

__all__ = [
    "alpha_sweep",
    "comparison",
    "design_space",
    "fit",
    "groups",
    "inclusion",
    "profile",
    "ranks",
    "selection_curve",
    "sweep",
]
