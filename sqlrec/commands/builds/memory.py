"""Refuse a --memory-limit that fitting would run out of, before the work starts."""

import gzip
import math
import zlib
from collections.abc import Sequence
from pathlib import Path

from sqlrec.engines.duckdb.limited import LimitedDuckDB
from sqlrec.errors import SqlrecError
from sqlrec.execution.engine import Engine
from sqlrec.pipeline.model import Model
from sqlrec.relations import Relation

# DuckDB's buffers, which cannot spill, grow with the data until they reach their full size.
LEAST_BYTES = 32_000_000
MOST_BUFFER_BYTES = 96_000_000
SAMPLE_BYTES = 1 << 21


def bytes_needed(models: Sequence[Model], events: float) -> float:
    def own(model: Model) -> float:
        return (
            MOST_BUFFER_BYTES * min(events / model.events_to_fill_buffers, 1) + model.bytes_per_event * events
        )

    return LEAST_BYTES + max(map(own, models), default=0)


def check(
    engine: Engine, models: Sequence[Model], events: Relation | None, files: Sequence[Path] = ()
) -> None:
    """The `files` are yet to be loaded, and may repeat some of the stored `events`."""
    if not (isinstance(engine, LimitedDuckDB) and engine.given_limit is not None):
        return
    stored, lines = engine.count(events) if events else 0, sum(map(_lines, files))
    # The number of lines is a guess, so allow for it either way.
    if engine.given_limit >= bytes_needed(models, max(stored, 0.8 * lines)):
        return
    enough = bytes_needed(models, stored + 1.2 * lines)
    # DuckDB reports its limit rounded down, to a tenth of its unit.
    figure = (
        f"{math.ceil(enough / 1e7 + 0.1) * 10}MB"
        if enough < 1e9
        else f"{math.ceil(enough / 1e8 + 1.1) / 10}GB"
    )
    raise SqlrecError(f"--memory-limit is too small for this many events. Give it at least {figure}.")


def _lines(path: Path) -> float:
    """About how many a text file has, to judge by its start."""
    with path.open("rb") as file:
        try:
            start = gzip.GzipFile(fileobj=file).read(SAMPLE_BYTES)
        except (OSError, EOFError, zlib.error):
            file.seek(0)
            start = file.read(SAMPLE_BYTES)
        return start.count(b"\n") * path.stat().st_size / max(file.tell(), 1)
