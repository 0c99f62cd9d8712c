"""How large design spaces are cut into slabs, and which task takes each slab."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from fidcore import _core
from fidcore._input.columns import Columns
from fidcore.dask._faults import complete, missing, numbers_of
from fidcore.dask._landmarks import Landmarks, usable_rows
from fidcore.dask._partitions import Frame
from fidcore.dask._survey import Job, Survey

if TYPE_CHECKING:
    from fidcore._core import _Part

# The tables of the last step have the square of this many cells, so past it the slabs grow instead.
_MOST_SLABS = 2048
BY_ACTUAL, BY_ESTIMATE, BY_WEIGHT = MEETINGS = range(3)


class Plan(NamedTuple):
    """That of one space. Each list has an item for each meeting."""

    cuts: list[list[int]]
    is_one_value: list[list[bool]]
    first_task: list[int]


class Plans:
    """Each slab has a task. Rows that need not meet, as they share one value, go to a spare task
    of their sender's instead, so that none gets too many."""

    def __init__(self, reader: Reader, survey: Survey, partitions: int) -> None:
        sample, _, rate = survey.sample
        quota = max(round(reader.job.task_rows * rate), len(sample) // _MOST_SLABS, 1)
        self.of_space: dict[int, Plan] = {}
        self._slabs = [0 for _ in MEETINGS]
        for space, part in reader.sampled(sample):
            cuts, flags = zip(*_core.plan_slabs(part, reader.job.falloff, quota), strict=True)
            self.of_space[space] = Plan(list(cuts), list(flags), self._slabs)
            self._slabs = [
                first + len(each) for first, each in zip(self._slabs, flags, strict=True)
            ]
        self.tasks: list[int] = []
        for meeting, slabs in enumerate(self._slabs):
            senders = self.tasks[-1] if self.tasks else partitions
            has_spares = any(self._has_spares(space, meeting) for space in self.of_space)
            self.tasks.append(slabs + senders * has_spares)

    def task_of(self, space: int, meeting: int, slab: int, sender: int) -> int:
        plan = self.of_space[space]
        if meeting != BY_WEIGHT and plan.is_one_value[meeting][slab]:
            return self._slabs[meeting] + sender
        return plan.first_task[meeting] + slab

    def tasks_of(self, space: int, meeting: int) -> list[int]:
        """All that may get rows of this space."""
        plan = self.of_space[space]
        first, spares = plan.first_task[meeting], range(self._slabs[meeting], self.tasks[meeting])
        own = range(first, first + len(plan.is_one_value[meeting]))
        return [*own, *(spares if self._has_spares(space, meeting) else ())]

    def _has_spares(self, space: int, meeting: int) -> bool:
        return meeting != BY_WEIGHT and any(self.of_space[space].is_one_value[meeting])


class Reader:
    """Turns a table's rows into what the core takes for one estimate, alike in every partition."""

    def __init__(self, job: Job, estimate: int, survey: Survey) -> None:
        self.job, self._name, self._dtype = job, job.estimates[estimate], survey.dtypes[estimate]
        self._landmarks = {at: each for at, (_, each) in survey.spaces.items() if each.columns}
        count = len(job.objectives)
        self._descending = [at for at in job.descending if at < count]
        self._descending += [count] * (count + estimate in job.descending)

    def parts(self, part: Frame, number: int) -> Iterator[tuple[int, _Part]]:
        for space, rows in self.job.large_spaces(part):
            if len(rows) and space in self._landmarks:
                yield space, self._part(rows, number, self._landmarks[space])

    def sampled(self, sample: Frame) -> Iterator[tuple[int, _Part]]:
        """A part for each space, even if the sample missed it."""
        parts = dict(self.parts(sample, 0))
        for space, landmarks in sorted(self._landmarks.items()):
            yield space, parts.get(space) or self._part(sample[:0], 0, landmarks)

    def _part(self, rows: Frame, number: int, landmarks: Landmarks) -> _Part:
        objectives = numbers_of(rows, number, self.job.objectives)
        usable = complete(missing(objectives))
        (values,) = numbers_of(rows, number, [self._name]).arrays
        values = values.astype(self._dtype, copy=False)
        estimate = Columns([values if usable.all() else values[usable]], "estimated")
        pairs = zip(usable_rows(objectives, usable), landmarks.columns, strict=True)
        own = [values.astype(each.dtype, copy=False) for values, each in pairs]
        return landmarks.after(own), estimate, self._descending
