"""The one way in which hot loops are compiled."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from .code_version import code_version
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
    """Compile on first use, keep the result on disk until the code changes, and run without the GIL."""
    # numba names its cache files after the function, and by itself notices changes to that one file only.
    function.__qualname__ += f"_{code_version(function.__module__)}"
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no folder can be written, so each process compiles for itself
        return cast(Function, numba.njit(**_OPTIONS)(function))


def helper(function: Function) -> Function:
    """A short function that only kernels call. It is inlined."""
    return cast(Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


def step(function: Function) -> Function:
    """A long function that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))
