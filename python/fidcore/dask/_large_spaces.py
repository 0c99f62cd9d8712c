"""Scores design spaces that are too large for one task, in three shuffle stages.

`src/distributed/buckets/mod.rs` explains the method.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import dask
import numpy as np
from dask.delayed import Delayed

from fidcore import _core
from fidcore.dask._buckets import BucketRouter, RowConverter
from fidcore.dask._cluster import persisted
from fidcore.dask._first_pass import ScoringJob
from fidcore.dask._partitions import DaskFrame, Frame, map_reduce, merge_dicts, with_columns
from fidcore.dask._shuffle import Message, received, shuffle


class _BucketRows(NamedTuple):
    space: int
    bucket: int
    words: _core._Words


class _PartialSums(NamedTuple):
    """Each stage forwards these to the space's first task in the next stage."""

    space: int
    sums: bytes


class _BucketSizes(NamedTuple):
    """The second stage needs these to turn a rank within a bucket into a rank in the space."""

    space: int
    sizes: _core._Words


class _StageResult(NamedTuple):
    """The result of consecutive tasks of the last stage, by space."""

    tables: dict[int, _core._ContingencyTable]
    earlier_sums: dict[int, bytes]

    def merge(self, later: _StageResult) -> _StageResult:
        tables = merge_dicts(self.tables, later.tables, _core.merge_tables)
        return _StageResult(tables, self.earlier_sums | later.earlier_sums)

    def totals(self) -> dict[int, bytes]:
        last_sums = {space: table["sums"] for space, table in self.tables.items()}
        return merge_dicts(self.earlier_sums, last_sums, lambda *both: _core.add_sums(both))


def sum_large_spaces(
    table: DaskFrame, job: ScoringJob, first_pass: Delayed, spaces: Delayed, estimate: int
) -> Delayed:
    """Returns one estimate's sums for each large space that has reference points."""
    table = with_columns(table, [*job.objectives, job.estimates[estimate], *job.by])
    converter = dask.delayed(partial(RowConverter, job, estimate))(first_pass.dtypes, spaces)
    converter = persisted(converter)
    router = persisted(dask.delayed(BucketRouter)(converter, first_pass.sample, table.npartitions))
    tasks = router.task_counts.compute()
    if not tasks["actual"]:
        return dask.delayed(dict)()
    table = shuffle(table, _distribute, tasks["actual"], router, converter)
    table = shuffle(table, _actual_stage, tasks["estimate"], router)
    table = shuffle(table, _estimate_stage, tasks["weight"], router)
    return map_reduce(table, _weight_stage, _StageResult.merge, router).totals()


def _distribute(
    partition: Frame, number: int, router: BucketRouter, converter: RowConverter
) -> Iterator[Message]:
    for space, rows in converter.by_space(partition, number):
        found = _core.distribute_rows(router.partitioners[space], rows)
        del rows
        sizes = _BucketSizes(space, found["bucket_sizes"])
        yield Message(router.first_task[space, "actual"], sizes)
        yield from _route(router, space, "actual", found, number)


def _actual_stage(partition: Frame, number: int, router: BucketRouter) -> Iterator[Message]:
    inputs = _StageInput(partition)
    yield from inputs.forward_sums(router, "estimate")
    for space, sizes in inputs.sizes.items():
        for task in router.tasks_of(space, "estimate"):
            yield Message(task, _BucketSizes(space, sizes))
    for space, bucket, words in inputs.buckets():
        found = _core.actual_stage(router.partitioners[space], bucket, words)
        yield from _route(router, space, "estimate", found, number)


def _estimate_stage(partition: Frame, number: int, router: BucketRouter) -> Iterator[Message]:
    inputs = _StageInput(partition)
    yield from inputs.forward_sums(router, "weight")
    for space, bucket, words in inputs.buckets():
        found = _core.estimate_stage(router.partitioners[space], bucket, words, inputs.sizes[space])
        yield from _route(router, space, "weight", found, number)


def _weight_stage(partition: Frame, _: int, router: BucketRouter) -> _StageResult:
    inputs = _StageInput(partition)
    tables = {
        space: _core.weight_stage(router.partitioners[space], bucket, words)
        for space, bucket, words in inputs.buckets()
    }
    return _StageResult(tables, inputs.sums)


def _route(
    router: BucketRouter, space: int, stage: str, found: _core._Bucketed, sender: int
) -> Iterator[Message]:
    yield Message(router.first_task[space, stage], _PartialSums(space, found["sums"]))
    for bucket, words in enumerate(np.split(found["words"], np.cumsum(found["word_counts"])[:-1])):
        if len(words):
            task = router.task_of(space, stage, bucket, sender)
            yield Message(task, _BucketRows(space, bucket, words))


class _StageInput:
    """The messages that one task received, combined by space."""

    def __init__(self, partition: Frame) -> None:
        self._words: dict[tuple[int, int], list[_core._Words]] = defaultdict(list)
        self.sizes: dict[int, _core._Words] = defaultdict(lambda: np.zeros((), np.uint64))
        sums = defaultdict(list)
        for content in received(partition):
            match content:
                case _BucketRows(space, bucket, words):
                    self._words[space, bucket].append(words)
                case _BucketSizes(space, sizes):
                    self.sizes[space] = self.sizes[space] + sizes
                case _PartialSums(space, own):
                    sums[space].append(own)
        self.sums = {space: _core.add_sums(each) for space, each in sums.items()}

    def buckets(self) -> Iterator[_BucketRows]:
        for key in sorted(self._words):
            yield _BucketRows(*key, np.concatenate(self._words.pop(key)))

    def forward_sums(self, router: BucketRouter, stage: str) -> Iterator[Message]:
        for space, own in self.sums.items():
            yield Message(router.first_task[space, stage], _PartialSums(space, own))
