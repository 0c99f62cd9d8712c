"""What fidcore's public modules share: optional dependencies, and names that pickles can use."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wraps the imports of an optional module, so that a missing library names the extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        text = f"fidcore.{extra} needs {error.name}; install fidcore with its [{extra}] extra"
        raise ModuleNotFoundError(text, name=(error.name or "").partition(".")[0]) from error


def publish(namespace: Mapping[str, Any]) -> None:
    """Gives a package's public classes its name, so that pickles do not depend on its layout."""
    for name in namespace["__all__"]:
        if isinstance(namespace.get(name), type):
            namespace[name].__module__ = namespace["__name__"]
