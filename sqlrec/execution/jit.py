"""Compile functions with numba, and keep the machine code where that is possible."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


class _Unready:
    """numba's target, except that it does not get ready to compile."""

    def __init__(self, target: Any) -> None:
        self._target = target

    def refresh(self) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        return getattr(self._target, name)


class _QuickCache(FunctionCache):
    """Getting ready is most of numba's start, and code that allocates nothing runs without it."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        return super().load_overload(sig, _Unready(target_context))  # type: ignore[no-untyped-call]


def jit(*, allocates: bool, inline: bool = False) -> Callable[[Function], Function]:
    """A function that makes no array can do without reference counts, which threads would contend for."""
    options: dict[str, Any] = {
        "nogil": True,
        "error_model": "numpy",
        "forceinline": inline,
        "_nrt": allocates,
    }
    cache: Any = FunctionCache if allocates else _QuickCache

    def decorate(function: Function) -> Function:
        compiled: Any = numba.njit(**options)(function)
        # Raised if neither the install folder nor the user's cache can be written to.
        with suppress(RuntimeError):
            compiled._cache = cache(function)
        return compiled  # type: ignore[no-any-return]

    return decorate
