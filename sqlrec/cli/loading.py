"""sqlrec load"""

from typing import Annotated

import typer

from sqlrec.cli import output
from sqlrec.cli.options import Database, Format
from sqlrec.commands.load import loader
from sqlrec.ingest.options import Kind, ReadOptions


def load(
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="CSV, TSV, Parquet, JSON Lines or Excel files, or a URL."),
    ],
    database: Database,
    options: ReadOptions,
    kind: Annotated[Kind, typer.Option("--as", help="What the files hold.")] = "events",
    format: Format = "table",
) -> None:
    """Add events, items, users, follows or tags to the database. Nothing counts twice."""
    with database.open(read_only=False) as session:
        report = loader.load(session, files, options, kind)
    output.show(report.rows(), format)
