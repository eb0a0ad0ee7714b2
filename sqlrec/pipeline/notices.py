"""Control over what sqlrec says while it works."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger("sqlrec")


@contextmanager
def quiet(keep_warnings: bool = False) -> Iterator[None]:
    """For work on the side, whose notices would repeat or contradict those of the main work."""

    def is_kept(record: logging.LogRecord) -> bool:
        return record.levelno <= logging.DEBUG or (keep_warnings and record.levelno >= logging.WARNING)

    log.addFilter(is_kept)
    try:
        yield
    finally:
        log.removeFilter(is_kept)
