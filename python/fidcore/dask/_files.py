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
from fidcore._regression.screening import Request, screen
from fidcore._types import Method, Metric, Progress, Subsets
from fidcore.dask._cluster import computed
from fidcore.dask._partitions import tree_reduce
from fidcore.dask._reading import PARTITION, ClusterReader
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
    def _progress_after_checking(self) -> Progress:
        return span(self.progress, _CHECKING_SHARE, 1)

    def score(
        self,
        columns: dict[str, Any],
        metric: Metric,
        min_fidelity: float | None,
        max_omitted: int | None,
        s: float,
        k: float,
        **arguments: Any,
    ) -> ScoreReport:
        """`columns` holds the options of `read`, and `arguments` the others of `score_table`."""
        gate = as_gate(min_fidelity, max_omitted)
        sample = self.read(**columns).named(*columns["numbers"], *columns["labels"])
        table = self._reader.dask_frame({name: column.name for name, column in sample.items()})
        scores = fidcore.dask.score_table(
            table, **arguments, s=s, k=k, progress=self._progress_after_checking
        )
        return ScoreReport(
            **vars(scores),
            actual=arguments["actual"],
            metric=metric,
            _problem=problem_of_table(sample, **arguments, falloff=(s, k)),
            _missing=tuple(
                self._reader.scan.missing[sample[str(name)].name] for name in scores.estimates
            ),
            _gate=gate,
        )

    def front(
        self, objectives: list[str], by: list[str], maximize: list[str]
    ) -> tuple[FileTable, int, int]:
        """Returns the rows on the front, the number of rows, and how many lack an objective."""
        sample = self.read(numbers=objectives, labels=by, all_columns=True)
        named = sample.named(*objectives, *by)
        # This call checks the arguments while the columns still have the user's names.
        fidcore.front_table(
            named, objectives=objectives, by=by, maximize=maximize, nan_policy="omit"
        )
        table = self._reader.dask_frame({at: at for at in (*sample.cells.columns, ROW, PARTITION)})
        objectives, by, maximize = (
            list(dict.fromkeys(named[name].name for name in names))
            for names in (objectives, by, maximize)
        )
        on_front = fidcore.dask.front_table(
            table, objectives=objectives, by=by, maximize=maximize, nan_policy="omit"
        )
        gathered = tree_reduce(table[on_front].to_delayed(), lambda *both: pd.concat(both))
        cells, scan = (
            pl.from_pandas(computed(gathered, self._progress_after_checking)),
            self._reader.scan,
        )
        return self._reader.as_table(cells), scan.rows, scan.incomplete

    def fit(
        self,
        wanted: list[str | None],
        method: Method,
        alpha: float,
        subsets: Subsets,
        seed: int,
        **request: Any,
    ) -> FitReport:
        """Screens the columns on a sample, and fits all rows. `request` becomes a `Request`."""
        if method == "robust":
            raise ValueError(
                "the robust fit needs all rows in memory; "
                "with --scheduler, pass --method aodm, odm or ols"
            )
        check_keep(request["keep"], None)
        screened = screen(source := FileSource(self, wanted), Request(**request))
        options: dict[str, Any] = {} if method == "ols" else {"alpha": alpha}
        options |= {"subsets": subsets, "seed": seed} if method == "aodm" else {}
        model = getattr(fidcore.dask, f"fit_{method}")(
            self._reader.dask_frame(
                {name: str(source.header.index(name)) for name in screened.table}
            ),
            target=screened.data.target_name,
            terms=screened.terms,
            sample_weight=screened.weight,
            nan_policy="omit",
            progress=self._progress_after_checking,
            **options,
        )
        return FitReport(model, screened.skipped, None, tuple(screened.notes(model.omitted)))
