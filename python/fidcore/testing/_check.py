"""Tries someone's own function against the reference, and says what is wrong with it."""

import warnings
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from fidcore._input.options import as_alpha, as_choice, as_seed, as_whole
from fidcore.testing._subjects import (
    FitSubject,
    Inputs,
    MetricSubject,
    SpaceSubject,
    Stage,
    Subject,
    are_close,
    is_float32,
)
from fidcore.testing.reference import Array

_SUBJECTS: dict[str, tuple[Callable[[str, dict[str, Any]], Subject], tuple[str, ...]]] = {
    **dict.fromkeys(
        ("fm_tau", "fm_rho", "wfm_tau", "wfm_rho", "fidelity_error"), (MetricSubject, ("ties",))
    ),
    **dict.fromkeys(
        ("pareto_front", "pareto_rank", "pareto_distance", "pareto_weights"),
        (SpaceSubject, ("maximize", "objectives")),
    ),
    "fit_ols": (FitSubject, ("features",)),
    **dict.fromkeys(("fit_odm", "fit_aodm"), (FitSubject, ("alpha", "features"))),
}
_DIAGNOSES = {
    "row_order": "The result depends on the order of the rows.",
    "ties_by_position": "Ties are ranked by their position. Equal values must share one rank.",
    "tau_a": (
        "This is τ-a (tau-a), which divides by all pairs, where τ-b leaves tied pairs out. "
        "If you mean τ-a, pass ties='published'."
    ),
    "untied_formula": (
        "This is the formula with squared rank differences, which holds only without ties. "
        "If you mean it, pass ties='published'."
    ),
    "adjusted": "The function adjusts for ties. If you mean that, pass ties='adjusted'.",
    "swapped": "The arguments are swapped.",
    "reversed": "The sign is reversed, as if higher estimates meant lower values.",
    "unweighted": "The weights are ignored.",
    "float32": "Values are rounded to float32, which loses digits and merges close numbers.",
    "rounding": "The result is close, but is rounded or perturbed by more than 1e-9.",
    "objectives": "It fails only with over two objectives. If it takes two, pass objectives=2.",
    "tolerance": "Numbers that are close are taken as equal.",
    "direction": "The objectives run the other way. If you mean that, pass the other `maximize`.",
    "strict_dominance": (
        "It uses strict dominance, which needs a point to be better in every objective. "
        "Weak dominance needs it to be better in one, and no worse in the others."
    ),
    "lost_duplicates": "Duplicates are lost. Every copy of a row must count like the first.",
    "constant_model": (
        "A constant model gets credit, although it tells no designs apart. "
        "Give NaN or no more than chance, or raise."
    ),
    "no_cut": "No row is removed before the last fit.",
    "sample_sigma": "σ divides by the degrees of freedom, where ODM divides by the number of rows.",
    "ties": "It goes wrong only where some values are tied.",
    "raises": "The function raised an exception on valid inputs.",
    "unknown": "It differs even on plain inputs, so it may compute something else.",
}
# What it means if no known mistake explains a stage's failures.
_USUAL: dict[Stage, str] = {
    "distinct": "unknown",
    "ties": "ties",
    "duplicates": "lost_duplicates",
    "near": "tolerance",
    "constant": "constant_model",
}
_MAX_ROWS = 40
_MAX_WIDTH = 8
_MAX_EXAMPLES = 100_000
# One failure can match a mistake by chance, so a diagnosis must explain this many.
_WITNESSES = 20
_SHUFFLES = 6
# Few draws suit a fit at the smallest sizes.
_DRAWS_PER_EXAMPLE = 20
_ROUNDING = 1e-4


class Mismatch(AssertionError):  # noqa: N818 (it reads as the outcome of a test)
    """What `check` raises. Its message has a counterexample and a diagnosis.

    Attributes:
        fault: A fixed word for the diagnosis, such as `"float32"`.
        inputs: The arguments of the counterexample, as NumPy arrays.
    """

    fault: str
    inputs: tuple[Array, ...]


class _FormError(Exception):
    """An answer that cannot be read, such as one of the wrong length."""


