"""How kernels are compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba


def reads(dtype: str, ndim: int = 1) -> Any:
    """The type of a C-ordered array that a kernel only reads."""
    return numba.types.Array(getattr(numba, dtype), ndim, "C", readonly=True)


def writes(dtype: str, ndim: int = 1) -> Any:
    """The type of a C-ordered array that a kernel fills."""
    return numba.types.Array(getattr(numba, dtype), ndim, "C")


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A part of a kernel. It must share the kernel's file, since the cache watches only that."""
    return numba.njit(inline="always")(function)


def kernel(*arguments: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Compile a function for these argument types, or load it from the cache, at import.

    With its one signature fixed, no later call can set off the compiler. Kernels release the GIL
    and check no index: their callers answer for every shape.

    The cache is NUMBA_CACHE_DIR, else the package's folder, else the user's cache folder. If none
    of them can be written to, each process compiles for itself.
    """
    compiler = partial(numba.njit, numba.void(*arguments), nogil=True, error_model="numpy")

    def compile_kernel(function: Callable[..., None]) -> Callable[..., None]:
        try:
            return compiler(cache=True)(function)
        except (RuntimeError, OSError):  # nowhere to write, or the disk is full
            return compiler()(function)

    return compile_kernel
