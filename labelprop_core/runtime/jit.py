"""The one way in which hot loops are compiled."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from .control import Control

Function = TypeVar("Function", bound=Callable[..., Any])

COMPILING = "Compiling for this computer, which happens only once."
_OPTIONS = {"nogil": True, "fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _CompilationNotice(event.Listener):  # type: ignore[misc]
    def __init__(self, control: Control) -> None:
        self._control, self._told = control, False

    def on_start(self, _: object) -> None:
        if not self._told:
            self._told = True
            self._control.notice(COMPILING)

    def on_end(self, _: object) -> None:
        pass


def announcing_compilation(control: Control) -> AbstractContextManager[object]:
    """While this is entered, the first kernel that has to be compiled gives the user the reason for the wait."""
    return event.install_listener("numba:compile", _CompilationNotice(control))


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the GIL.

    numba notices changes to the kernel's own file only, so after changing a helper in another, delete `__pycache__`.
    """
    return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))


def lean_kernel(function: Function) -> Function:
    """A kernel that makes no arrays. Handing arrays to its helpers then costs no reference counting."""
    return cast(Function, numba.njit(cache=True, _nrt=False, **_OPTIONS)(function))


def helper(function: Function) -> Function:
    """A function that only kernels call."""
    return cast(Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


def step(function: Function) -> Function:
    """A long function that only kernels call, and that makes no arrays."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, _nrt=False, **_OPTIONS)(function))
