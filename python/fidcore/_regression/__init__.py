"""Fits linear models, and tests them on rows that they have not seen."""
