"""sqlrec recommend, sqlrec similar"""

from typing import Annotated

import typer

from sqlrec.cli import output
from sqlrec.cli.options import Database, Format, ListLength, Repeats
from sqlrec.commands.answers import recommend as serving

ModelName = Annotated[str | None, typer.Option("--model", help="A built model.  [default: the one served]")]
Where = Annotated[str | None, typer.Option(help="A SQL condition on the items' columns.")]


def recommend(
    database: Database,
    user: Annotated[str | None, typer.Option(help="Whose list.")] = None,
    item: Annotated[list[str] | None, typer.Option(help="An item in a cart. Give it once for each.")] = None,
    n: ListLength = None,
    model: ModelName = None,
    where: Where = None,
    repeats: Repeats = None,
    format: Format = "table",
) -> None:
    """List items for a user, or for a cart."""
    with database.open(read_only=True) as session:
        rows = serving.recommend(session, user, item or (), n, model, where, repeats)
    output.show(rows.without("model", "user_id", empty=True) if format == "table" else rows, format)


def similar(
    database: Database,
    item: Annotated[str | None, typer.Option(help="The item whose neighbours to list.")] = None,
    user: Annotated[str | None, typer.Option(help="The user whose neighbours to list.")] = None,
    n: ListLength = None,
    model: ModelName = None,
    where: Where = None,
    format: Format = "table",
) -> None:
    """List the items nearest to an item, or the users nearest to a user."""
    with database.open(read_only=True) as session:
        rows = serving.similar(session, item, user, n, model, where)
    output.show(
        rows.without("model", "item_id", "user_id", empty=True) if format == "table" else rows, format
    )
