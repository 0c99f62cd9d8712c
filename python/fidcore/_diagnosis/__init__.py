"""Says where a model is wrong: by design parameter, and by the gap between designs."""
