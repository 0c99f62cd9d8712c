"""Makes the pages that `to_html` returns. It has no public names of its own."""

from fidcore import _packaging

with _packaging.needs_extra("report"):
    import jinja2  # noqa: F401
    import matplotlib  # noqa: F401
