"""Reads tables from CSV, Parquet, JSON and Excel files, and the logs of gem5, McPAT and perf."""

from fidcore._display.records import publish as _publish

try:
    from fidcore.io._collect import IncompleteRunWarning, collect, read_gem5, read_mcpat, read_perf
    from fidcore.io._frame import read_table
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"fidcore.io needs {error.name}; install fidcore with its [io] extra", name=error.name
    ) from error

__all__ = ["IncompleteRunWarning", "collect", "read_gem5", "read_mcpat", "read_perf", "read_table"]

_publish(globals())
