"""Compile functions with numba, and keep the machine code where that is possible."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


class _Cache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first load its whole compiler, which takes 0.2 s. Machine code needs only the runtime.
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def jit(function: Function, inline: bool = False) -> Function:
    compiled: Any = numba.njit(nogil=True, error_model="numpy", forceinline=inline)(function)
    # This fails where neither the install folder nor the user's cache can be written to.
    with suppress(RuntimeError):
        compiled._cache = _Cache(function)
    return compiled  # type: ignore[no-any-return]


def inlined(function: Function) -> Function:
    return jit(function, inline=True)
