"""sqlrec explain, sqlrec status"""

from typing import Annotated

import typer

from sqlrec.cli import output
from sqlrec.cli.options import Database, Format, ListLength, Repeats
from sqlrec.cli.serving import ModelName, Params, PlacementName, Where, parameters
from sqlrec.commands import status as diagnosis
from sqlrec.commands.answers import explain as explaining
from sqlrec.commands.answers.options import ListOptions

# A table's first line says all of these.
IN_SUMMARY = ("model", "user_id", "item_id", "title", "status", "rank", "score", "source", "summary")


def explain(
    database: Database,
    user: Annotated[str, typer.Option(help="Whose list.")],
    item: Annotated[str, typer.Option(help="The item to explain.")],
    n: ListLength = None,
    model: ModelName = None,
    where: Where = None,
    repeats: Repeats = None,
    placement: PlacementName = None,
    param: Params = None,
    format: Format = "table",
) -> None:
    """Show what an item's score is made of, or why it is not listed."""
    with database.open(read_only=True) as session:
        rows = explaining.explain(
            session, user, item, ListOptions(n, model, where, repeats, placement, parameters(param))
        )
    if format != "table":
        output.show(rows, format)
        return
    first = rows.first
    print(output.printable(first["summary"]))
    if first["contribution"] is not None:
        print()
        output.show(rows.without(*IN_SUMMARY, empty=True), format)


def status(
    database: Database,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 if there is a warning.")] = False,
    format: Format = "table",
) -> None:
    """Show what the database holds, and warn of problems in the data and the lists."""
    with database.open(read_only=True) as session:
        rows = diagnosis.status(session)
    output.show(rows.without("fix", empty=True) if format == "table" else rows, format)
    for row in rows.records():
        if row["fix"] and format == "table":
            about = row["name"] + (f" ({row['model']})" if row["model"] else "")
            print("\n" + output.printable(f"{about}: {row['fix']}"))
    if strict:
        diagnosis.fail_on_warnings(rows)
