"""Move one table from PostgreSQL to a local file, or from any engine to PostgreSQL."""

import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from sqlrec.dialects import Sql
from sqlrec.engines import is_postgres, needing_extra
from sqlrec.engines.duckdb.engine import DuckDB
from sqlrec.engines.names import split_name
from sqlrec.errors import EngineError, SqlrecError
from sqlrec.execution.engine import Engine
from sqlrec.files import temporary_folder
from sqlrec.relations import Relation, Subquery
from sqlrec.storage.store import Store

if TYPE_CHECKING:
    from sqlrec.engines.postgres.engine import Postgres

BLOCK_BYTES = 1 << 20
# A type that is not listed travels as text. So does a long numeric with no decimals, which may be an id.
TO_DUCKDB = {
    r".*\[\]": "varchar[]",
    r"smallint|integer|bigint|numeric\((\d|1[0-8]),0\)": "bigint",
    r"uuid": "uuid",
    r"real|double precision|numeric\(\d+,[1-9]\d*\)": "double",
    r"boolean": "boolean",
    r"date": "date",
    r"timestamp.* with time zone": "timestamptz",
    r"timestamp.*": "timestamp",
}
TO_POSTGRES = {
    r".*\]|(struct|map)\(.*|json": "jsonb",
    r"u?tinyint|u?smallint|integer": "integer",
    r"uinteger|bigint": "bigint",
    r"ubigint|u?hugeint|decimal.*": "numeric",
    r"float|double": "double precision",
    r"boolean": "boolean",
    r"date": "date",
    r"uuid": "uuid",
    r"timestamp with time zone": "timestamptz",
    r"timestamp.*": "timestamp",
}
KEY_TYPES = ("smallint", "integer", "bigint", "numeric", "uuid", "text")
ID_ROLES = {
    "user_id": "user",
    "followed_id": "user",
    "item_id": "item",
    "other_id": "item",
    "basket_id": "basket",
}


def id_types(positions: Mapping[str, list[int]], types: Sequence[str]) -> dict[str, str]:
    """What to remember under `State.id_types` about a downloaded table, from the columns of each role."""
    found = {role: types[places[0]] for role, places in positions.items() if role in ID_ROLES.values()}
    return _translated(found, TO_POSTGRES)


def download(url: str, table: str, folder: Path) -> Path:
    """A table or view, as it is at one moment, as a Parquet file in `folder`."""
    csv, parquet = folder / "table.csv", folder / "table.parquet"
    with closing(_open(url, read_only=True)) as server, csv.open("wb") as file:
        relation = server.source(table)
        types = _translated(server.columns(relation), TO_DUCKDB)
        nested = [name for name, kind in types.items() if kind == "varchar[]"]
        select = server.render("transfer/with_json", relation=relation, names=list(types), nested=nested)
        file.writelines(server.connection.copy_out(select))
    with closing(DuckDB(None)) as local:
        local.execute(local.render("transfer/to_parquet", csv=str(csv), parquet=str(parquet), types=types))
    csv.unlink()
    return parquet


def upload(engine: Engine, select: str, url: str, table: str) -> int:
    """Make `table` hold the rows of `select`, in one transaction. Returns how many there are."""
    *schema, name = split_name(table)
    with ExitStack() as stack:
        server = stack.enter_context(closing(_open(url, read_only=False)))
        server.schema = schema[-1] if schema else server.rows("select current_schema()").value
        if len(schema) > 1 or not server.schema or len(name.encode()) > 63:
            raise SqlrecError(f'Write "{table}" as schema.table, with at most 63 bytes in each part.')
        _check_ours(server, name)
        server.check_rights(name)
        csv = stack.enter_context(temporary_folder()) / "table.csv"
        types = _write_csv(engine, select, csv)
        # Before the server's transaction, since a small pool may have no connection left for `engine` then.
        original = _original_types(engine, select)
        file = stack.enter_context(csv.open("rb"))
        stack.enter_context(server.connection.temporary_tables())
        staged = server.copy_to_scratch("upload", types, iter(partial(file.read, BLOCK_BYTES), b""), "csv")
        # A table that is there keeps its types, since its readers may depend on them.
        known = [server.columns(server.published(name))] if name in server.objects() else []
        restored = _restored_types(server, staged, types, [*known, original])
        with server.transaction():
            _check_ours(server, name)
            typed = server.render("transfer/typed", relation=staged, names=list(types), types=restored)
            server.put_table(name, typed)
        return server.count(staged)


def _original_types(engine: Engine, select: str) -> dict[str, str]:
    """The types that the columns of `select` had in PostgreSQL, where that is known."""
    columns = engine.columns(Subquery(select))
    if engine.dialect.name == "postgres":
        return columns
    remembered = Store(engine).state.id_types
    roles = ID_ROLES | {"similar_id": "item" if "item_id" in columns else "user"}
    return {column: remembered[role] for column, role in roles.items() if role in remembered}


def _restored_types(
    server: "Postgres", staged: Relation, types: dict[str, str], choices: list[dict[str, str]]
) -> dict[str, Sql]:
    """For each column of text ids, the first choice of type that leaves every id spelled as it is."""
    restored: dict[str, Sql] = {}
    for choice in choices:
        for name in (*ID_ROLES, "similar_id"):
            if types.get(name) == "text" and name not in restored and choice.get(name) in KEY_TYPES:
                # Ids of another kind may have been loaded since.
                with suppress(EngineError), server.connection.transaction():
                    kind = Sql(choice[name])
                    changed = server.fetch("transfer/changed_ids", relation=staged, name=name, type=kind)
                    if not changed.value:
                        restored[name] = kind
    return restored


def _open(url: str, read_only: bool) -> "Postgres":
    if not is_postgres(url):
        raise SqlrecError("Tables move only to and from a URL that starts with postgresql://.")
    with needing_extra("postgres"):
        from sqlrec.engines.postgres.engine import Postgres
    return Postgres(url, read_only=read_only)


def _check_ours(server: "Postgres", name: str) -> None:
    if not server.objects().get(name, True):
        raise SqlrecError(
            f"{server.label} already has a table {server.published(name)} that sqlrec did not make, "
            "so it is left alone. Choose another name with --table."
        )


def _write_csv(engine: Engine, select: str, csv: Path) -> dict[str, str]:
    """Returns each column's type in PostgreSQL."""
    with ExitStack() as stack:
        relation: Relation
        if isinstance(engine, DuckDB):
            local, relation = engine, Subquery(select)
        else:
            local = stack.enter_context(closing(DuckDB(None)))
            relation = stack.enter_context(local.registered(engine.frame(select)))
        types = _translated(local.columns(relation), TO_POSTGRES)
        nested = [name for name, kind in types.items() if kind == "jsonb"]
        rows = local.render("transfer/with_json", relation=relation, names=list(types), nested=nested)
        local.execute(local.render("transfer/to_csv", select=rows, csv=str(csv)))
    return types


def _translated(columns: dict[str, str], types: dict[str, str]) -> dict[str, str]:
    return {
        name: next((to for pattern, to in types.items() if re.fullmatch(pattern, kind.lower())), "text")
        for name, kind in columns.items()
    }
