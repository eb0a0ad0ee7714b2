"""sqlrec load and unload"""

from typing import Annotated

import typer

from sqlrec.cli import output
from sqlrec.cli.options import Accept, Database, Format
from sqlrec.commands.load import loader
from sqlrec.commands.load.unload import unload as take_back
from sqlrec.ingest.options import Kind, ReadOptions


def load(
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="CSV, TSV, Parquet, JSON Lines or Excel files, or a URL."),
    ],
    database: Database,
    options: ReadOptions,
    kind: Annotated[Kind, typer.Option("--as", help="What the files hold.")] = "events",
    accept: Accept = False,
    format: Format = "table",
) -> None:
    """Add events, items, users, follows or tags to the database. Nothing counts twice."""
    with database.open(read_only=False) as session:
        report = loader.load(session, files, options, kind, accept=accept)
    output.show(report.rows(), format)


def unload(
    load_id: Annotated[int, typer.Argument(metavar="LOAD_ID", help="A load_id from the table `loads`.")],
    database: Database,
    format: Format = "table",
) -> None:
    """Take one load of events back."""
    with database.open(read_only=False) as session:
        output.show(take_back(session, load_id), format)
