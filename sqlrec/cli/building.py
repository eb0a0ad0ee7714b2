"""sqlrec build"""

import json
import logging
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from sqlrec import settings
from sqlrec.cli import output
from sqlrec.cli.options import Accept, Assignments, Database, Format, ListLength, Repeats, SqlOnly
from sqlrec.commands.builds import command, planning
from sqlrec.execution.timing import whole_process
from sqlrec.ingest.options import ReadOptions

log = logging.getLogger("sqlrec")


def build(
    database: Database,
    options: ReadOptions,
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE...]", help="Events to load first.")
    ] = None,
    model: Annotated[
        list[str] | None, typer.Option(help="A model to add or refresh.  [default: all]")
    ] = None,
    assignments: Assignments = None,
    n: ListLength = None,
    repeats: Repeats = None,
    default: Annotated[bool, typer.Option("--default", help="Serve this model from now on.")] = False,
    drop: Annotated[list[str] | None, typer.Option(help="A model to remove.")] = None,
    sql_only: SqlOnly = False,
    publish: Annotated[Path | None, typer.Option(help="Then put a copy here, for readers to open.")] = None,
    accept: Accept = False,
    verbose: Annotated[
        bool, typer.Option("--verbose", help="Also print times, settings and weights.")
    ] = False,
    format: Format = "table",
) -> None:
    """Fit models and store every user's list."""
    overrides = settings.assignments(assignments or ())
    request = planning.Request(
        model or (), overrides, n, repeats, default, drop or (), sql_only, options, accept
    )
    with whole_process() if verbose else nullcontext(), database.open(read_only=False) as session:
        runs = command.load_and_build(session, files or [], options, request, publish)
    for run in runs.records() if verbose else ():
        used = (f"{key}={json.dumps(value)}" for key, value in json.loads(run["settings"]).items())
        log.info("%s: %s", run["model"], " ".join(used).replace('"', ""))
    if format == "table":
        runs = runs.without("run_id", "kind", "built_at", "settings", empty=True)
    output.show(runs, format)
