"""sqlrec query, sqlrec export"""

from typing import Annotated

import typer

from sqlrec.cli import output
from sqlrec.cli.options import Database, Format
from sqlrec.commands import query as reading


def query(
    sql: Annotated[str, typer.Argument(help="A SELECT on sqlrec's tables.")],
    database: Database,
    format: Format = "table",
) -> None:
    """Run a SQL query. It cannot change the database."""
    with database.open(read_only=True) as session, reading.querying(session) as engine:
        rows = engine.rows(reading.statement(sql))
    output.show(rows, format)


def export(
    name: Annotated[
        str, typer.Argument(metavar="TABLE", help="One of sqlrec's tables, such as recommendations.")
    ],
    to: Annotated[
        str, typer.Option(help="A .csv, .tsv, .parquet, .json or .jsonl file, or a PostgreSQL URL.")
    ],
    database: Database,
    table: Annotated[
        str | None, typer.Option(help="The table to write at that URL.  [default: TABLE]")
    ] = None,
    format: Format = "table",
) -> None:
    """Write a table to a file or to PostgreSQL."""
    with database.open(read_only=True) as session:
        output.show(reading.export(session, name, to, table), format)
