"""Runs the `score`, `front` and `fit` commands on a cluster."""

from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any

import pandas as pd
import polars as pl

from fidcore._display.report import Note
from fidcore._fidelity import notes
from fidcore._fidelity.census import Census
from fidcore._fidelity.comparison_table import ScoreReport
from fidcore._fidelity.front_tables import problem_of_front
from fidcore._fidelity.gate import as_gate
from fidcore._fidelity.problem import problem_of_table
from fidcore._fidelity.sentinels import check_sentinels
from fidcore._input.failures import FailureRules
from fidcore._progress import span
from fidcore._regression.cross_validation import check_keep
from fidcore._regression.evaluation import FitReport
from fidcore._regression.fitter import as_fitter
from fidcore._regression.request import Request
from fidcore._regression.screening import Screener
from fidcore._types import Method, Metric, Progress
from fidcore.dask._cluster import computed
from fidcore.dask._failures import census_of
from fidcore.dask._fronts import flag_front
from fidcore.dask._partitions import tree_reduce
from fidcore.dask._reading import PARTITION, ClusterReader
from fidcore.dask._reduction import FitColumns
from fidcore.dask._regression import DistributedFit
from fidcore.dask._scoring import TASK_ROWS, score_and_count
from fidcore.io._columns import FileSource, ScoredColumns, TableFiles
from fidcore.io._source import ROW
from fidcore.io._table import FileTable

# Checking the files takes about this share of the time.
_CHECKING_SHARE = 0.1


@dataclass
class ClusterFiles(TableFiles):
    """Reading these files checks every row on the cluster, but returns only a sample."""

    progress: Progress

    def open(self, wanted: list[str]) -> ClusterReader:
        checking = span(self.progress, 0, _CHECKING_SHARE)
        self._reader = ClusterReader(self.paths, self.hints._replace(wanted=wanted), checking)
        return self._reader

    @property
    def _working(self) -> Progress:
        return span(self.progress, _CHECKING_SHARE, 1)

    def score(self, columns: ScoredColumns, metric: Metric, **arguments: Any) -> ScoreReport:
        """`arguments` holds the options of `compare_table`."""
        if isinstance(actual := arguments["actual"], list):
            raise ValueError("--scheduler scores one --actual at a time; give the rest as --other")
        gate = as_gate(arguments.pop("min_fidelity"), arguments.pop("max_omitted"))
        sample = self.read_scored(columns)
        problem_of: Any = partial(problem_of_table, **arguments, failures=columns.failures)
        # The sample has each partition's extremes, so it shows any mark of a failure.
        marks = check_sentinels(problem := problem_of(sample, nan_policy="omit"))
        table = self._reader.dask_frame({name: column.name for name, column in sample.items()})
        has_gaps = self._reader.scan.incomplete > 0
        scores, census = score_and_count(
            table, problem_of, "omit", TASK_ROWS, self._working, has_gaps
        )
        found: dict[str, Any] = vars(scores) | {"actual": actual, "metric": metric}
        return ScoreReport(
            **found, _problem=problem.copy(), _census=census, _marks=marks, _gate=gate
        )

    def front(
        self, objectives: list[str], by: list[str], maximize: list[str], failures: FailureRules
    ) -> tuple[FileTable, int, list[Note]]:
        """Returns the rows on the front, the number of all rows, and notes."""
        sample = self.read_all(objectives, by, failures)
        named = sample.named(*objectives, *by, *failures.constrained)
        problem_of = partial(
            problem_of_front,
            objectives=objectives,
            by=by,
            maximize=maximize,
            nan_policy="omit",
            failures=failures,
        )
        problem, census = problem_of(named), Census.empty()
        sources = {name: column.name for name, column in named.items()}
        if failures.are_set or self._reader.scan.incomplete:
            census = census_of(self._reader.dask_frame(sources), problem_of, None)
        # The whole table has its columns named by position, since users' names may repeat.
        table = self._reader.dask_frame({at: at for at in (*sample.cells.columns, ROW, PARTITION)})
        positions = (
            [*dict.fromkeys(sources[name] for name in each)] for each in (objectives, by, maximize)
        )
        limits = tuple(each._replace(column=sources[each.column]) for each in failures.constraints)
        objectives, by, maximize = positions
        on_front = flag_front(
            table, objectives, by, maximize, "omit", failures._replace(constraints=limits)
        )
        gathered = tree_reduce(table[on_front].to_delayed(), lambda *both: pd.concat(both))
        front = self._reader.as_table(pl.from_pandas(computed(gathered, self._working)))
        return front, self._reader.scan.rows, [*notes.on_front(problem, census)]

    def fit(self, wanted: list[str | None], method: Method, **arguments: Any) -> FitReport:
        """Screens the columns on a sample, and fits all rows. It takes `evaluate_fit`'s options."""
        if method == "robust":
            raise ValueError(
                "the robust fit needs all rows in memory; "
                "with --scheduler, pass --method aodm, odm or ols"
            )
        check_keep(arguments["keep"], None)
        alpha, subsets, seed = map(arguments.pop, ("alpha", "subsets", "seed"))
        screened = Screener(source := FileSource(self, wanted), Request(**arguments)).whole()
        positions = {name: str(source.header.index(name)) for name in screened.table}
        table = self._reader.dask_frame(positions)
        columns = FitColumns(table, screened.data.target_name, (), screened.terms, screened.weight)
        fitter = as_fitter(method, alpha, subsets, seed)
        held = list(compress(screened.data.features.keys, screened.data.nonnegative))
        model = DistributedFit(fitter, table, columns, "omit", self._working, held).model()
        return FitReport(model, screened.skipped, None, tuple(screened.notes(model.omitted)))
