"""Reads tables from CSV, Parquet, JSON and Excel files, and the logs of gem5, McPAT and perf."""

from fidcore import _packaging

with _packaging.needs_extra("io"):
    from fidcore.io._collect import IncompleteRunWarning, collect, read_gem5, read_mcpat, read_perf
    from fidcore.io._frame import read_table

__all__ = ["IncompleteRunWarning", "collect", "read_gem5", "read_mcpat", "read_perf", "read_table"]

_packaging.publish(globals())
