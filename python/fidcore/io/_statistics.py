"""Measures how unlikely it is that a row matches statistics of other rows by chance."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore._types import Floats

LEAST_ROWS = 3
_MOST_COLUMNS = 8
_QUANTILES = np.array([25, 75, 50, 0, 100, 1, 5, 10, 90, 95, 99]) / 100
# A cell that equals another is weak evidence, however many digits it has.
_LEAST_TIE_CHANCE = 0.003
# About this many statistics lie in the range where a design could match one by chance.
_CHOICES = 30
_RECENT_ROWS = 50


@np.errstate(all="ignore")
def chance_of_matching(
    columns: Iterable[tuple[NDArray[Any], NDArray[Any]]], *, may_be_copy: bool
) -> Floats:
    """Returns, for each suspect row, the chance that a design would match as closely as it does.

    Each of `columns` is a pair: its cells in the suspect rows, and those in the other rows. Designs
    often repeat another's results, so a copy of another row gets 1 unless `may_be_copy` is set.
    """
    found, read = list[Floats](), list[tuple[Floats, Floats]]()
    for pair in islice(columns, _MOST_COLUMNS):
        cells, others = (each.astype(float) for each in pair)
        chances = _chances(cells, others[np.isfinite(others)])
        # A column that follows from an earlier one must match too, but adds no evidence.
        if not may_be_copy and any(_are_in_line(others, each) for _, each in read):
            chances = np.maximum(chances, 1)
        found.append(chances)
        read.append((cells, others))
        best = np.array([each.min(axis=1) for each in found])
        if np.isinf(best).any(axis=0).all():
            return np.ones(len(cells))
    # One statistic may serve every column, or each column may have its own, as a lone one does.
    same = np.prod(np.broadcast_arrays(*found), axis=0).min(axis=1)
    own = np.maximum(best, np.minimum(1, _CHOICES * best)).prod(axis=0)
    chance: Floats = np.where((best < 1).sum(axis=0) > 1, np.minimum(same, own), own)
    for row in () if may_be_copy else np.flatnonzero(chance < _LEAST_TIE_CHANCE):
        is_copy = np.all(
            [(each == cells[row]) | np.isnan(cells[row]) for cells, each in read], axis=0
        )
        chance[row] = 1 if is_copy.any() else chance[row]
    return chance


def _are_in_line(first: Floats, second: Floats) -> bool:
    return bool(abs(np.corrcoef(first[-_RECENT_ROWS:], second[-_RECENT_ROWS:])[0, 1]) > 0.9999)


def _chances(cells: Floats, body: Floats) -> Floats:
    """For each cell and statistic, estimates how likely a design would be to come as close.

    It is 1 for a cell that is no evidence either way, and infinite for one that does not match.
    """
    # The next step of a sweep, such as 1, 2, 4, 8, may well be the count or the sum of the others.
    if len(body) < LEAST_ROWS or _goes_on(np.append(body[-4:], cells[0])):
        return np.ones((len(cells), 1))
    ordered, column = np.sort(body), cells[:, None]
    misses = np.abs(column - _statistics(ordered))
    # The rows may have been rounded after the statistics were taken, and that adds up in the sum.
    body_unit = _last_digits(body[-8:]).min()
    slack = np.full(misses.shape[1], body_unit * (body_unit < 1) / 2)
    slack[0] *= np.sqrt(len(body))
    units = _last_digits(column)
    noise = 1e-6 * np.abs(column)
    matches = misses <= 0.51 * units + slack + noise
    reach = np.maximum(ordered[-1] - column, column - ordered[0])
    window = np.maximum(2 * (misses + noise), np.minimum(units, body_unit))
    chances = window / np.minimum(abs(column), reach)
    # Few designs lie far beyond all the others, as a sum does, but many tie where others do.
    chances /= np.where(reach > 3 * (ordered[-1] - ordered[0]), len(body), 1)
    ties = ordered.searchsorted(column + noise, "right") - ordered.searchsorted(column - noise)
    tie_rate = np.mean(ordered[1:] == ordered[:-1])
    tie_chance = np.maximum((ties - 1) / len(body), max(_LEAST_TIE_CHANCE, tie_rate / 3))
    chances = np.clip(chances, np.where(ties, tie_chance, 0), 1)
    return np.select([~np.isfinite(column), matches], [1, chances], np.inf)


def _goes_on(values: Floats) -> bool:
    steps = np.diff(values)
    growth = steps[1:] / steps[:-1]
    return len(growth) > 1 and bool(np.allclose(growth, growth[0], rtol=0.05) and growth[0] > 0)


def _last_digits(values: Floats) -> Floats:
    """Returns the place value of each number's last digit that is not a zero, up to the 12th."""
    places = 10.0 ** (np.floor(np.log10(np.abs(values)))[..., None] - np.arange(12))
    is_whole = np.abs((values[..., None] / places + 0.5) % 1 - 0.5) * places < places[..., -1:] / 2
    last = np.where(is_whole, places, 0).max(axis=-1)
    return np.where(last > 0, last, np.where(values == 0, 1, places[..., -1]))


def _statistics(ordered: Floats) -> Floats:
    """Returns all that a footer is likely to hold, with the sum first."""
    count, total = len(ordered), ordered.sum()
    offsets = ordered - (mean := total / count)
    squares = offsets * offsets
    variances = squares.sum() / np.array([count, count - 1])
    means = mean, np.exp(np.log(ordered).mean()), 1 / (1 / ordered).mean()
    # These are the standard deviation and error, the 95% margin, and the coefficient of variation.
    factors = 1, count**-0.5, 1.96 * count**-0.5, 1 / mean, 100 / mean
    spreads = np.outer(factors, np.sqrt(variances)).ravel()
    skew = squares @ offsets / count / variances[0] ** 1.5
    kurtosis = squares @ squares / count / variances[0] ** 2 - 3
    # Spreadsheets and pandas correct these two for the number of rows, and scipy does not.
    sample_skew = skew * np.sqrt(count * (count - 1)) / (count - 2)
    sample_kurtosis = (
        ((count + 1) * kurtosis + 6) * (count - 1) / ((count - 2) * np.float64(count - 3))
    )
    shapes = skew, kurtosis, sample_skew, sample_kurtosis
    low, remainder = np.divmod(_QUANTILES * (count - 1), 1)
    below, beyond = ordered[low.astype(int)], ordered[np.ceil(low + remainder).astype(int)]
    quantiles = below + remainder * (beyond - below)
    widths = quantiles[1] - quantiles[0], ordered[-1] - ordered[0], np.sqrt(variances[0] + mean**2)
    absolute = np.median(np.abs(ordered - quantiles[2])), np.abs(offsets).mean()
    return np.array(
        [total, count, *means, *variances, *spreads, *shapes, *quantiles, *widths, *absolute]
    )
