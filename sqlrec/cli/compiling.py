"""sqlrec compile"""

import logging
from pathlib import Path
from typing import Annotated

import typer

from sqlrec import settings
from sqlrec.cli.options import Assignments, Database, ListLength, Repeats
from sqlrec.commands.compile.command import compile_dbt, compile_script
from sqlrec.commands.compile.program import Request
from sqlrec.dialects import DIALECTS
from sqlrec.ingest.options import Columns
from sqlrec.pipeline.mining.settings import RuleFilters, Search

log = logging.getLogger("sqlrec")


def compile(
    database: Database,
    columns: Columns,
    search: Search,
    filters: RuleFilters,
    dialect: Annotated[str, typer.Option(help=f"One of {', '.join(DIALECTS)}.")],
    dbt: Annotated[Path | None, typer.Option(metavar="DIR", help="Write dbt models here instead.")] = None,
    model: Annotated[str | None, typer.Option(help="The model.  [default: as for build]")] = None,
    assignments: Assignments = None,
    n: ListLength = None,
    repeats: Repeats = None,
    catalog_columns: Annotated[
        str | None, typer.Option(help="The columns of --items-source, id first: sku,title,price:double.")
    ] = None,
) -> None:
    """Print a build as SQL, or with --min-support or --min-count, itemsets and rules. No data is needed."""
    overrides, look = settings.assignments(assignments or ()), database.db is not None
    request = Request(dialect, model, overrides, n, repeats, columns, catalog_columns, search, filters, look)
    with database.open(read_only=True) as session:
        if dbt is None:
            print(compile_script(session, request), end="")
        else:
            log.info("Wrote %d files in %s. Run `dbt build`.", len(compile_dbt(session, request, dbt)), dbt)
