"""`query` and `export`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlrec import files, spreadsheet
from sqlrec.commands.session import Session
from sqlrec.engines.duckdb.engine import DuckDB
from sqlrec.errors import SqlrecError, unknown
from sqlrec.execution.engine import Engine
from sqlrec.execution.inline import Query
from sqlrec.relations import Relation, Statement
from sqlrec.rows import Rows
from sqlrec.settings import plain

FORMATS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
}


@contextmanager
def querying(session: Session) -> Iterator[Engine]:
    """The engine, with sqlrec's tables found by their bare names."""
    engine = session.store(copy_will_do=True).engine
    with engine.in_own_schema():
        yield engine


def statement(sql: str, params: Sequence[Any] = ()) -> str:
    if not sql.strip("; \t\r\n"):
        raise SqlrecError('The query is empty. Give one such as "select * from recommendations".')
    if not isinstance(params, list | tuple):
        raise SqlrecError("params is a list with a value for each of $1, $2 and so on.")
    query = Query(sql)
    query.steps, query.answer, query.values = {}, Statement(sql), plain(params)
    return query if params else sql


def export(session: Session, name: str, to: str | Path, table: str | None = None) -> Rows:
    """Write one of sqlrec's tables to a file or to a PostgreSQL table, whole or not at all."""
    return Rows(["table", "rows"], [(name, _export(session, name, to, table))])


def _export(session: Session, name: str, to: str | Path, table: str | None) -> int:
    store = session.store(copy_will_do=True)
    engine, relation = store.engine, store.table(name.lower())
    if relation is None:
        raise unknown("table", name, [name for name in store.names() if not name.startswith("sqlrec_")])
    if "://" in str(to):
        from sqlrec.storage import transfer

        transfer.upload(engine, engine.all_rows(relation), str(to), table or name)
        return engine.count(relation)
    path = Path(to).expanduser()
    if isinstance(engine, DuckDB):
        if (home := engine.file()) and path.exists() and path.samefile(home):
            raise SqlrecError(f"{path} is the database itself. Name another file with --to.")
        return _write(engine, relation, path)
    local = DuckDB(None)
    with local.connection, local.registered(engine.frame(engine.all_rows(relation))) as rows:
        return _write(local, rows, path)


def _write(engine: DuckDB, relation: Relation, path: Path) -> int:
    ending = path.name.lower().removesuffix(".gz")
    format = FORMATS.get(Path(ending).suffix)
    if format is None:
        raise SqlrecError(f"{path} must end in one of {', '.join(FORMATS)}, which tells the format.")
    columns = engine.columns(relation)
    owner = "user_id" if "user_id" in columns else "item_id"
    order = [name for name in ("model", owner, "rank") if name in columns] if "rank" in columns else []
    with files.writing(path, engine.file()) as draft:
        written = engine.fetch(
            "export/copy",
            relation=relation,
            columns=columns,
            order=order,
            headers={name: spreadsheet.as_text(name) for name in columns},
            path=str(draft),
            format=format,
            gzip=ending != path.name.lower(),
            formula=spreadsheet.FORMULA,
            number=spreadsheet.NUMBER,
        )
    return int(written.value)
