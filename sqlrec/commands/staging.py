"""Events from files or frames as a relation beside the model's tables. Nothing is stored."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlrec.commands.load import loader
from sqlrec.engines.duckdb.engine import DuckDB
from sqlrec.execution.engine import Engine
from sqlrec.execution.steps import Steps
from sqlrec.ingest.options import ReadOptions
from sqlrec.relations import Relation
from sqlrec.storage.store import Store


def stage(
    steps: Steps, store: Store, sources: Sequence[Any], options: ReadOptions, since: float | None = None
) -> Relation:
    """The columns of `events`, with text ids.

    If the rows have no times and `since` is given, they follow that moment in their order, a second apart.
    """

    def read(engine: Engine) -> Relation:
        events = loader.stage_events(engine, list(sources), options, store.state)
        if since is None:
            return events
        return engine.create_scratch(
            "in_order", engine.render("batches/in_order", events=events, since=since)
        )

    if store.engine.in_process:
        return read(store.engine)
    with file_reader() as reader:
        cells = reader.arrays(reader.render("evaluation/split/as_text", events=read(reader)))
    return steps.view("given", "evaluation/split/from_text", cells=steps.upload("given_cells", cells))


@contextmanager
def file_reader() -> Iterator[DuckDB]:
    """Files are read by DuckDB, wherever the events are."""
    with closing(DuckDB(None)) as reader, reader.scratch_space():
        yield reader


def names_of(sources: Sequence[Any]) -> str:
    return ", ".join(map(name_of, sources))


def name_of(source: Any, otherwise: str = "a table") -> str:
    # A URL may hold a password.
    return Path(source).name if isinstance(source, str | Path) and "://" not in str(source) else otherwise