class _Trial(NamedTuple):
    inputs: Inputs
    found: Array | None
    error: Exception | None


def check(
    function: Callable[..., Any], name: str, *, examples: int = 150, seed: int = 0, **options: Any
) -> None:
    """Try your own metric, front, layering or fit, and raise if it differs from the reference.

    The inputs are NumPy arrays of up to 40 rows. Their values are first distinct, and then have
    ties, duplicates, near-equal numbers and a constant model. Answers must agree to 10⁻⁹.

    | `name` | `function` takes | and returns |
    |---|---|---|
    | `fm_tau`, `fm_rho`, `fidelity_error` | `actual, estimated` | a number, or scipy's result |
    | `wfm_tau`, `wfm_rho` | `actual, estimated, weights` | the same |
    | `pareto_front` | `points` | a bool for each, or the front's positions or points |
    | `pareto_rank` | `points` | a layer for each, from 0 or 1, or a list of fronts |
    | `pareto_distance`, `pareto_weights` | `points` | a number for each |
    | `fit_ols`, `fit_odm`, `fit_aodm` | `X, y` | `(coef, intercept)`, a model, or the rows kept |

    Args:
        function: The function to try. Wrap it in a lambda if it needs other arguments.
        name: The name of the fidcore function that it should match.
        examples: How many inputs of each kind to try.
        seed: The seed of the inputs.
        options: What your function is meant to compute: `ties` for a metric, `maximize` for a
            front, or `alpha` for a fit. `objectives` and `features` fix the number of columns,
            which is otherwise 2 to 4 and 1 to 3. None of these is passed to `function`.

    Raises:
        Mismatch: An `AssertionError`, with a counterexample of a few rows and a diagnosis.
        ValueError: If an argument is invalid, or `function` returns something of another kind.

    Examples:
        >>> check(fidcore.fm_tau, "fm_tau")
        >>> try:
        ...     check(lambda x, y: fidcore.fm_tau(x, y, ties="published"), "fm_tau")
        ... except Mismatch as error:
        ...     print(error.fault)
        tau_a
    """
    if not callable(function):
        raise ValueError(f"function must be callable, not {type(function).__name__}")
    rule = f"examples must be a whole number from 1 to {_MAX_EXAMPLES:,}"
    count, subject = as_whole(examples, 1, _MAX_EXAMPLES, rule), _as_subject(name, options)
    tester = _Tester(function, subject, np.random.default_rng(as_seed(seed)))
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        for stage in subject.stages:
            if failures := list(islice(tester.failures(stage, count), _WITNESSES)):
                fault, smallest = (
                    tester.diagnose(failures, stage),
                    tester.shrink(failures[0], stage),
                )
                raise tester.mismatch(smallest, fault) from smallest.error


def _as_subject(name: str, options: dict[str, Any]) -> Subject:
    kind, known = _SUBJECTS[as_choice(name, tuple(_SUBJECTS), "name")]
    for key, value in options.items():
        if key not in known:
            raise ValueError(f"{key} is no option of {name!r}, which takes {' and '.join(known)}")
        if key == "ties":
            as_choice(value, ("adjusted", "published"), key)
        elif key == "alpha":
            as_alpha(value)
        elif key != "maximize":
            as_whole(value, 1, _MAX_WIDTH, f"{key} must be a whole number from 1 to {_MAX_WIDTH}")
        elif np.asarray(value).dtype != bool or np.ndim(value) > 1:
            raise ValueError(f"maximize must be a bool, or one for each objective, not {value!r}")
    return kind(name, options)


