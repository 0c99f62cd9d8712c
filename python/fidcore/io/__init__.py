"""Reads tables as tools and people write them."""

try:
    from fidcore.io._frame import read_table
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"fidcore.io needs {error.name}; install fidcore with its [io] extra", name=error.name
    ) from error

__all__ = ["read_table"]
