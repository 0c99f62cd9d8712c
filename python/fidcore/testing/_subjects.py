"""What `check` can try: how to draw its inputs, read its answers and explain its mistakes."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np

from fidcore._input.numbers import without_tensors
from fidcore.testing import reference
from fidcore.testing.reference import Array

type Inputs = tuple[Array, ...]
# Each stage adds one difficulty, so the first that fails says much about the cause.
type Stage = Literal["distinct", "ties", "duplicates", "near", "constant"]
# A fault's name, and a function that gives what an implementation with that fault would.
type Suspect = tuple[str, Callable[..., Any]]

# Each is an origin and a step. Float32 merges the values of the first two, and a tolerance those of
# the last two, which tells these faults apart.
_NEAR = ((2.0**26, 1.0), (1.0, 2.0**-46), (0.0, 2.0**-46))


def draw_column(rng: np.random.Generator, rows: int, stage: Stage) -> Array:
    """The values are small, and not in the order of their sizes or of their spellings."""
    if stage in ("ties", "duplicates"):
        return rng.integers(1, 2 + rng.integers(1, rows + 1), rows).astype(float)
    values = rng.permutation(2 * rows)[:rows].astype(float)
    if stage == "near":
        origin, step = _NEAR[rng.integers(len(_NEAR))]
        return np.asarray(origin + values * step)
    return np.asarray((values - rows // 2) * rng.choice([1, 1, 0.25, 7]))


class Subject(ABC):
    arguments: tuple[str, ...]
    stages: tuple[Stage, ...]
    least_rows = 2
    ranks = False
    """Whether it works on ranks, so that a fault with ties is one of ranking."""

    def __init__(self, name: str, options: Mapping[str, Any]) -> None:
        self.name, self.options = name, dict(options)
        self.width = self.options.pop("objectives", None) or self.options.pop("features", None)

    def expected(self, *inputs: Array, **changes: Any) -> Any:
        return getattr(reference, self.name)(*inputs, **self.options | changes)

    @abstractmethod
    def draw(self, rng: np.random.Generator, rows: int, stage: Stage) -> Inputs: ...

    def suits(self, inputs: Inputs, stage: Stage) -> bool:
        """Whether the inputs have one right answer, and no difficulty of a later stage."""
        return stage == "duplicates" or len(_first_copies(inputs[:2])) == len(inputs[0])

    @abstractmethod
    def read(self, answer: Any, inputs: Inputs) -> Array:
        """Converts an answer to one form, or raises `TypeError` with the forms that it may take."""

    def accepts(self, found: Array | None, inputs: Inputs, stage: Stage) -> bool:
        """`found` is None if the function raised."""
        return found is not None and self.agree(found, self.expected(*inputs), inputs)

    def agree(self, found: Array, answer: Any, inputs: Inputs, tolerance: float = 1e-9) -> bool:
        return are_close(found, self.read(answer, inputs), tolerance)

    def follow(self, found: Array, order: Array) -> Array:
        """Returns what `found` should become if the rows are put in this order."""
        return found

    def is_wide(self, inputs: Inputs) -> bool:
        """Whether the inputs have more objectives than many functions take, without being asked."""
        return False

    def show(self, found: Array, inputs: Inputs) -> str:
        return repr(found.tolist())

    def suspects(self, stage: Stage) -> Iterator[Suspect]:
        def narrowed(rounded: Sequence[int], *inputs: Array) -> Any:
            each = enumerate(inputs)
            return self.expected(*(_as_float32(x) if at in rounded else x for at, x in each))

        places = range(len(self.arguments))
        for count in places:
            for rounded in itertools.combinations(places, count + 1):
                yield "float32", partial(narrowed, rounded)


class MetricSubject(Subject):
    stages = ("distinct", "ties", "duplicates", "near", "constant")
    ranks = True

    def __init__(self, name: str, options: Mapping[str, Any]) -> None:
        super().__init__(name, options)
        self.arguments = ("actual", "estimated", "weights")[: 2 + name.startswith("w")]

    def draw(self, rng: np.random.Generator, rows: int, stage: Stage) -> Inputs:
        actual, estimated = (
            draw_column(rng, rows, stage if rng.random() < 2 / 3 else "distinct") for _ in range(2)
        )
        if stage == "constant":
            estimated = np.full(rows, estimated[0])
        weights = rng.choice([1, 2, 3, 5, 0.1, 0 if rows > 4 else 1], rows)
        return (actual, estimated, weights)[: len(self.arguments)]

    def suits(self, inputs: Inputs, stage: Stage) -> bool:
        if stage == "constant":
            return not np.isnan(self.expected(inputs[0], inputs[0], *inputs[2:], ties="adjusted"))
        is_defined = not np.isnan(self.expected(*inputs, ties="adjusted"))
        return is_defined and super().suits(inputs, stage)

    def read(self, answer: Any, inputs: Inputs) -> Array:
        value = getattr(answer, "statistic", answer)
        value = value[0] if isinstance(value, tuple) and value else value
        if (array := _as_array(np.nan if value is None else value)).dtype.kind in "fiu":
            return array.astype(float).reshape(()) if array.size == 1 else _refuse("one number")
        return _refuse("a number")

    def accepts(self, found: Array | None, inputs: Inputs, stage: Stage) -> bool:
        if stage != "constant":
            return super().accepts(found, inputs, stage)
        # The metric is undefined here, so any answer will do that gives the model no credit.
        credit = 0 if found is None else 50 - found if self.name == "fidelity_error" else found
        return not credit > 1e-9 or super().accepts(found, inputs, stage)

    def suspects(self, stage: Stage) -> Iterator[Suspect]:
        if stage == "distinct":
            for order in itertools.permutations(range(len(self.arguments))):
                yield (
                    "swapped",
                    lambda *given, order=order: self.expected(*(given[at] for at in order)),
                )
            yield "reversed", lambda x, y, *w: self.expected(x, -y, *w)
            if len(self.arguments) == 3:
                yield "unweighted", lambda x, y, w: self.expected(x, y, np.ones_like(w))
        elif stage == "ties":
            is_adjusted = self.options.get("ties", "adjusted") == "adjusted"
            fault = "tau_a" if self.name.endswith("tau") else "untied_formula"
            other = "published" if is_adjusted else "adjusted"
            yield fault if is_adjusted else "adjusted", lambda *at: self.expected(*at, ties=other)
        yield from super().suspects(stage)


class SpaceSubject(Subject):
    arguments = ("points",)
    stages = ("distinct", "ties", "duplicates", "near")
    # With two points, a mask of 0 and 1 could also be a list of positions.
    least_rows = 3

    def draw(self, rng: np.random.Generator, rows: int, stage: Stage) -> Inputs:
        shape = np.shape(self.options.get("maximize", False))
        width = shape[0] if shape else self.width or rng.choice([2, 2, 3, 4])
        points = np.column_stack([draw_column(rng, rows, stage) for _ in range(width)])
        return (points[rng.integers(rows, size=rows)] if stage == "duplicates" else points,)

    def read(self, answer: Any, inputs: Inputs) -> Array:
        (points,) = inputs
        if self.name == "pareto_rank" and _is_list_of_fronts(answer):
            layers = {int(row): layer for layer, front in enumerate(answer) for row in front}
            answer = [layers.get(row, -1) for row in range(len(points))]
        array = _as_array(sorted(answer) if isinstance(answer, set) else answer)
        if self.name == "pareto_front":
            return _as_mask(array, points)
        if array.shape != (len(points),) or array.dtype.kind not in "fiu":
            return _refuse("a number for each point")
        # Layers may be counted from 0 or from 1.
        return array - (self.name == "pareto_rank" and array.min() == 1)

    def follow(self, found: Array, order: Array) -> Array:
        return np.asarray(found[order])

    def is_wide(self, inputs: Inputs) -> bool:
        is_free = self.width is None and np.ndim(self.options.get("maximize", False)) == 0
        return bool(is_free and inputs[0].shape[1] > 2)

    def suspects(self, stage: Stage) -> Iterator[Suspect]:
        maximize = self.options.get("maximize", False)
        if stage == "distinct":
            yield "direction", lambda points: self.expected(-points)
            for flipped in (slice(1), slice(1, 2), slice(1, None), slice(-1, None)):

                def turned(points: Array, flipped: slice = flipped) -> Any:
                    signs = np.ones(points.shape[1])
                    signs[flipped] = -1
                    return self.expected(points * signs)

                yield "direction", turned
        elif stage == "ties" and self.name in ("pareto_front", "pareto_rank"):

            def strict(points: Array) -> Array:
                layers = reference.peeled((reference.advantages(points, maximize) > 0).all(axis=0))
                return layers == 0 if self.name == "pareto_front" else layers

            yield "strict_dominance", strict
        yield from super().suspects(stage)


class FitSubject(Subject):
    """An answer is the coefficients, the intercept and a flag for each row. NaN means not given."""

    arguments = ("X", "y")
    stages = ("distinct", "duplicates", "near")
    least_rows = 3

    def draw(self, rng: np.random.Generator, rows: int, stage: Stage) -> Inputs:
        width = self.width or rng.integers(1, 2 + min(2, rows // 6))
        X = np.column_stack([draw_column(rng, rows, "distinct") for _ in range(width)])
        y = draw_column(rng, rows, "distinct") + X @ rng.integers(1, 3, width)
        picked = rng.integers(rows, size=rows) if stage == "duplicates" else np.arange(rows)
        return (X + 0.1, y + 1000.1) if stage == "near" else (X[picked], y[picked])

    def suits(self, inputs: Inputs, stage: Stage) -> bool:
        X, y = inputs
        if not self._is_determined(X, y):
            return False
        # Rounding may decide a row that lies on the cut.
        alpha = np.inf if self.name == "fit_ols" else self.options.get("alpha", 0.6)
        kept, outer = (reference.odm_rows(X, y, alpha * factor) for factor in (0.999, 1.001))
        return bool((kept == outer).all()) and self._is_determined(X[kept], y[kept])

    def _is_determined(self, X: Array, y: Array) -> bool:
        design = np.column_stack([X, y])
        if len(y) <= design.shape[1]:
            return False
        spreads = np.linalg.svd(design - design.mean(axis=0), compute_uv=False)
        return bool(spreads[-1] > spreads[0] / 1000)

    def read(self, answer: Any, inputs: Inputs) -> Array:
        (rows, width), unknown = inputs[0].shape, np.nan
        for end in ("", "_"):
            if hasattr(answer, f"coef{end}"):
                plane = getattr(answer, f"coef{end}"), getattr(answer, f"intercept{end}", None)
                inliers = getattr(answer, f"inliers{end}", None)
                answer = plane if inliers is None else (*plane, inliers)
        if isinstance(answer, tuple) and len(answer) in (2, 3):
            coef, intercept, inliers = map(_as_array, (*answer, np.full(rows, unknown))[:3])
            are_numbers = all(each.dtype.kind in "biuf" for each in (coef, intercept, inliers))
            if are_numbers and (coef.size, intercept.size, inliers.size) == (width, 1, rows):
                return np.hstack([np.ravel(coef), intercept, inliers]).astype(float)
        elif (array := _as_array(answer)).ndim == 1 and array.dtype.kind in "biu":
            return np.hstack([np.full(width + 1, unknown), _as_mask(array, inputs[0])])
        return _refuse("(coef, intercept), an object with those, or the rows kept")

    def agree(self, found: Array, answer: Any, inputs: Inputs, tolerance: float = 1e-9) -> bool:
        expected, width = self.read(answer, inputs), inputs[0].shape[1] + 1
        parts = (slice(width), slice(width, None))
        given = [part for part in parts if not np.isnan(found[part]).all()]
        return bool(given) and all(are_close(found[at], expected[at], tolerance) for at in given)

    def follow(self, found: Array, order: Array) -> Array:
        return np.hstack([found[: -len(order)], found[-len(order) :][order]])

    def show(self, found: Array, inputs: Inputs) -> str:
        coef, (intercept,), flags = np.split(found, inputs[0].shape[1] + np.arange(2))
        plane = f"coef {coef.tolist()}, intercept {intercept}"
        if np.isnan(flags).all():
            return plane
        rows = f"rows kept {np.flatnonzero(flags).tolist()}"
        return rows if np.isnan(intercept) else f"{plane}, {rows}"

    def suspects(self, stage: Stage) -> Iterator[Suspect]:
        alpha = self.options.get("alpha", 0.6)
        if stage == "distinct" and self.name != "fit_ols":
            yield "no_cut", lambda X, y: self.expected(X, y, alpha=np.inf)
            for lost in (lambda _: 1, lambda X: X.shape[1], lambda X: X.shape[1] + 1):
                yield (
                    "sample_sigma",
                    lambda X, y, lost=lost: self.expected(
                        X, y, alpha=alpha * np.sqrt(len(y) / (len(y) - lost(X)))
                    ),
                )
        yield from super().suspects(stage)


def _as_float32(values: Array) -> Array:
    return values.astype(np.float32).astype(float)


def is_float32(values: Array) -> bool:
    return np.array_equal(_as_float32(values), values, equal_nan=True)


def are_close(found: Array, expected: Array, tolerance: float = 1e-9) -> bool:
    if found.shape != expected.shape:
        return False
    return np.allclose(found, expected, rtol=tolerance, atol=tolerance, equal_nan=True)


def _as_array(answer: Any) -> Array:
    """Something that is no array of numbers becomes one that every reader refuses."""
    try:
        return np.asarray(without_tensors(answer))
    except ValueError:
        return np.array(None)


def _is_list_of_fronts(answer: Any) -> bool:
    """NSGA-II's sort gives the positions in each layer."""
    return isinstance(answer, list) and all(np.iterable(front) for front in answer)


def _first_copies(inputs: Inputs) -> Array:
    return np.unique(np.column_stack(inputs), axis=0, return_index=True)[1]


def _as_mask(array: Array, points: Array) -> Array:
    """Reads a bool for each point, the positions of the front, or its points."""
    mask = np.zeros(len(points), bool)
    if array.shape == mask.shape and array.dtype.kind in "biuf" and np.isin(array, (0, 1)).all():
        return array.astype(bool)
    if array.ndim == 2 and array.shape[1] == points.shape[1] and array.dtype.kind in "fiu":
        for row in array:
            # Each of the rows given accounts for one copy. A rounded one finds the nearest.
            gaps = np.abs(points - row).sum(axis=1)
            mask[np.flatnonzero((gaps == gaps.min()) & ~mask)[:1]] = True
    elif array.ndim == 1 and (array.dtype.kind in "iu" or not array.size):
        if not np.isin(array, range(len(points))).all() or len(np.unique(array)) < len(array):
            return _refuse("distinct positions that are counted from 0")
        mask[array.astype(int)] = True
    else:
        return _refuse("a bool for each point, the positions of the front, or its points")
    return mask


def _refuse(forms: str) -> Array:
    raise TypeError(forms)
