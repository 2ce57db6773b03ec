"""Paying for compilation before the first request."""

from importlib import import_module


def warm_up() -> None:
    """Compile every kernel, or load it from the cache.

    Each kernel has one signature and is built as its module is imported, so no later call can set
    off the compiler.
    """
    import_module("._model_file", __package__)
    import_module("scipy.special")  # the links of linear members import it on first use
