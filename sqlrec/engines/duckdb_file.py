"""Open a DuckDB file, or say why it cannot be opened."""

import os
from pathlib import Path

import duckdb

from sqlrec.dialects import DIALECTS
from sqlrec.errors import SqlrecError

# Drivers from 1.4 on can open a file that was created with this.
STORAGE_VERSION = "v1.4.0"


def open_file(path: Path, read_only: bool) -> duckdb.DuckDBPyConnection:
    if not path.exists() and read_only:
        raise SqlrecError(
            f"There is no database at {path}. Make one with `sqlrec build FILE`, or name it with --db."
        )
    if path.exists() and not _is_duckdb(path):
        raise SqlrecError(f"{path} is not a DuckDB database. Name another file with --db.")
    try:
        if not path.exists():
            create_file(path)
        # No settings here: DuckDB refuses a second connection from this process if they differ.
        return duckdb.connect(path, read_only=read_only)
    except (duckdb.Error, OSError) as error:
        if "Could not set lock" in str(error):
            raise SqlrecError(
                f"{path} is in use by another process. Try again when that has finished."
            ) from None
        raise SqlrecError(f"Cannot open {path}: {str(error).splitlines()[0]}") from None


def create_file(path: Path) -> None:
    """Make an empty database. It appears whole, so a killed run leaves no half-written file."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.new")
    try:
        with duckdb.connect() as connection:
            name = DIALECTS["duckdb"].literal(str(draft.absolute()))
            connection.execute(f"attach {name} as draft (storage_version '{STORAGE_VERSION}')")
        if not path.exists():
            draft.rename(path)
    finally:
        draft.unlink(missing_ok=True)


def _is_duckdb(path: Path) -> bool:
    # DuckDB would open a CSV file as a view in memory, and whatever was built there would be lost.
    try:
        with path.open("rb") as file:
            return file.read(12)[8:] == b"DUCK"
    except OSError as error:
        raise SqlrecError(f"Cannot open {path}: {error.strerror}.") from None
