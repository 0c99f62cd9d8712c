"""What fidcore's public modules share: optional dependencies, and names that pickles can use."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from typing import Any


@contextmanager
def needs_extra(extra: str, user: str | None = None) -> Iterator[None]:
    """Wraps the imports of an optional part of fidcore, which messages call `user`.

    A missing library names the extra. A broken one gives its own error instead.
    """
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        if (library := _library_at_fault(error)) is None:
            raise
        needs = f"{user or f'fidcore.{extra}'} needs {library}"
        if not sys.modules.get(library) and not find_spec(library):
            text = f"{needs}; install fidcore with its [{extra}] extra"
            raise ModuleNotFoundError(text, name=library) from error
        cause = (library == "polars" and _hidden_by_polars(error)) or error
        text = f"{needs}, which is installed but fails to import: {_first_cause(cause)}"
        raise ImportError(text, name=library) from cause


def _library_at_fault(error: Exception) -> str | None:
    """Returns the library that fidcore was importing, and not one that it needs in turn."""
    from traceback import walk_tb  # noqa: PLC0415 (keeps `import fidcore` quick)

    frames = [frame for frame, _ in walk_tb(error.__traceback__)]
    # The functions between the modules may belong to an import hook, such as pytest's.
    frames = [each for each in frames if each.f_code.co_name == "<module>"] + frames[-1:]
    modules = [frame.f_globals.get("__name__") for frame in frames]
    if isinstance(error, ImportError):
        modules.append(error.name)
    packages = (module.partition(".")[0] for module in modules if module)
    others = sys.stdlib_module_names | {"fidcore"}
    return next((each for each in packages if each not in others), None)


def _hidden_by_polars(error: Exception) -> ImportError | None:
    """polars discards the error of loading its compiled part, and then trips on a missing name."""
    if isinstance(error, NameError):
        try:
            import_module("_polars_runtime_32._polars_runtime")
        except ImportError as hidden:
            return hidden
    return None


def _first_cause(error: BaseException) -> str:
    """Describes in one line the error that a library may have wrapped in general advice."""
    while error.__cause__:
        error = error.__cause__
    return " ".join(f"{type(error).__name__}: {error}".split())


def publish(namespace: Mapping[str, Any]) -> None:
    """Gives a package's public classes its name, so that pickles do not depend on its layout."""
    for name in namespace["__all__"]:
        if isinstance(namespace.get(name), type):
            namespace[name].__module__ = namespace["__name__"]
