"""Adds to a model what its evaluation found out."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._input.columns import Columns
from fidcore._input.labels import Groups
from fidcore._models.batch import Batch, Batches
from fidcore._models.breakdown import Breakdown, by_group
from fidcore._models.calibration import calibration_of
from fidcore._models.model import LinearModel
from fidcore._models.provenance import HeldOut, tested
from fidcore._regression.cross_validation import CrossValidation
from fidcore._regression.data import TrainingData
from fidcore._regression.verdict import FitVerdict


def with_held_out_errors(
    model: LinearModel,
    options: dict[str, Any],
    verdict: FitVerdict,
    validation: CrossValidation | None,
    data: TrainingData,
    sound: NDArray[np.bool_],
) -> LinearModel:
    """`validation` tests the model's method on `data`, of which the robust fit kept `sound`."""
    assert model.provenance
    provenance = replace(model.provenance, options=model.provenance.options | options)
    if validation is None or isinstance(errors := verdict.errors, str):
        return replace(model, provenance=provenance)
    unit: HeldOut = "rows" if data.groups is None else "workloads"
    provenance = tested(provenance, unit, errors.all_rows.mean, errors.kept.mean)
    predictions, calibration = validation.split_predictions, model.calibration
    # Random folds flatter a model more than the robust fit's own pseudo-workloads do.
    if (data.groups is not None or calibration is None) and not np.isinf(predictions).any():
        groups = data.groups or Groups(np.arange(len(sound), dtype=np.uint32), range(len(sound)))
        held_out = TrainingData(Columns(predictions, "X"), data.target, data.weights, groups)
        calibration = calibration_of(_core.calibrate(held_out, sound))
    return replace(model, provenance=provenance, calibration=calibration)


def breakdown_of_inliers(model: LinearModel, features: Columns, groups: Groups) -> Breakdown:
    """A glitched counter would swamp its group's means, so only the inliers count."""
    predicted = np.where(model.inliers, 0.0, np.nan)
    batches = Batches([Batch(model, features, predicted, None)], features)
    return by_group(model, batches, groups, Batch.has_prediction)
