"""Runs the `score`, `front` and `fit` commands on a cluster."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import polars as pl

import fidcore.dask
from fidcore._fidelity.comparison_table import ScoreReport
from fidcore._fidelity.gate import as_gate
from fidcore._fidelity.problem import problem_of_table
from fidcore._progress import span
from fidcore._regression.cross_validation import check_keep
from fidcore._regression.evaluation import FitReport
from fidcore._regression.fitter import as_fitter
from fidcore._regression.screening import Request, screen
from fidcore._types import Method, Metric, Progress
from fidcore.dask._cluster import computed
from fidcore.dask._partitions import tree_reduce
from fidcore.dask._reading import PARTITION, ClusterReader
from fidcore.dask._reduction import FitColumns
from fidcore.dask._regression import DistributedFit
from fidcore.io._columns import FileSource, TableFiles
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
        self._reader = ClusterReader(self.paths, wanted, self.sheet, checking)
        return self._reader

    @property
    def _working(self) -> Progress:
        return span(self.progress, _CHECKING_SHARE, 1)

    def score(self, columns: dict[str, Any], metric: Metric, **arguments: Any) -> ScoreReport:
        """`columns` holds the options of `read`, and `arguments` those of `compare_table`."""
        gate = as_gate(arguments.pop("min_fidelity"), arguments.pop("max_omitted"))
        sample = self.read(**columns).named(*columns["numbers"], *columns["labels"])
        table = self._reader.dask_frame({name: column.name for name, column in sample.items()})
        scores = fidcore.dask.score_table(table, **arguments, progress=self._working)
        problem = problem_of_table(sample, **arguments)
        counts = self._reader.scan.missing
        missing = tuple(counts[sample[str(each)].name] for each in scores.estimates)
        found: dict[str, Any] = vars(scores) | {"actual": arguments["actual"], "metric": metric}
        return ScoreReport(**found, _problem=problem, _missing=missing, _gate=gate)

    def front(self, **arguments: Any) -> tuple[FileTable, int, int]:
        """Returns the rows on the front, the number of rows, and how many lack an objective."""
        sample = self.read(arguments["objectives"], arguments["by"], all_columns=True)
        named = sample.named(*arguments["objectives"], *arguments["by"])
        # This call checks the arguments while the columns still have the user's names.
        fidcore.front_table(named, **arguments, nan_policy="omit")
        for argument, names in arguments.items():
            arguments[argument] = list(dict.fromkeys(named[name].name for name in names))
        table = self._reader.dask_frame({at: at for at in (*sample.cells.columns, ROW, PARTITION)})
        on_front = fidcore.dask.front_table(table, **arguments, nan_policy="omit")
        gathered = tree_reduce(table[on_front].to_delayed(), lambda *both: pd.concat(both))
        front = self._reader.as_table(pl.from_pandas(computed(gathered, self._working)))
        return front, self._reader.scan.rows, self._reader.scan.incomplete

    def fit(self, wanted: list[str | None], method: Method, **arguments: Any) -> FitReport:
        """Screens the columns on a sample, and fits all rows. It takes `evaluate_fit`'s options."""
        if method == "robust":
            raise ValueError(
                "the robust fit needs all rows in memory; "
                "with --scheduler, pass --method aodm, odm or ols"
            )
        check_keep(arguments["keep"], None)
        alpha, subsets, seed = map(arguments.pop, ("alpha", "subsets", "seed"))
        screened = screen(source := FileSource(self, wanted), Request(**arguments))
        positions = {name: str(source.header.index(name)) for name in screened.table}
        table = self._reader.dask_frame(positions)
        columns = FitColumns(table, screened.data.target_name, (), screened.terms, screened.weight)
        fitter = as_fitter(method, alpha, subsets, seed)
        model = DistributedFit(fitter, table, columns, "omit", self._working).model()
        return FitReport(model, screened.skipped, None, tuple(screened.notes(model.omitted)))
