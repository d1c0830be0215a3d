"""Numba's decorators, as this package uses them."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.cpython.unsafe import numbers

Function = TypeVar("Function", bound=Callable[..., Any])
trailing_zeros = cast(Callable[[int], int], numbers.trailing_zeros)
# Without checks for division by zero, and free to reorder a sum, loops become vector instructions.
_FAST: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def compiled(function: Function) -> Function:
    """For a function that Python calls. Its machine code is kept on disk if it can be."""
    try:
        return cast(Function, njit(cache=True, nogil=True, **_FAST)(function))
    except RuntimeError:
        return cast(Function, njit(nogil=True, **_FAST)(function))


def inner(function: Function) -> Function:
    """For a function that only compiled code calls."""
    return cast(Function, njit(**_FAST)(function))


def inlined(function: Function) -> Function:
    return cast(Function, njit(inline="always")(function))
