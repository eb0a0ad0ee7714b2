"""Log where the time goes, at the level DEBUG. The lines add up to the whole, with nothing counted twice."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

log = logging.getLogger("sqlrec")

# Less than this between two steps is counted with the second.
SHORTEST_GAP = 0.002


class _Clock:
    def __init__(self, ago: float = 0.0) -> None:
        self.wall, self.cpu = time.perf_counter() - ago, time.process_time() - ago

    def lap(self, label: str, at_least: float = 0.0) -> None:
        wall, cpu = time.perf_counter(), time.process_time()
        if wall - self.wall >= at_least:
            log.debug("%7.3f s %7.3f cpu  %s", wall - self.wall, cpu - self.cpu, label)
            self.wall, self.cpu = wall, cpu


_clock: ContextVar[_Clock | None] = ContextVar("clock", default=None)


@contextmanager
def timed(label: str) -> Iterator[None]:
    """The block's line has the time since the last step inside it."""
    clock = _clock.get() or _Clock()
    clock.lap(f"(before {label})", SHORTEST_GAP)
    token = _clock.set(clock)
    try:
        yield
    finally:
        _clock.reset(token)
    clock.lap(label)


@contextmanager
def whole_process() -> Iterator[None]:
    """Log every step of the block, what came before it, and the total."""
    # Python keeps no record of when it started. Until now it has only computed, on one thread.
    ago = time.thread_time()
    clock, total = _Clock(ago), _Clock(ago)
    token, level = _clock.set(clock), log.level
    log.setLevel(logging.DEBUG)
    try:
        clock.lap("start Python and import")
        yield
        clock.lap("close")
        total.lap("total")
    finally:
        log.setLevel(level)
        _clock.reset(token)
