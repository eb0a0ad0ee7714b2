"""Compile functions with numba, and keep the machine code where that is possible."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])


def jit(function: Function) -> Function:
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    compiled: Any
    try:
        compiled = numba.njit(cache=True, **options)(function)
    except RuntimeError:
        # Neither the install folder nor the user's cache can be written to.
        compiled = numba.njit(**options)(function)
    return compiled  # type: ignore[no-any-return]


def inner(function: Function, inline: bool = False) -> Function:
    """For one that only compiled code calls. With no entry from Python, it takes less time and memory to compile."""
    return register_jitable(error_model="numpy", forceinline=inline)(function)


def inlined(function: Function) -> Function:
    return inner(function, inline=True)
