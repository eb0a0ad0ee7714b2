"""sqlrec evaluate"""

from typing import Annotated

import typer

from sqlrec import settings
from sqlrec.cli import output
from sqlrec.cli.options import Database, Format, ListLength, Repeats, SqlOnly
from sqlrec.ingest.options import ReadOptions
from sqlrec.pipeline.split_options import Split, Task


def evaluate(
    split: Split,
    database: Database,
    reading: ReadOptions,
    models: Annotated[
        list[str] | None,
        typer.Option("--model", metavar="NAME", help="A model to test.  [default: those built]"),
    ] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="A model's setting. Several values, with commas, are compared."
        ),
    ] = None,
    test: Annotated[
        list[str] | None,
        typer.Option("--test", metavar="FILE", help="Learn from all the events, and test on these."),
    ] = None,
    histories: Annotated[
        list[str] | None,
        typer.Option("--histories", metavar="FILE", help="With --test: make the lists from these events."),
    ] = None,
    lists: Annotated[
        list[str] | None,
        typer.Option("--lists", metavar="FILE", help="Also judge these lists, which another tool made."),
    ] = None,
    task: Annotated[
        Task, typer.Option("--task", help="Judge users' lists, predicted ratings, or carts' lists.")
    ] = "ranking",
    cart_size: Annotated[
        int | None, typer.Option("--cart-size", help="For --task cart: the items in each cart.  [default: 2]")
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option("--baseline", metavar="NAME", help="Measure gains over this model.  [default: popular]"),
    ] = None,
    n: ListLength = None,
    repeats: Repeats = None,
    metric: Annotated[
        str | None,
        typer.Option("--metric", help="What to order by and measure gains in.  [default: ndcg, or rmse]"),
    ] = None,
    report: Annotated[
        str | None, typer.Option("--report", metavar="FILE", help="Also write an HTML page.")
    ] = None,
    sql_only: SqlOnly = False,
    format: Format = "table",
) -> None:
    """Compare models with each other and with best-sellers, on events that they have not seen."""
    from sqlrec.commands.evaluate import evaluating, results

    request = evaluating.Request(
        models or (),
        settings.assignments(assignments or ()),
        split,
        test or (),
        reading,
        task,
        n,
        repeats,
        metric,
        report,
        sql_only,
        histories=histories or (),
        lists=lists or (),
        baseline=baseline,
        cart_size=cart_size,
    )
    with database.open(read_only=False) as session:
        rows = evaluating.evaluate(session, request)
    output.show(results.brief(rows) if format == "table" else rows, format)
