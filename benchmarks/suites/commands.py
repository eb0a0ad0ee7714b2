"""Every command, from the command line and from Python, on a shop's log and on one of ten times the size."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from benchmarks import logs, tour
from benchmarks.harness import Bench, Row, python, sqlrec
from benchmarks.report import Comparison, Measurement, Within

SIZES = (logs.Shape(150_000, 9_000, 4_000), logs.Shape(1_500_000, 90_000, 25_000))
# A user's events fall into four orders, over a year. The last day is kept for a later load.
INPUTS = {
    "events.csv": "from orders where timestamp < '2025-12-31'",
    "day.csv": "from orders where timestamp >= '2025-12-30'",
    "pairs.csv": "select user_id, item_id from orders where hash(user_id, item_id, 2) % 100 = 0",
    "items.csv": """
        select distinct item_id, concat_ws(' ', 'w' || hash(item_id) % 40, 'x' || hash(item_id, 1) % 900) as title
        from orders
    """,
}
ORDERS = """
create table orders as
select
    user_id,
    item_id,
    user_id || '-' || hash(user_id, item_id) % 4 as order_id,
    timestamp '2025-01-01' + to_seconds(hash(order_id) % (365 * 86400)) as timestamp,
    1 + hash(item_id) % 3 + hash(user_id, item_id, 1) % 3 as rating
from read_csv(?)
"""


def write_inputs(log: Path, folder: Path) -> None:
    with duckdb.connect() as connection:
        connection.execute(ORDERS, [str(log)])
        for name, select in INPUTS.items():
            connection.sql(select).to_csv(str(folder / name))


def by_command_line(bench: Bench, folder: Path) -> Iterator[Measurement]:
    for name, call in tour.tour(folder, folder).items():
        yield bench.run(name, sqlrec(*tour.arguments(call), "--db", folder / "cli.duckdb"))


def by_python(bench: Bench, folder: Path) -> Iterator[Measurement]:
    bench.run("tour", python("benchmarks.tour", folder, folder))
    return (Measurement(*timed) for timed in json.loads(bench.last_stdout).items())


def row(measure: Callable[[Bench, Path], Iterator[Measurement]], bench: Bench) -> Iterator[Comparison]:
    measured = []
    for shape in SIZES:
        with TemporaryDirectory(dir=bench.work) as folder:
            write_inputs(bench.log(shape), Path(folder))
            measured.append(list(measure(bench, Path(folder))))
    for small, large in zip(*measured, strict=True):
        yield Comparison(large, Measurement("a tenth", small.seconds, small.peak_bytes), Within(13))


ROWS: dict[str, Row] = {"cli": partial(row, by_command_line), "python": partial(row, by_python)}
