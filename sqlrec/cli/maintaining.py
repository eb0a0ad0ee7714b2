"""sqlrec forget, sqlrec rollback"""

from typing import Annotated

import typer

from sqlrec.cli import output
from sqlrec.cli.options import Database, Format
from sqlrec.commands import forget as forgetting
from sqlrec.commands import rollback as rolling_back


def forget(
    database: Database,
    user: Annotated[list[str], typer.Option(help="Whom to erase. Give it once for each.")],
    undo: Annotated[bool, typer.Option("--undo", help="Accept their events again from now on.")] = False,
    format: Format = "table",
) -> None:
    """Erase a person from the database, its models and its published copies."""
    with database.open(read_only=False) as session:
        rows = (forgetting.undo if undo else forgetting.forget)(session, user)
    output.show(rows, format)


def rollback(
    database: Database,
    to: Annotated[
        int | None, typer.Option(metavar="RUN_ID", help="A run of `runs`.  [default: the build before]")
    ] = None,
    format: Format = "table",
) -> None:
    """Serve an earlier build again, in the database and its published copies."""
    with database.open(read_only=False) as session:
        runs = rolling_back.rollback(session, to)
    output.show(
        runs.without("kind", "seconds", "plan", "settings", empty=True) if format == "table" else runs, format
    )
