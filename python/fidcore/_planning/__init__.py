"""Planned samples: which designs to simulate, and what their results say of the whole space."""
