"""What glibc does with the memory that arrays have freed. Elsewhere these do nothing."""

import sys
from contextlib import suppress

# As in malloc.h.
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


def keep_free_memory() -> None:
    """From now on, keep it for the next array. Fresh pages from the system can be a tenth of a build's time."""
    _call("mallopt", M_MMAP_MAX, 0)
    _call("mallopt", M_TRIM_THRESHOLD, -1)


def return_free_memory() -> None:
    """Give it back now, since DuckDB, which has an allocator of its own, cannot use it."""
    _call("malloc_trim", 0)


def _call(function: str, *arguments: int) -> None:
    if sys.platform == "linux":
        import ctypes

        with suppress(AttributeError):
            getattr(ctypes.CDLL(None), function)(*arguments)
