"""The one way in which hot loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "fastmath": True, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the GIL.

    numba notices changes to the kernel's own file only, so a kernel's helpers live beside it.
    """
    return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))


def lean_kernel(function: Function) -> Function:
    """A kernel that makes no arrays. Handing arrays to its helpers then costs no reference counting."""
    return cast(Function, numba.njit(cache=True, _nrt=False, **_OPTIONS)(function))


def helper(function: Function) -> Function:
    """A function that only kernels call."""
    return cast(Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))
