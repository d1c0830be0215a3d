"""The decorators that compile this package's inner loops with Numba.

Compiled functions allocate nothing: their callers pass in every array. NumPy's routines would
otherwise be compiled too, which doubles the wait on first use.
"""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event
from numba.cpython.unsafe import numbers
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
trailing_zeros = cast(Callable[[int], int], numbers.trailing_zeros)
_OPTIONS: dict[str, Any] = {
    # With no checks for division by zero, and free to reorder a sum, loops become vector code.
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
    "_nrt": False,  # no memory management, so an allocation fails to compile
    "no_cfunc_wrapper": True,
}


def compiled(function: Function) -> Function:
    """Compile a function that Python calls, and keep its machine code on disk if possible."""
    try:
        return cast(Function, njit(cache=True, nogil=True, **_OPTIONS)(function))
    except RuntimeError:  # no folder for the cache can be written
        return cast(Function, njit(nogil=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile a function into each compiled function that calls it."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


class _CompilationListener(event.Listener):
    """Explains the wait when one of this package's functions is not in the cache."""

    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"].py_func.__module__.startswith("scd_ray."):
            _give_notice()

    def on_end(self, event: Any) -> None:
        pass


@cache
def _give_notice() -> None:
    logging.getLogger("scd_ray").warning(
        "scd-ray: compiling for this machine, which takes about ten seconds on first use."
    )


event.register("numba:compile", _CompilationListener())  # type: ignore[no-untyped-call]
