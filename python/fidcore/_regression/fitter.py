"""A regression method with its options, ready to fit any data."""

from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from fidcore import _core
from fidcore._input.errors import check_limit
from fidcore._input.options import METHODS, as_alpha, as_choice, as_seed, as_whole, option
from fidcore._models.calibration import calibration_of
from fidcore._models.model import LinearModel
from fidcore._models.provenance import Provenance, tested
from fidcore._models.terms import MAX_FEATURES
from fidcore._progress import as_progress
from fidcore._regression.data import TrainingData
from fidcore._regression.signs import check_signs
from fidcore._types import Method, Progress, Subsets

MAX_AODM_FEATURES = 1000
MAX_ENUMERATED = 44
MAX_SAMPLES = 10**12
_AUTO_ENUMERATED = 30
_GIBBS_SWEEPS = 384


class Sampling(NamedTuple):
    """How subsets of the features are sampled."""

    samples: int
    seed: int
    may_stop: bool
    """Whether the core may take fewer samples, or try all subsets if that is quicker."""


class Recipe(NamedTuple):
    """A `Fitter` for a known number of features, in the form that the core takes."""

    method: Method
    alpha: float | None
    sampling: Sampling | None
    """None means all subsets."""


class Fitter(NamedTuple):
    method: Method
    alpha: float | None = None
    """With None, ODM and AODM keep every row."""
    subsets: Subsets = "auto"
    seed: int = 0

    def fit(self, data: TrainingData, progress: Progress = None) -> LinearModel:
        check_signs(self.method, data.nonnegative)
        recipe = self.recipe(data.features.width)
        return self.model(data, *_core.fit(data, recipe, as_progress(progress)))

    def plane(self, data: TrainingData, progress: Progress) -> _core.PreparedModel:
        """Fits only what it takes to predict. ODM and AODM leave all signs free."""
        recipe = self.recipe(data.features.width)
        return _core.PreparedModel(*_core.fit_plane(data, recipe, progress))

    def model(
        self,
        data: TrainingData,
        fitted: _core._Fitted,
        extent: _core._Extent,
        held_out: _core._Calibration | None = None,
        row_counts: tuple[int, int] | None = None,
    ) -> LinearModel:
        """Assembles what the core found. After a fit on Dask, `data` has no rows."""
        lows, highs = extent["lows"], extent["highs"]
        rows = row_counts[1] if row_counts else data.target.rows
        source = _core.VERSION, rows, f"{extent['digest']:016x}", self._options(data)
        if held_out is None:
            provenance = Provenance(*source)
        else:
            provenance = tested(
                Provenance(*source),
                "pseudo-workloads" if held_out["is_pseudo"] else "workloads",
                held_out["error_of_all_rows"],
                held_out["error_of_kept_rows"],
            )
        return LinearModel(
            method=self.method,
            **fitted,
            feature_names=tuple(data.features.names) or None,
            target_name=data.target_name,
            alpha=self._cut,
            terms=data.terms,
            row_counts=row_counts,
            ranges=np.array((lows[:-1], highs[:-1])).T,
            target_range=(lows[-1], highs[-1]),
            calibration=held_out and calibration_of(held_out),
            provenance=provenance,
        )

    @property
    def _cut(self) -> float | None:
        return self.alpha if self.method in ("odm", "aodm") else None

    @property
    def _averages(self) -> bool:
        return self.method in ("robust", "aodm")

    def _options(self, data: TrainingData) -> dict[str, Any]:
        """Returns the options that the method uses, as values that JSON can hold."""
        options: dict[str, Any] = {"method": self.method, "weighted": data.weights is not None}
        if self.method in ("odm", "aodm"):
            options["alpha"] = self.alpha
        else:
            held = compress(data.features.keys, data.nonnegative)
            options["nonnegative"] = [each if type(each) is int else str(each) for each in held]
        if self._averages:
            subsets = self.subsets if isinstance(self.subsets, str) else int(self.subsets)
            options |= {"subsets": subsets, "seed": int(self.seed)}
        return options

    def recipe(self, features: int) -> Recipe:
        """Raises if the method cannot take so many features."""
        advice = "; each sample must be a row, and each feature a column"
        check_limit("X", features, "features", MAX_FEATURES, advice)
        return Recipe(self.method, self._cut, self._sampling(features) if self._averages else None)

    def _sampling(self, features: int) -> Sampling | None:
        is_aodm, seed = self.method == "aodm", as_seed(self.seed)
        word = self.subsets if isinstance(self.subsets, str) else None
        if word == "all" and features > MAX_ENUMERATED:
            raise ValueError(
                f"{option('subsets', 'all')} takes at most {MAX_ENUMERATED} features, and X has "
                f"{features:,}; pass 'auto' or a number of samples"
            )
        if is_aodm and features > MAX_AODM_FEATURES:
            raise ValueError(
                f"X has {features:,} features, more than AODM's limit of {MAX_AODM_FEATURES:,}; "
                f"use {option('fit_robust')}"
            )
        if word == "all" or (word == "auto" and is_aodm and features <= _AUTO_ENUMERATED):
            return None
        if word == "auto":
            # Each of AODM's samples costs the cube of the number of features.
            count = min(2**17, max(256, 2**34 // features**3)) if is_aodm else _GIBBS_SWEEPS
            return Sampling(count, seed, may_stop=True)
        rule = f"must be 'auto', 'all' or a whole number from 1 to {MAX_SAMPLES:,}"
        count = as_whole(self.subsets, 1, MAX_SAMPLES, f"{option('subsets')} {rule}")
        return Sampling(count, seed, may_stop=False)


def as_fitter(method: Method, alpha: float, subsets: Subsets, seed: int) -> Fitter:
    return Fitter(as_choice(method, METHODS, "method"), as_alpha(alpha), subsets, seed)
