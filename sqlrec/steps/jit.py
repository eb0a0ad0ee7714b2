"""Compile functions with numba, and keep the machine code where that is possible."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def jit(*, allocates: bool) -> Callable[[Function], Function]:
    """A function that makes no array can do without reference counts, which threads would contend for."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": allocates}

    def decorate(function: Function) -> Function:
        try:
            return numba.njit(cache=True, **options)(function)  # type: ignore[no-any-return]
        except RuntimeError:
            # Neither the install folder nor the user's cache can be written to.
            return numba.njit(**options)(function)  # type: ignore[no-any-return]

    return decorate
