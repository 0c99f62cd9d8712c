"""What users do with a fitted model, whether it is one model or a set of them."""

import os
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fidcore._display.words import counted, listed
from fidcore._input.errors import ExtrapolationWarning, warn
from fidcore._input.options import as_confidence
from fidcore._models.batch import Batch, Batches
from fidcore._models.breakdown import Breakdown, break_down
from fidcore._models.predictions import Predictions, predict_table
from fidcore._types import GroupKey, NanPolicy, Table, Values

if TYPE_CHECKING:
    from fidcore._models.model import LinearModel

# A warning names the causes for this many rows, since finding them all would slow `predict`.
_ROWS_IN_WARNING = 100


class Predictor(ABC):
    """The methods that `LinearModel` and `ModelSet` share."""

    @property
    @abstractmethod
    def columns(self) -> tuple[Hashable, ...] | None: ...

    @abstractmethod
    def _members(self) -> tuple[tuple[str, ...], Mapping[GroupKey, LinearModel]]:
        """Returns the columns that pick a model, and the model for each of their labels."""

    @property
    def _first(self) -> LinearModel:
        """One of the models, for what they all share, such as the target's name."""
        return next(iter(self._members()[1].values()))

    @abstractmethod
    def _batches(self, X: Values, nan_policy: NanPolicy, *, lenient: bool = False) -> Batches:
        """If `lenient`, an infinite value counts as missing."""

    def predict(self, X: Values, *, nan_policy: NanPolicy = "raise") -> NDArray[np.float64]:
        """Predict the target for each row.

        If any row is not `in_range`, the call gives one `ExtrapolationWarning`.

        Args:
            X: The features. If the model has `feature_names` and `X` is a table, columns are found
                by name and any others are ignored. The model makes its own `terms` from them.
            nan_policy: `"raise"` refuses missing values. `"omit"` predicts NaN for their rows.

        Returns:
            A prediction for each row.

        Raises:
            ValueError: If `X` lacks a feature, or holds something other than finite numbers. Also
                if a `ModelSet` has no model for a row's group.

        Examples:
            >>> model = fidcore.fit_ols({"cycles": [1, 2, 3]}, [3, 5, 7])
            >>> model.predict({"name": ["big"], "cycles": [2.5]}).round(9)
            array([6.])
        """
        return _warned(self._batches(X, nan_policy)).predicted()

    def in_range(self, X: Values, *, nan_policy: NanPolicy = "raise") -> NDArray[np.bool_]:
        """Say whether each row is like those that the model was fitted on.

        A row is out of range if a feature lies beyond its training range by over half that range's
        width, or by enough to move the prediction by a tenth of the target's range. So is a row
        whose prediction is negative, if no training target was.

        Args:
            X: The features, as in `predict`.
            nan_policy: `"raise"` refuses missing values. `"omit"` gives False for their rows.

        Returns:
            A bool for each row.

        Raises:
            ValueError: As `predict` does, or if the model has no `ranges`.

        Examples:
            >>> model = fidcore.fit_ols([0, 2, 4], [3, 5, 7])
            >>> model.in_range([3, 4.2, 6])
            array([ True,  True, False])
        """
        if any(model.ranges is None for model in self._members()[1].values()):
            raise ValueError(_from_earlier_release("ranges"))
        return self._batches(X, nan_policy).gather(Batch.in_range, False)

    def predict_interval(
        self, X: Values, confidence: float = 0.9, *, nan_policy: NanPolicy = "raise"
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Give an interval for each row's target, from the model's errors on held-out workloads.

        The intervals hold about that share of the rows of new workloads, taken together. One
        workload may fare much worse. They widen as a feature leaves its training range.

        Args:
            X: The features, as in `predict`.
            confidence: The share of rows that the intervals should hold.
            nan_policy: `"raise"` refuses missing values. `"omit"` gives NaN for their rows.

        Returns:
            The lower ends, and the upper ends.

        Raises:
            ValueError: As `predict` does, if `confidence` is not between 0 and 1, or if the model
                has no `calibration`. Only `fit_robust` and `evaluate_fit` give it one.

        Examples:
            >>> x = np.arange(80.0)
            >>> model = fidcore.fit_robust(x, 50 + x + np.sin(x), groups=x % 8)
            >>> low, high = model.predict_interval([40])
            >>> low.round(), high.round()
            (array([89.]), array([91.]))
        """
        confidence = as_confidence(confidence)
        self._check_calibration()
        ends = _warned(self._batches(X, nan_policy)).interval(confidence)
        return ends[0], ends[1]

    def predict_table(
        self,
        table: Table,
        *,
        group: str | None = None,
        confidence: float | None = None,
        breakdown: bool = False,
    ) -> Predictions:
        """Predict each row, mark those out of range, and test the model if the target is there.

        This does everything that `fidcore predict` does. A row with a missing or infinite feature
        gets no prediction.

        Args:
            table: A data frame, a record array or a mapping of columns, with the model's `columns`.
            group: The name of a column of labels, such as workloads, to give the errors and the
                breakdown by. By default it is the `group` of the fit, if the table has that.
            confidence: The level of the intervals. By default it is 0.9, if the model has any.
            breakdown: Whether the result's table also has each term's part in each prediction.

        Returns:
            The predictions, with their intervals, `errors`, `verdict()` and `to_html()`.

        Raises:
            ValueError: As `predict` does, if the model has no feature names, or if `confidence` is
                given and it has no intervals.

        Examples:
            >>> runs = {"cycles": [1, 2, 3], "watts": [3, 5, 7]}
            >>> model = fidcore.evaluate_fit(runs, target="watts", features="cycles").model
            >>> result = model.predict_table({"cycles": [2, 9], "watts": [5, 12]})
            >>> result.predicted.round(9), result.out_of_range
            (array([ 5., 19.]), [None, 'cycles'])
        """
        if confidence is not None:
            confidence = as_confidence(confidence)
            self._check_calibration()
        return predict_table(self, table, group, confidence, breakdown)

    def breakdown(
        self, X: Values, groups: Values = None, *, nan_policy: NanPolicy = "raise"
    ) -> Breakdown:
        """Split each prediction into the constant part and each term's part.

        Features that move together can trade their parts, so read those as one.

        Args:
            X: The features, as in `predict`.
            groups: A label for each row, such as its workload, to get each group's means.
            nan_policy: `"raise"` refuses missing values. `"omit"` gives NaN for their rows, and
                leaves them out of the means.

        Returns:
            The parts of each row or group, in the target's units, and their `shares`.

        Raises:
            ValueError: As `predict` does, or if `groups` is not a label for each row.

        Examples:
            >>> model = fidcore.fit_ols({"cycles": [1, 2, 3]}, [3, 5, 7])
            >>> model.breakdown({"cycles": [1, 3, 2]}, ["a", "a", "b"]).shares.round(9)
            array([[0.8],
                   [0.8]])
        """
        return break_down(self, _warned(self._batches(X, nan_policy)), groups, nan_policy)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a JSON file, which every later release of fidcore can load.

        Use this rather than pickle to keep a model, since a pickle may not load in another release.

        Args:
            path: The file to write. If writing fails, any old file stays as it was.

        Raises:
            OSError: If the file cannot be written.
            ValueError: If a feature's name is neither text nor a whole number.

        Examples:
            >>> fidcore.fit_ols([1, 2, 3], [3, 5, 7]).save("model.json")
        """
        from fidcore._models import model_file  # noqa: PLC0415 (keeps `import fidcore` quick)

        model_file.write(path, *self._members())

    def to_c(self, name: str = "predict") -> str:
        """Write the model as a C function, with another that does what `in_range` does.

        The code is C99, and needs only the maths library, if even that. It takes an array of the
        columns that its first lines list. For a `ModelSet` it takes the number of a model too.

        Args:
            name: The name of the function, which also starts the other names.

        Returns:
            The source code.

        Raises:
            ValueError: If `name` cannot name a function.

        Examples:
            >>> code = fidcore.fit_ols({"cycles": [1, 2, 3]}, [3, 5, 7]).to_c("power")
            >>> "double power(const double x[1])" in code
            True
        """
        from fidcore._models.export import c_source  # noqa: PLC0415

        return c_source(self, name)

    def to_python(self, name: str = "predict") -> str:
        """Write the model as a Python function, with another that does what `in_range` does.

        The code needs no library. Its functions take one row, as a mapping from each column's name
        to its value, or as a sequence if the features have no names.

        Args:
            name: The name of the function, which also starts the other names.

        Returns:
            The source code.

        Raises:
            ValueError: If `name` cannot name a function.

        Examples:
            >>> exec(fidcore.fit_ols({"cycles": [1, 2, 3]}, [3, 5, 7]).to_python("power"))
            >>> round(power({"cycles": 2}), 9)
            5.0
        """
        from fidcore._models.export import python_source  # noqa: PLC0415

        return python_source(self, name)

    def to_formula(self) -> str:
        """Write the model as an equation for people, with a line for each model of a set.

        Returns:
            The equation, with all the digits of its numbers. Terms whose coefficient is 0 are left
            out, and a name that is not a single word is in quotes.

        Examples:
            >>> fidcore.fit_ols({"cache misses": [0, 2, 0, 2]}, [1, 5, 1, 5]).to_formula()
            'y = 1.0 + 2.0 * "cache misses"'
        """
        from fidcore._models.export import formula  # noqa: PLC0415

        return formula(self)

    def _check_calibration(self) -> None:
        for model in self._members()[1].values():
            if model.provenance is None:
                raise ValueError(_from_earlier_release("intervals"))
            if model.calibration is None:
                raise ValueError(
                    "the model has no intervals, since no rows were held out to test it; "
                    "fit it with evaluate_fit or fidcore fit, on a table that fits in memory"
                )


def _from_earlier_release(what: str) -> str:
    return f"the model has no {what}, since format version 2 did not hold them; fit it again"


def _warned(batches: Batches) -> Batches:
    if count := sum(len(each.outside) for each in batches.each if each.outside is not None):
        rows = counted(batches.columns.rows, "row")
        names = (
            own[at]
            for batch in batches.each
            for own in [batch.cause_names()]
            for at in sorted(set(batch.causes(_ROWS_IN_WARNING).tolist()))
        )
        warn(
            ExtrapolationWarning,
            f"{count:,} of {rows} {'is' if count == 1 else 'are'} out of "
            f"the model's range, because of {listed(map(repr, dict.fromkeys(names)))}; "
            "in_range(X) says which",
        )
    return batches
