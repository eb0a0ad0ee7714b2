"""Open, create and replace DuckDB files. A file appears whole or not at all."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import duckdb

from sqlrec import files
from sqlrec.dialects import DIALECTS
from sqlrec.errors import SqlrecError
from sqlrec.templates import render

# Drivers from 1.4 on can open a file that was created with this.
STORAGE_VERSION = "v1.4.0"
#: Only a copy that `build --publish` made has this table.
COPY_TABLE = "sqlrec_copy"

_SQL = DIALECTS["duckdb"]


def open_file(path: Path, read_only: bool) -> duckdb.DuckDBPyConnection:
    """A published copy is opened read-only whatever is asked, so that its readers are never locked out."""
    if not path.exists() and read_only:
        raise SqlrecError(
            f"There is no database at {path}. Make one with `sqlrec build FILE`, or name it with --db."
        )
    try:
        if not path.exists():
            create_file(path)
            return _connect(path, read_only)
        return _connect(path, True) if read_only else _connect_to_write(path)
    except OSError as error:
        raise SqlrecError(f"Cannot open {path}: {error.strerror}.") from None
    except duckdb.Error as error:
        raise _refusal(path, str(error)) from None


def _connect(path: Path, read_only: bool) -> duckdb.DuckDBPyConnection:
    before = path.stat()
    _check_header(path, before.st_ino)
    # No settings here: DuckDB refuses a second connection from this process if they differ.
    connection = duckdb.connect(path, read_only=read_only)
    if not read_only and not os.path.samestat(before, path.stat()):
        connection.close()
        raise _in_use(path)
    return connection


# Once for each file, since closing it here drops any lock that this process has on it.
@cache
def _check_header(path: Path, inode: int) -> None:
    # DuckDB would open a CSV file as a view in memory, and whatever was built there would be lost.
    with path.open("rb") as file:
        if file.read(12)[8:] != b"DUCK":
            raise _not_duckdb(path)


def _not_duckdb(path: Path) -> SqlrecError:
    return SqlrecError(f"{path} is not a DuckDB database. Name another file with --db.")


def _connect_to_write(path: Path) -> duckdb.DuckDBPyConnection:
    try:
        connection = _connect(path, False)
    except duckdb.Error:
        with suppress(duckdb.Error):
            if _is_copy(connection := _connect(path, True)):
                return connection
            connection.close()
        raise
    if not _is_copy(connection):
        return connection
    connection.close()
    return _connect(path, True)


def _is_copy(connection: duckdb.DuckDBPyConnection) -> bool:
    select = "select 1 from duckdb_tables() where database_name = current_database() and table_name = "
    return bool(connection.execute(select + _SQL.literal(COPY_TABLE)).fetchall())


def _in_use(path: Path) -> SqlrecError:
    return SqlrecError(f"{path} is in use by another process. Try again when that has finished.")


def _refusal(path: Path, cause: str) -> SqlrecError:
    # Windows says the second in its own language, and DuckDB adds the third.
    if re.search("Could not set lock|being used by another process|File is already open in", cause):
        return _in_use(path)
    cause = cause.splitlines()[0]
    if "not a valid DuckDB database" in cause:
        return _not_duckdb(path)
    if "different configuration" in cause:
        return SqlrecError(f"This process has {path} open with other settings. Close that, or pass it on.")
    if "version" in cause.replace(str(path.resolve()), ""):
        return SqlrecError(f"{path} needs another version of DuckDB. Upgrade the duckdb package. {cause}")
    return SqlrecError(f"Cannot open {path}. {with_advice(cause)}")


def with_advice(cause: str) -> str:
    """DuckDB's message, led by what to do if it is about a damaged file or a full disk."""
    if re.search("Corrupt database file|Could not read enough bytes|Failure while replaying WAL", cause):
        return f"The database is damaged. Restore a backup, or build anew under another --db. {cause}"
    if "attached in read-only mode" in cause:
        return "The database is open for reading only. To write to it, connect from Python without read_only."
    if re.search("No space left on device|File too large|Disk quota exceeded", cause):
        return f"{files.DISK_IS_FULL} {cause}"
    return cause


def create_file(path: Path) -> None:
    """Make an empty database, unless another process does so first."""
    with files.temporary_folder(path.parent) as folder:
        draft = folder / "draft.duckdb"
        with duckdb.connect() as connection:
            attach_new(connection, draft, "draft")
        try:
            os.link(draft, path)
        except OSError:
            # Not every file system has links.
            if not path.exists():
                draft.rename(path)


def attach_new(
    connection: duckdb.DuckDBPyConnection, path: Path, name: str, version: str = STORAGE_VERSION
) -> None:
    file = _SQL.literal(str(path.absolute()))
    connection.execute(f"attach {file} as {name} (read_write, storage_version {_SQL.literal(version)})")


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """`files.drafting`, for a database."""
    try:
        with files.drafting(path) as draft:
            yield draft.with_suffix(".duckdb")
    except duckdb.InterruptException as error:
        raise KeyboardInterrupt from error
    except duckdb.Error as error:
        raise SqlrecError(f"Cannot write {path}. {with_advice(str(error).splitlines()[0])}") from None


def put_in_place(draft: Path, path: Path, source: Path | None = None) -> None:
    """`files.put_in_place`, for a database that has been checkpointed."""
    # The old file's log would make the new one unopenable.
    Path(f"{path}.wal").unlink(missing_ok=True)
    files.put_in_place(draft, path, source)


def _describe(connection: duckdb.DuckDBPyConnection) -> tuple[Any, ...]:
    return connection.execute(render(_SQL, "duckdb/file")).fetchall()[0]


def file_of(connection: duckdb.DuckDBPyConnection) -> Path | None:
    """Where the database really is, whatever the working folder has become. None if it is in memory."""
    path = _describe(connection)[1]
    return Path(path).resolve() if path else None


def check_sole_connection(connection: duckdb.DuckDBPyConnection, label: str) -> None:
    """Another connection would go on writing to the file that was replaced, and its work would be lost."""
    if connection.execute("from duckdb_connection_count()").fetchall()[0][0] > 1:
        raise SqlrecError(f"This process has another connection to {label}. Close it first.")


def rewrite(connection: duckdb.DuckDBPyConnection, path: Path, close: Callable[[], None]) -> None:
    """Replace the connection's file with a copy that has none of its deleted bytes, and call `close`."""
    with drafting(path) as draft:
        connection.execute("checkpoint")
        catalog, _, version = _describe(connection)
        try:
            attach_new(connection, draft, "sqlrec_draft", version.split()[0].rstrip("+"))
            connection.execute(f"copy from database {_SQL.identifier(catalog)} to sqlrec_draft")
            connection.execute("checkpoint sqlrec_draft")
        finally:
            with suppress(duckdb.Error):
                connection.execute("detach sqlrec_draft")
        # Both files stay locked until the old one is closed, so no other run can slip in between.
        with duckdb.connect(draft, read_only=True):
            try:
                put_in_place(draft, path)
            finally:
                close()
            for left in Path(f"{path}.tmp").glob("duckdb_temp_*"):
                left.unlink(missing_ok=True)
