"""Scores design spaces that no task can hold, in three shuffles. `src/slabs` has the method."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import dask
import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore.dask._cluster import settled
from fidcore.dask._partitions import DaskFrame, Delayed, Frame, summary, with_columns
from fidcore.dask._plans import BY_ACTUAL, BY_ESTIMATE, BY_WEIGHT, Plans, Reader
from fidcore.dask._shuffle import Parcel, received, send
from fidcore.dask._survey import Job

if TYPE_CHECKING:
    from fidcore._core import _Cells, _Passed, _Words


class _Rows(NamedTuple):
    space: int
    slab: int
    words: _Words


class _Sums(NamedTuple):
    """They travel with the rows, through the first task of their space in each meeting."""

    space: int
    partial: bytes


class _Sizes(NamedTuple):
    """Of the slabs of actual values and of estimates, which ranks are counted from."""

    space: int
    sizes: NDArray[np.uint64]


class _Found(NamedTuple):
    """What a run of the last meeting's tasks found, by space."""

    cells: dict[int, _Cells]
    partials: dict[int, bytes]

    def merge(self, later: _Found) -> _Found:
        cells = self.cells | later.cells
        for space in self.cells.keys() & later.cells.keys():
            cells[space] = _core.join_cells(self.cells[space], later.cells[space])
        return _Found(cells, self.partials | later.partials)

    def totals(self) -> dict[int, bytes]:
        return {
            space: _core.add_partials([own, *self.cells.get(space, ())[3:]])
            for space, own in self.partials.items()
        }


def score_large_spaces(table: DaskFrame, job: Job, survey: Delayed, estimate: int) -> Delayed:
    """Gives the sums of one estimate, for each space that has a row with every objective."""
    table = with_columns(table, [*job.objectives, job.estimates[estimate], *job.by])
    reader = settled(dask.delayed(partial(Reader, job, estimate))(survey), None)
    plans = settled(dask.delayed(Plans)(reader, survey, table.npartitions), None)
    tasks = plans.tasks.compute()
    if not tasks[BY_ACTUAL]:
        return dask.delayed(dict)()
    table = send(table, _deal, tasks[BY_ACTUAL], plans, reader)
    table = send(table, _meet_by_actual, tasks[BY_ESTIMATE], plans)
    table = send(table, _meet_by_estimate, tasks[BY_WEIGHT], plans)
    return summary(table, _meet_by_weight, _Found.merge, plans).totals()


def _deal(part: Frame, number: int, plans: Plans, reader: Reader) -> Iterator[Parcel]:
    for space, rows in reader.parts(part, number):
        plan = plans.of_space[space]
        passed, sizes = _core.deal_rows(plan.cuts, rows, reader.job.falloff)
        del rows
        yield Parcel(plan.first_task[BY_ACTUAL], _Sizes(space, np.array(sizes, np.uint64)))
        yield from _parcels(plans, space, BY_ACTUAL, passed, number)


def _meet_by_actual(part: Frame, number: int, plans: Plans) -> Iterator[Parcel]:
    mail = _Mail(part)
    yield from mail.sums_for(plans, BY_ESTIMATE)
    for space, sizes in mail.sizes.items():
        yield from (
            Parcel(task, _Sizes(space, sizes)) for task in plans.tasks_of(space, BY_ESTIMATE)
        )
    for space, slab, words in mail.slabs():
        passed = _core.meet_by_actual(plans.of_space[space].cuts, slab, words)
        yield from _parcels(plans, space, BY_ESTIMATE, passed, number)


def _meet_by_estimate(part: Frame, number: int, plans: Plans) -> Iterator[Parcel]:
    mail = _Mail(part)
    yield from mail.sums_for(plans, BY_WEIGHT)
    for space, slab, words in mail.slabs():
        passed = _core.meet_by_estimate(plans.of_space[space].cuts, slab, words, mail.sizes[space])
        yield from _parcels(plans, space, BY_WEIGHT, passed, number)


def _meet_by_weight(part: Frame, _: int, plans: Plans) -> _Found:
    mail = _Mail(part)
    cells = {
        space: _core.meet_by_weight(plans.of_space[space].cuts, slab, words)
        for space, slab, words in mail.slabs()
    }
    return _Found(cells, mail.partials)


def _parcels(
    plans: Plans, space: int, meeting: int, passed: _Passed, sender: int
) -> Iterator[Parcel]:
    words, sizes, sums = passed
    yield Parcel(plans.of_space[space].first_task[meeting], _Sums(space, sums))
    for slab, own in enumerate(np.split(words, np.cumsum(sizes)[:-1])):
        if len(own):
            yield Parcel(plans.task_of(space, meeting, slab, sender), _Rows(space, slab, own))


class _Mail:
    """What a task was sent, added up by space."""

    def __init__(self, part: Frame) -> None:
        self._words: dict[tuple[int, int], list[_Words]] = defaultdict(list)
        self.sizes: dict[int, NDArray[np.uint64]] = defaultdict(lambda: np.zeros((), np.uint64))
        partials = defaultdict(list)
        for content in received(part):
            match content:
                case _Rows(space, slab, words):
                    self._words[space, slab].append(words)
                case _Sizes(space, sizes):
                    self.sizes[space] = self.sizes[space] + sizes
                case _Sums(space, own):
                    partials[space].append(own)
        self.partials = {space: _core.add_partials(each) for space, each in partials.items()}

    def slabs(self) -> Iterator[_Rows]:
        for key in sorted(self._words):
            yield _Rows(*key, np.concatenate(self._words.pop(key)))

    def sums_for(self, plans: Plans, meeting: int) -> Iterator[Parcel]:
        for space, own in self.partials.items():
            yield Parcel(plans.of_space[space].first_task[meeting], _Sums(space, own))
