"""Where a model came from."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

from fidcore._display.preview import Summary
from fidcore._display.records import ArrayRecord

type HeldOut = Literal["workloads", "pseudo-workloads", "rows"]


@dataclass(frozen=True, eq=False, repr=False)
class Provenance(Summary, ArrayRecord):
    """How a model was fitted, and how well it predicted rows that it had not seen."""

    version: str
    """The version of fidcore that fitted the model."""
    rows: int
    """The number of rows that the fit was given."""
    data_hash: str
    """A checksum of the features, target, weights and groups of the usable rows. The order of the
    rows does not change it. It tells tables apart, but is no defence against forgery."""
    options: dict[str, Any]
    """The options of the fit, by name."""
    held_out: HeldOut | None = None
    """What was held out to test the model, or None if it was not tested."""
    held_out_error: float | None = None
    """The mean absolute error on all held-out rows, in percent of their mean absolute target."""
    held_out_error_of_kept_rows: float | None = None
    """The same, without the rows that the fit set aside."""


def tested(provenance: Provenance, held_out: HeldOut, on_all: float, on_kept: float) -> Provenance:
    """Adds the held-out errors. One that is undefined, as for a target of 0, stays None."""
    of_all, of_kept = (each if math.isfinite(each) else None for each in (on_all, on_kept))
    return replace(
        provenance, held_out=held_out, held_out_error=of_all, held_out_error_of_kept_rows=of_kept
    )
