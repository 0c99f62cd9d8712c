"""Makes the pages that `to_html` returns. It has no public names of its own."""

try:
    import jinja2  # noqa: F401
    import matplotlib  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"an HTML report needs {error.name}; install fidcore with its [report] extra",
        name=error.name,
    ) from error
