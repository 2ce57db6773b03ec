"""How kernels are compiled."""

import atexit
import os
import shutil
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba

from tailwise.system.scratch import scratch


def reads(dtype: str, ndim: int = 1) -> Any:
    """The type of a C-ordered array that a kernel only reads."""
    return numba.types.Array(getattr(numba, dtype), ndim, "C", readonly=True)


def writes(dtype: str, ndim: int = 1) -> Any:
    """The type of a C-ordered array that a kernel fills."""
    return numba.types.Array(getattr(numba, dtype), ndim, "C")


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a helper into a kernel of the same file; numba's cache watches no other file."""
    return numba.njit(inline="always")(function)


def helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """As ``inlined``, for a function that is too large to copy into each of its callers."""
    return numba.njit(error_model="numpy")(function)


def kernel(*arguments: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Compile a function for these argument types, or load it from the cache, at import.

    With its one signature fixed, no later call can set off the compiler. Kernels release the GIL
    and check no index: their callers answer for every shape.

    The cache is NUMBA_CACHE_DIR, else the package's folder, else the user's cache folder. If none
    of them can be written to, each process compiles for itself.
    """
    _copy_read_only_cache()
    compiler = partial(numba.njit, numba.void(*arguments), nogil=True, error_model="numpy")

    def compile_kernel(function: Callable[..., None]) -> Callable[..., None]:
        try:
            return compiler(cache=True)(function)
        except (RuntimeError, OSError):  # nowhere to write, or the disk is full
            return compiler()(function)

    return compile_kernel


@cache
def _copy_read_only_cache() -> None:
    """numba will not read a cache that it cannot write to, as in a container with a read-only root.

    So this process and its children use a temporary copy.
    """
    folder = os.environ.get("NUMBA_CACHE_DIR", "")
    if not os.access(folder, os.R_OK) or os.access(folder, os.W_OK):
        return
    lifetime = ExitStack()
    atexit.register(lifetime.close)
    with suppress(OSError):
        copy = lifetime.enter_context(scratch())
        for file in Path(folder).glob("*/*.nb[ic]"):
            (copy / file.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy / file.relative_to(folder))
        os.environ["NUMBA_CACHE_DIR"] = str(copy)
        numba.config.reload_config()
