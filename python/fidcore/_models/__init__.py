"""Fitted models: what they hold, how they predict, and how they are saved and exported."""
