"""sqlrec experiment"""

from typing import Annotated

import typer

from sqlrec.cli import output
from sqlrec.cli.options import Database, Format
from sqlrec.commands.experiment import DEFAULT_GAIN, command


def experiment(
    database: Database,
    goal: Annotated[
        str | None,
        typer.Option(metavar="TYPE", help="The event that is a conversion.  [default: the target]"),
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="The test's first day.  [default: when it was built]")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="The day after its last.")] = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="ARM", help="The arm to compare with.  [default: the first]")
    ] = None,
    gain: Annotated[
        float, typer.Option(help="The rise in conversion to detect: 0.05 is 5% more.")
    ] = DEFAULT_GAIN,
    format: Format = "table",
) -> None:
    """Compare the arms of an A/B test: conversion, revenue and clicks."""
    with database.open(read_only=True) as session:
        rows = command.experiment(session, goal, since, until, baseline, gain)
    output.show(command.by_figure(rows) if format == "table" else rows, format)
