"""Exact scores, Pareto fronts and fits for Dask DataFrames that are too large for one machine."""

from fidcore import _packaging

with _packaging.needs_extra("dask"):
    from fidcore.dask._fronts import front_table, pareto_front
    from fidcore.dask._regression import fit_aodm, fit_odm, fit_ols
    from fidcore.dask._scoring import score_table

__all__ = ["fit_aodm", "fit_odm", "fit_ols", "front_table", "pareto_front", "score_table"]