class _Tester:
    def __init__(
        self, function: Callable[..., Any], subject: Subject, rng: np.random.Generator
    ) -> None:
        self._function, self._subject, self._rng = function, subject, rng

    def _run(self, inputs: Inputs) -> _Trial:
        try:
            answer = self._function(*(each.copy() for each in inputs))
        except Exception as error:
            return _Trial(inputs, None, error)
        try:
            return _Trial(inputs, self._subject.read(answer, inputs), None)
        except TypeError as forms:
            return _Trial(inputs, None, _FormError(f"must return {forms}, not {answer!r:.200}"))

    def _fails(self, inputs: Inputs, stage: Stage) -> _Trial | None:
        trial = self._run(inputs)
        return None if self._subject.accepts(trial.found, inputs, stage) else trial

    def failures(self, stage: Stage, count: int) -> Iterator[_Trial]:
        return filter(None, (self._fails(each, stage) for each in self._inputs(stage, count)))

    def _inputs(self, stage: Stage, count: int) -> Iterator[Inputs]:
        """Gives small inputs first, so that the first failure is nearly the smallest."""
        subject, tried = self._subject, 0
        for draw in range(_DRAWS_PER_EXAMPLE * count):
            share = max(tried, draw / _DRAWS_PER_EXAMPLE + 1) / count
            rows = round(subject.least_rows + 1 + (_MAX_ROWS - subject.least_rows - 1) * share**3)
            rows += (draw - tried) // 10 % _MAX_ROWS
            if subject.suits(inputs := subject.draw(self._rng, min(rows, _MAX_ROWS), stage), stage):
                yield inputs
                if (tried := tried + 1) == count:
                    return
        if not tried:
            raise ValueError(f"no input of up to {_MAX_ROWS} rows suits {subject.options}")

    def shrink(self, trial: _Trial, stage: Stage) -> _Trial:
        """Removes one row at a time, for as long as the function still fails in the same way."""
        rows = len(trial.inputs[0])
        for row in range(rows if rows > self._subject.least_rows else 0):
            inputs = tuple(np.delete(each, row, axis=0) for each in trial.inputs)
            smaller = self._subject.suits(inputs, stage) and self._fails(inputs, stage)
            if smaller and type(smaller.error) is type(trial.error):
                return self.shrink(smaller, stage)
        return trial

    def diagnose(self, failures: list[_Trial], stage: Stage) -> str:
        subject = self._subject
        needs_two = stage == "distinct" and all(subject.is_wide(each.inputs) for each in failures)
        if isinstance(error := failures[0].error, _FormError):
            if stage == "distinct":
                raise ValueError(f"function {error}")
            return _USUAL[stage]
        if error:
            return "objectives" if needs_two else "raises"
        if stage == "constant":
            return _USUAL[stage]
        # A mistake must also explain the inputs on which the function was right.
        trials = [*failures, *map(self._run, islice(self._inputs(stage, _WITNESSES), _WITNESSES))]
        answers = [(found, inputs) for inputs, found, _ in trials if found is not None]

        def explains(faulty: Callable[..., Any], tolerance: float = 1e-9) -> bool:
            try:
                return all(subject.agree(each, faulty(*at), at, tolerance) for each, at in answers)
            except TypeError, ValueError, IndexError:
                return False

        for fault, faulty in subject.suspects(stage):
            if explains(faulty):
                return fault
        if explains(subject.expected, _ROUNDING):
            return "float32" if all(is_float32(each) for each, _ in answers) else "rounding"
        if needs_two:
            return "objectives"
        if stage in ("distinct", "ties") and any(self._follows_order(*each) for each in answers):
            return "ties_by_position" if stage == "ties" and subject.ranks else "row_order"
        return _USUAL[stage]

    def _follows_order(self, found: Array, inputs: Inputs) -> bool:
        for _ in range(_SHUFFLES):
            order = self._rng.permutation(len(inputs[0]))
            again = self._run(tuple(each[order] for each in inputs)).found
            if again is not None and not are_close(again, self._subject.follow(found, order)):
                return True
        return False

    def mismatch(self, trial: _Trial, fault: str) -> Mismatch:
        subject, (inputs, found, error) = self._subject, trial
        expected = subject.read(subject.expected(*inputs), inputs)
        named = zip(subject.arguments, inputs, strict=True)
        lines = [
            f"The function does not match {subject.name}. {_DIAGNOSES[fault]}",
            *(f"    {name} = {each.tolist()}" for name, each in named),
            f"    expected: {subject.show(expected, inputs)}",
            f"    got:      {repr(error) if found is None else subject.show(found, inputs)}",
        ]
        mismatch = Mismatch("\n".join(lines))
        mismatch.fault, mismatch.inputs = fault, inputs
        return mismatch
