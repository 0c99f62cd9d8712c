"""Fits and tests a model for each group of rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from fidcore._display.frames import Tabular
from fidcore._display.preview import Preview
from fidcore._display.records import ArrayRecord
from fidcore._display.report import Note, Report
from fidcore._display.text import Block, Paragraph, TextTable
from fidcore._display.words import counted, distinct, group_name, listed, percent
from fidcore._input.options import option
from fidcore._models.group_labels import key_of, savable
from fidcore._models.model_set import ModelSet
from fidcore._progress import Stages
from fidcore._regression import text_tables
from fidcore._regression.evaluation import FitEvaluation
from fidcore._regression.screening import Screened, Screener
from fidcore._types import GroupKey, Progress


@dataclass(frozen=True, eq=False, repr=False)
class GroupedEvaluation(Tabular, Report, ArrayRecord):
    """A model for each group of rows, such as each frequency, and how far to trust each.

    As a table it has the rows of each group's `FitEvaluation`, after the group's labels.
    """

    model: ModelSet
    """All the models, as one that picks among them."""
    evaluations: dict[GroupKey, FitEvaluation]
    """The evaluation of each group, whose key has a label for each of the `by` columns."""
    _found: tuple[Note, ...]

    def verdict(self) -> str:
        """Say in a few sentences how far to trust the models.

        Returns:
            The range of the held-out errors. Each of `evaluations` has a verdict of its own too.

        Examples:
            >>> x = np.arange(1.0, 21.0)
            >>> runs = {"core": ["big", "little"] * 10, "x": x, "y": x * (2 - x % 2)}
            >>> verdict = fidcore.evaluate_fit(runs, target="y", features="x", by="core").verdict()
            >>> verdict.split(". ")[0]
            'There is a model for each of 2 values of core'
        """
        errors, untested = {}, []
        for label, each in self.evaluations.items():
            if isinstance(found := each._verdict.errors, str):
                untested.append(group_name(label))
            else:
                errors[group_name(label)] = found.all_rows.mean
        first, count = next(iter(self.evaluations.values())), len(self.evaluations)
        lines = [f"There is a model for each of {counted(count, 'value')} of {self._by}."]
        if errors:
            best, worst = min(errors, key=errors.__getitem__), max(errors, key=errors.__getitem__)
            span = f"{percent(errors[best])} (for {best}) to {percent(errors[worst])} (for {worst})"
            lines.append(
                f"On {'workloads' if first.group else 'rows'} that they have not seen, they are "
                f"off by {span if best != worst else percent(errors[best])} of the mean "
                f"{first.model.target_name}."
            )
        if untested:
            lines.append(f"No held-out rows could test {listed(untested)}.")
        beaten = [
            group_name(label)
            for label, each in self.evaluations.items()
            if each._verdict.best and each._verdict.best.on_all_rows != each.model.method
        ]
        if beaten:
            lines.append(f"Another method does clearly better for {listed(beaten)}.")
        return " ".join(lines)

    def to_dict(self) -> dict[str, Any]:
        """Return the `verdict`, `by`, and in `models` each `group` with its own `to_dict()`."""
        models = [{"group": [*label], **each.to_dict()} for label, each in self.evaluations.items()]
        return {"verdict": self.verdict(), "by": [*self.model.by], "models": models}

    @property
    def _by(self) -> str:
        return "/".join(self.model.by)

    def _table(self) -> dict[str, list[Any]]:
        rows = [(label, row) for label, each in self.evaluations.items() for row in each.to_dicts()]
        names = list(dict.fromkeys(name for _, row in rows for name in row))
        cells = zip(*((*label, *map(row.get, names)) for label, row in rows), strict=True)
        return dict(zip(distinct([*self.model.by, *names]), map(list, cells), strict=True))

    def _overview(self) -> TextTable:
        return text_tables.overview(self._by, self.evaluations)

    def _preview(self) -> Preview:
        _, header, rows, *_ = self._overview()
        return Preview(header, rows, len(rows), self.verdict(), self.notes)

    def _notes(self) -> Iterator[Note]:
        """Gives a note once, however many groups it is about."""
        yield from self._found
        groups: dict[Note, list[GroupKey]] = {}
        for label, each in self.evaluations.items():
            for note in each.notes:
                groups.setdefault(note, []).append(label)
        for note, labels in groups.items():
            where = f"for {self._by} {listed(map(group_name, labels))}, "
            text = where * (len(labels) < len(self.evaluations)) + note.text
            yield replace(note, text=text, groups=tuple(labels))

    def _heading(self, label: GroupKey) -> str:
        return f"For {self._by} {group_name(label)}"

    def _summary(self) -> list[str]:
        each = self.evaluations.items()
        return [self.verdict(), *(f"{self._heading(at)}: {fit.verdict()}" for at, fit in each)]

    def _blocks(self) -> list[Block]:
        blocks: list[Block] = [Paragraph(self.verdict()), self._overview()]
        for label, each in self.evaluations.items():
            blocks += [f"{self._heading(label)}:", *each._model_blocks()]
        return blocks


def evaluate_each(
    screener: Screener, evaluate: Callable[[Screened, Progress], FitEvaluation], progress: Progress
) -> GroupedEvaluation:
    by, every = "/".join(screener.by), screener.by_group()
    parts = {label: part for label, part in every.items() if None not in key_of(label)}
    if not parts:
        raise ValueError(f"{option('by')} {by!r} has no labels")
    spellings: dict[GroupKey, GroupKey] = {}
    for label in parts:
        if (first := spellings.setdefault(key_of(label), label)) is not label:
            raise ValueError(
                f"{by} has the labels {group_name(first)!r} and {group_name(label)!r}, which may "
                "be one or two; spell them alike, or add a letter"
            )
    total, evaluations, notes = sum(part.rows for part in parts.values()), {}, []
    if blank := sum(part.rows for part in every.values()) - total:
        text = f"left out {counted(blank, 'row')} for lack of a label in {by}"
        notes.append(Note("omitted_rows", text, value=blank))
    stages = Stages(progress, total)
    for label, part in parts.items():
        try:
            evaluation = evaluate(part.screen(), stages.next(part.rows))
        except ValueError as error:
            rows = counted(part.rows, "row")
            raise ValueError(f"for {by} {group_name(label)}, with {rows}: {error}") from None
        evaluations[tuple(map(savable, label))] = evaluation
    models = ModelSet(screener.by, {label: each.model for label, each in evaluations.items()})
    return GroupedEvaluation(models, evaluations, tuple(notes))
