"""Collect the warnings of one question, in the place of logging them."""

import logging
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

_notices: ContextVar[list[str] | None] = ContextVar("notices", default=None)


def _divert(record: logging.LogRecord) -> bool:
    if (notices := _notices.get()) is None or record.levelno != logging.WARNING:
        return True
    notices.append(record.getMessage())
    return False


logging.getLogger("sqlrec").addFilter(_divert)


def with_notices(question: Callable[[], T]) -> tuple[T, list[str]]:
    token = _notices.set(notices := list[str]())
    try:
        return question(), notices
    finally:
        _notices.reset(token)
