"""Converts results that are tables into rows and data frames."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from fidcore._display.preview import Preview, Previewed
from fidcore._display.records import ArrayRecord

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl


class Tabular(Previewed):
    """A result that is a table, whose `_table()` gives its columns by name."""

    __slots__ = ()

    @abstractmethod
    def _table(self) -> Mapping[Any, list[Any]]: ...

    def to_dicts(self) -> list[dict[Any, Any]]:
        """Return the table as a list with a dict for each row."""
        return as_rows(self._table())

    def to_pandas(self) -> pd.DataFrame:
        """Return the table as a pandas data frame. pandas must be installed."""
        import pandas as pd  # noqa: PLC0415

        return pd.DataFrame(self._table())

    def to_polars(self) -> pl.DataFrame:
        """Return the table as a polars data frame. polars must be installed."""
        import polars as pl  # noqa: PLC0415

        return pl.DataFrame({str(name): each for name, each in self._table().items()}, strict=False)

    def __iter__(self) -> Iterator[Any]:
        # This is what lets `pandas.DataFrame(result)` work.
        return iter(self.to_dicts())

    def _preview(self) -> Preview:
        table = self._table()
        length = len(next(iter(table.values())))
        return Preview(list(table), zip(*table.values(), strict=True), length, self._caption())

    def _caption(self) -> str:
        return ""


class ArrayTable(Tabular, ArrayRecord):
    """A result of arrays, whose fields are the columns of its table unless it says otherwise."""

    def _table(self) -> Mapping[Any, list[Any]]:
        return self.to_dict()


def as_rows(columns: Mapping[Any, list[Any]]) -> list[dict[Any, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
