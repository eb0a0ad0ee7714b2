"""Control over what sqlrec says while it works."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger("sqlrec")


@contextmanager
def quiet() -> Iterator[None]:
    """For work on the side, whose notices would repeat or contradict those of the main work."""

    def is_timing(record: logging.LogRecord) -> bool:
        return record.levelno <= logging.DEBUG

    log.addFilter(is_timing)
    try:
        yield
    finally:
        log.removeFilter(is_timing)
