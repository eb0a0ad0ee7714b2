"""sqlrec recommend, sqlrec similar, sqlrec rank, sqlrec audience"""

from typing import Annotated

import typer

from sqlrec.cli import output
from sqlrec.cli.options import Database, Format, ListLength, Repeats
from sqlrec.commands.answers import audience as finding
from sqlrec.commands.answers import rank as ranking
from sqlrec.commands.answers import recommend as recommending
from sqlrec.commands.answers import similar as relating
from sqlrec.commands.answers.options import ListOptions
from sqlrec.errors import SqlrecError
from sqlrec.ingest.options import ReadOptions
from sqlrec.rows import Rows

ModelName = Annotated[str | None, typer.Option("--model", help="A built model.  [default: the one served]")]
Where = Annotated[str | None, typer.Option(help="A SQL condition on the items' columns.")]
PlacementName = Annotated[str | None, typer.Option("--placement", help="A [placements.NAME] in sqlrec.toml.")]
Params = Annotated[
    list[str] | None, typer.Option("--param", metavar="NAME=VALUE", help="A parameter of the placement.")
]


def recommend(
    database: Database,
    reading: ReadOptions,
    user: Annotated[list[str] | None, typer.Option(help="Whose list. Give it once for each user.")] = None,
    item: Annotated[
        list[str] | None,
        typer.Option(help="An item in a cart or, with --user, in a session. The newest is last."),
    ] = None,
    histories: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="The events of users or sessions to list items for."),
    ] = None,
    n: ListLength = None,
    model: ModelName = None,
    where: Where = None,
    repeats: Repeats = None,
    placement: PlacementName = None,
    param: Params = None,
    format: Format = "table",
) -> None:
    """List items for users, for a cart or for a session."""
    options = ListOptions(n, model, where, repeats, placement, parameters(param))
    with database.open(read_only=True) as session:
        rows = recommending.recommend(session, user or (), item or (), options, histories or (), reading)
    _show(rows, format, *(() if histories or len(user or ()) > 1 else ("user_id",)))


def similar(
    database: Database,
    item: Annotated[str | None, typer.Option(help="The item whose neighbours to list.")] = None,
    user: Annotated[
        str | None, typer.Option(help="Who is looking at it. Alone, whose neighbours to list.")
    ] = None,
    together: Annotated[bool, typer.Option("--together", help="What is bought with it, by baskets.")] = False,
    n: ListLength = None,
    model: ModelName = None,
    where: Where = None,
    placement: PlacementName = None,
    param: Params = None,
    format: Format = "table",
) -> None:
    """List the items nearest to an item, or the users nearest to a user."""
    options = ListOptions(n, model, where, None, placement, parameters(param))
    with database.open(read_only=True) as session:
        rows = relating.similar(session, item, user, options, together)
    _show(rows, format, "item_id", "user_id")


def rank(
    database: Database,
    user: Annotated[str | None, typer.Option(help="Whose order.  [default: a new visitor's]")] = None,
    item: Annotated[list[str] | None, typer.Option(help="An item to rank. Give it once for each.")] = None,
    model: ModelName = None,
    where: Where = None,
    placement: PlacementName = None,
    param: Params = None,
    format: Format = "table",
) -> None:
    """Put the given items in a user's order, best first."""
    options = ListOptions(None, model, where, None, placement, parameters(param))
    with database.open(read_only=True) as session:
        rows = ranking.rank(session, user, item or (), options)
    _show(rows, format, "user_id")


def audience(
    database: Database,
    item: Annotated[str, typer.Option(help="The item to find users for.")],
    n: Annotated[int | None, typer.Option("-n", help="How many users.  [default: 10]")] = None,
    model: ModelName = None,
    repeats: Repeats = None,
    format: Format = "table",
) -> None:
    """List the users likeliest to want an item."""
    with database.open(read_only=True) as session:
        rows = finding.audience(session, item, n, model, repeats)
    _show(rows, format, "item_id")


def parameters(pairs: list[str] | None) -> dict[str, str]:
    found: dict[str, str] = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not equals or name in found:
            raise SqlrecError(
                f'--param takes NAME=VALUE, once for each name, as in --param max_price=20, not "{pair}".'
            )
        found[name] = value
    return found


def _show(rows: Rows, format: str, *asked: str) -> None:
    """A table leaves out the columns that only repeat the question."""
    output.show(rows.without("model", *asked, empty=True) if format == "table" else rows, format)
