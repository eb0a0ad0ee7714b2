"""Collect the notices of one question, in the place of logging them."""

import logging
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

_notices: ContextVar[list[logging.LogRecord] | None] = ContextVar("notices", default=None)


def _divert(record: logging.LogRecord) -> bool:
    if (notices := _notices.get()) is None or record.levelno not in (logging.INFO, logging.WARNING):
        return True
    notices.append(record)
    return False


logging.getLogger("sqlrec").addFilter(_divert)


def with_notices(question: Callable[[], T]) -> tuple[T, list[logging.LogRecord]]:
    token = _notices.set(notices := list[logging.LogRecord]())
    try:
        return question(), notices
    finally:
        _notices.reset(token)
