"""Measures how well estimates put designs in order, and what trusting them costs."""
