"""fidcore's metrics as scikit-learn scorers."""

from typing import Any

from fidcore import _packaging
from fidcore._fidelity.criterion import Criterion, Measure, as_criterion
from fidcore._fidelity.grouped import groups_by
from fidcore._input.columns import as_column
from fidcore._types import Values

with _packaging.needs_extra("sklearn"):
    from sklearn import config_context
    from sklearn.metrics import make_scorer


def scorer(
    metric: Measure = "fm_tau",
    *,
    count: int | None = None,
    maximize: bool | None = None,
    by_group: bool | None = None,
) -> Any:
    """Make a scorer of how well a model orders the held-out rows, for any `scoring` argument.

    With metadata routing on, it asks for `groups`, and gives the mean over them as `by` does in
    `fidcore.fm_tau`. A constant model scores no better than chance. Regret is negated, since
    scikit-learn takes higher scores as better.

    Args:
        metric: `"fm_tau"`, `"fm_rho"`, `"wfm_tau"` or `"wfm_rho"`, or `"regret"` for that of
            `fidcore.top_k`. A weighted metric asks for `sample_weight`.
        count: For regret, how many rows to pick in each group. By default it is 1.
        maximize: For regret, whether higher targets are better. By default they are not.
        by_group: True makes it an error if no groups arrive, as they cannot without routing. False
            always pools the rows. By default the scorer uses any groups that it gets.

    Returns:
        The scorer.

    Raises:
        ValueError: If an option is invalid.

    Examples:
        >>> X, y = [[0], [1], [2], [3]], [1, 3, 7, 5]
        >>> round(scorer("fm_rho")(RobustRegressor().fit(X, [1, 2, 3, 4]), X, y), 6)
        0.8
    """
    criterion = as_criterion(metric, count, maximize)
    if not isinstance(by_group, bool | None):
        raise ValueError(f"by_group must be True, False or None, not {by_group!r}")
    options = {"criterion": criterion, "needs_groups": bool(by_group)}
    made = make_scorer(score_predictions, greater_is_better=not criterion.is_loss, **options)
    # Requests can be set only while routing is on, and the user may turn it on later.
    with config_context(enable_metadata_routing=True):
        return made.set_score_request(
            groups=by_group is not False, sample_weight=criterion.is_weighted
        )


def score_predictions(
    y_true: Values,
    y_pred: Values,
    *,
    criterion: Criterion,
    needs_groups: bool,
    groups: Values = None,
    sample_weight: Values = None,
) -> float:
    """Scores one fold. This is not a closure, so that a scorer can be pickled."""
    if needs_groups and groups is None:
        raise ValueError(
            "the scorer got no groups; call sklearn.set_config(enable_metadata_routing=True), and "
            "pass groups as metadata"
        )
    actual = as_column(y_true, "y")
    weights = None if sample_weight is None else as_column(sample_weight, "sample_weight")
    numbered = None if groups is None else groups_by(groups, "groups", "omit", actual, weights)
    return criterion.prepare(actual, weights, numbered)(as_column(y_pred, "the predictions"))
