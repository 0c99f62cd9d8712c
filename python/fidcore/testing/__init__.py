"""Tools to cross-check another implementation of fidcore's metrics, fronts and fits.

`check` tries a function and says what is wrong with it. `reference` has the equations in plain
NumPy. `strategies` has inputs for Hypothesis, and needs the `testing` extra.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fidcore import _packaging
from fidcore.testing import reference
from fidcore.testing._check import Mismatch, check

if TYPE_CHECKING:
    from fidcore.testing import strategies

__all__ = ["Mismatch", "check", "reference", "strategies"]


def __getattr__(name: str) -> Any:
    if name != "strategies":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.strategies")


_packaging.publish(globals())
