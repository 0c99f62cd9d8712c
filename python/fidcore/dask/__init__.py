"""Exact scores, Pareto fronts and fits for Dask DataFrames that are too large for one machine."""

try:
    import dask.dataframe  # noqa: F401
    import distributed  # noqa: F401
except ImportError as error:
    raise ModuleNotFoundError(
        "fidcore.dask needs Dask; install fidcore with its [dask] extra", name="dask"
    ) from error

from fidcore.dask._fronts import front_table, pareto_front
from fidcore.dask._regression import fit_aodm, fit_odm, fit_ols
from fidcore.dask._scoring import score_table

__all__ = ["fit_aodm", "fit_odm", "fit_ols", "front_table", "pareto_front", "score_table"]
