"""sqlrec embed"""

from typing import Annotated

import typer

from sqlrec.cli import output
from sqlrec.cli.options import Database, Format
from sqlrec.commands import embed as command
from sqlrec.commands.embed.sentence_model import DEFAULT_MODEL


def embed(
    database: Database,
    model: Annotated[
        str | None,
        typer.Option(help=f"A folder, or a model on the Hugging Face hub.  [default: {DEFAULT_MODEL}]"),
    ] = None,
    column: Annotated[
        list[str] | None, typer.Option(help="An item column to read.  [default: the title and description]")
    ] = None,
    download: Annotated[bool, typer.Option("--download", help="Fetch the model from the hub.")] = False,
    format: Format = "table",
) -> None:
    """Give each item a vector for the meaning of its text. Builds then compare items by it."""
    with database.open(read_only=False) as session:
        output.show(command.embed(session, model, column or (), download), format)
