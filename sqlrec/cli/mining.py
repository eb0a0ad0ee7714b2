"""sqlrec itemsets, sqlrec rules"""

from typing import Annotated

import typer

from sqlrec.cli import output
from sqlrec.cli.options import Database, Format
from sqlrec.commands.mine import mine
from sqlrec.ingest.options import ReadOptions
from sqlrec.pipeline.mining.settings import Measure, RuleFilters, Search
from sqlrec.rows import Rows

TABLE_ROWS = 20

Files = Annotated[
    list[str] | None, typer.Argument(metavar="[FILE...]", help="Mine these, and not the stored events.")
]
Shown = Annotated[
    int | None, typer.Option("-n", help=f"How many to print.  [default: {TABLE_ROWS}; as CSV or JSON, all]")
]


def itemsets(
    search: Search,
    database: Database,
    options: ReadOptions,
    files: Files = None,
    n: Shown = None,
    format: Format = "table",
) -> None:
    """Find the sets of items that often occur together, and store them in the table itemsets."""
    with database.open(read_only=False) as session:
        found = mine(session, files or [], options, search, n=_shown(n, format))
    output.show(found, format)


def rules(
    search: Search,
    filters: RuleFilters,
    database: Database,
    options: ReadOptions,
    files: Files = None,
    sort: Annotated[Measure, typer.Option(help="The measure that puts the printed rules in order.")] = "lift",
    n: Shown = None,
    format: Format = "table",
) -> None:
    """Find association rules, and store them in the table rules."""
    with database.open(read_only=False) as session:
        found = mine(session, files or [], options, search, filters, _shown(n, format), sort)
    if format == "table":
        # The written form says what the two lists do.
        found = Rows(["rule", *found.columns[2:-1]], [(row[-1], *row[2:-1]) for row in found.values])
    output.show(found, format)


def _shown(n: int | None, format: str) -> int | None:
    return TABLE_ROWS if n is None and format == "table" else n
