"""Compile functions with numba, and keep the machine code where that is possible."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def jit(function: Function, inline: bool = False) -> Function:
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "forceinline": inline}
    compiled: Any
    try:
        compiled = numba.njit(cache=True, **options)(function)
    except RuntimeError:
        # Neither the install folder nor the user's cache can be written to.
        compiled = numba.njit(**options)(function)
    return compiled  # type: ignore[no-any-return]


def inlined(function: Function) -> Function:
    return jit(function, inline=True)
