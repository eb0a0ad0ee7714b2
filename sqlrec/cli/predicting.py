"""sqlrec predict"""

from typing import Annotated

import typer

from sqlrec.cli import output
from sqlrec.cli.options import Database, Format
from sqlrec.cli.serving import ModelName
from sqlrec.commands.answers import predict as predicting
from sqlrec.ingest.options import ReadOptions


def predict(
    database: Database,
    options: ReadOptions,
    user: Annotated[str | None, typer.Option(help="Whose rating.")] = None,
    item: Annotated[str | None, typer.Option(help="Of which item.")] = None,
    pairs: Annotated[
        str | None, typer.Option(metavar="FILE", help="A file of users and items, read as by `load`.")
    ] = None,
    model: ModelName = None,
    format: Format = "table",
) -> None:
    """Predict the rating that a user would give an item."""
    with database.open(read_only=True) as session:
        rows = predicting.predict(session, user, item, pairs, model, options)
    output.show(rows, format)
