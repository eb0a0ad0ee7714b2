"""Test events that the user gives, in the place of a split."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from sqlrec.commands.load import loader
from sqlrec.dialects import Sql
from sqlrec.engines.duckdb.engine import DuckDB
from sqlrec.errors import SqlrecError
from sqlrec.execution.steps import Steps
from sqlrec.ingest.options import ReadOptions
from sqlrec.pipeline.source import Source
from sqlrec.pipeline.splits import Fold
from sqlrec.storage.store import Store


def given_fold(
    steps: Steps, store: Store, source: Source, tests: Sequence[Any], options: ReadOptions
) -> Fold:
    """Learn from all of `source`, and test on files or frames."""
    test, names = _stage(steps, store, list(tests), options), ", ".join(map(_name, tests))
    if not steps.rows("interactions/shape", events=test).records()[0]["has_user"]:
        raise SqlrecError(
            f"No event in {names} has a user, so there is no list to test. Name the column with "
            "--user-column, or load the events and use --split random."
        )
    return Fold(source, test, f"test on {names}")


def _stage(steps: Steps, store: Store, tests: list[Any], options: ReadOptions) -> Sql:
    if steps.in_process:
        return loader.stage_events(store.engine, tests, options, store.state)
    # Files are read by DuckDB, wherever the events are.
    with closing(DuckDB(None)) as reader, reader.scratch_space():
        events = loader.stage_events(reader, tests, options, store.state)
        cells = reader.arrays(reader.render("evaluation/split/as_text", events=events))
    return steps.view("given", "evaluation/split/from_text", cells=steps.upload("given_cells", cells))


def _name(test: Any) -> str:
    # A URL may hold a password.
    return Path(test).name if isinstance(test, str | Path) and "://" not in str(test) else "a table"
