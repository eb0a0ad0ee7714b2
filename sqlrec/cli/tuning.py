"""sqlrec tune"""

from typing import Annotated

import typer

from sqlrec.cli import output
from sqlrec.cli.options import Database, Format
from sqlrec.commands import tune as tuning


def tune(
    database: Database,
    model: Annotated[str, typer.Option(help="auto, or a model of that kind in sqlrec.toml.")] = "auto",
    trials: Annotated[int, typer.Option(help="How many settings to try.")] = tuning.DEFAULT_TRIALS,
    seed: Annotated[int, typer.Option(help="Another seed tries other settings.")] = 0,
    write: Annotated[bool, typer.Option("--write", help="Fix the winner in sqlrec.toml.")] = False,
    format: Format = "table",
) -> None:
    """Search longer for auto's settings, and build with the best."""
    with database.open(read_only=False) as session:
        tried = tuning.tune(session, model, trials, seed, write)
    output.show(tried, format)
