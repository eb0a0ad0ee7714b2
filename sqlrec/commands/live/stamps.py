"""Values that change whenever the database does."""

import re
from collections.abc import Hashable
from pathlib import Path

from sqlrec import files
from sqlrec.commands.locating import open_source
from sqlrec.execution.engine import STATE_TABLE, Engine
from sqlrec.execution.inline import Inline
from sqlrec.storage.store import Store

_CLOCK = re.compile(
    r"\b(now|today|(get_)?current_(date|(local)?time\w*)|localtime\w*|(clock|statement|transaction)_timestamp)\b|\bage\s*\(",
    re.IGNORECASE,
)


def file_stamp(path: Path) -> Hashable:
    """Of a file, and of DuckDB's log beside it."""
    return files.stamp(path), files.stamp(f"{path}.wal")


def reads_clock(own_sql: str | None) -> bool:
    """Whether a rule's result can change although the database does not."""
    return bool(own_sql and _CLOCK.search(own_sql))


def checksum(store: Store) -> str | None:
    """Of the loaded events and follows. None where the events are not loaded."""
    if not (store.engine.in_process and store.events()):
        return None
    steps = Inline(store.engine.dialect)
    select = steps.select("serve/checksum", source=open_source(steps, store, {}))
    return str(store.engine.rows(select).value)


def state_stamp(engine: Engine) -> Hashable:
    """Of all that sqlrec has published in PostgreSQL."""
    return engine.fetch("postgres/fingerprint", relation=engine.published(STATE_TABLE)).values[0]


def server_stamp(store: Store) -> Hashable:
    """Of that, and of the user's own tables there. Events are left out, since each question reads them anew."""
    engine = store.engine
    tables = [engine.source(found.table) for kind, found in store.state.source.items() if kind != "events"]
    return state_stamp(engine), *(
        engine.fetch("postgres/fingerprint", relation=table).values[0] for table in tables
    )
