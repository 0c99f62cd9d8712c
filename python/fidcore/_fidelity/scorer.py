"""The function behind `fidcore.sklearn.scorer`, which must be importable to be pickled."""

from fidcore._fidelity.criterion import Criterion
from fidcore._fidelity.grouped import groups_by
from fidcore._input.columns import as_column
from fidcore._types import Values


def score_predictions(
    y_true: Values,
    y_pred: Values,
    *,
    criterion: Criterion,
    needs_groups: bool,
    groups: Values = None,
    sample_weight: Values = None,
) -> float:
    if needs_groups and groups is None:
        raise ValueError(
            "the scorer got no groups; call sklearn.set_config(enable_metadata_routing=True), and "
            "pass groups as metadata"
        )
    actual = as_column(y_true, "y")
    weights = None if sample_weight is None else as_column(sample_weight, "sample_weight")
    numbered = None if groups is None else groups_by(groups, "groups", "omit", actual, weights)
    return criterion.prepare(actual, weights, numbered)(as_column(y_pred, "the predictions"))
