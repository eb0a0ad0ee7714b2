"""Every command, by command line and Python, and every route, on a shop's log and on one of ten times the size."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import duckdb

from benchmarks import logs, tour
from benchmarks.harness import Bench, Row, python, sqlrec
from benchmarks.http_server import sqlrec_server
from benchmarks.report import Comparison, Measurement, Within

SIZES = (logs.Shape(50_000, 3_000, 2_000), logs.Shape(500_000, 30_000, 10_000))
# A user's events fall into four orders, over a year. The last day is kept for a later load.
INPUTS = {
    "events.csv": "from orders where timestamp < '2025-12-31'",
    "day.csv": "from orders where timestamp >= '2025-12-30'",
    "pairs.csv": "select user_id, item_id from orders where hash(user_id, item_id, 2) % 100 = 0",
    "items.csv": """
        select distinct
            item_id,
            concat_ws(' ', 'w' || hash(item_id) % 40, 'x' || hash(item_id, 1) % 900) as title,
            1 + hash(item_id, 2) % 5000 / 100 as price
        from orders
    """,
    "users.csv": "select distinct user_id, if(hash(user_id) % 5 = 0, 'gold', 'plain') as tier from orders",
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


#: A path and a body. Each request has another number for #, so that no reply is a remembered one.
ROUTES = {
    "recommend": ("/v1/recommend?user=u#", None),
    "recommend with reasons": ("/v1/recommend?user=u#&reasons=true", None),
    "recommend a session": ("/v1/recommend?user=u#&item=i#", None),
    "recommend a placement": ("/v1/recommend?user=u#&placement=home", None),
    "similar": ("/v1/similar?item=i#", None),
    "similar together": ("/v1/similar?item=i#&together=true", None),
    "similar in a placement": ("/v1/similar?item=i#&placement=dearer", None),
    "rank 100 items": ("/v1/rank", {"user": "u#", "items": [f"i{number}" for number in range(100)]}),
    "explain": ("/v1/explain?user=u#&item=i#", None),
    "search": ("/v1/search?q=x#", None),
    "status": ("/v1/status", None),
    "post an event": ("/v1/events", [{"user_id": "u#", "item_id": "i#"}]),
    "post stock": ("/v1/items", [{"item_id": "i#", "available": False}]),
}
REQUESTS = 9


def write_inputs(log: Path, folder: Path) -> None:
    with duckdb.connect() as connection:
        connection.execute(ORDERS, [str(log)])
        for name, select in INPUTS.items():
            connection.sql(select).to_csv(str(folder / name))
    (folder / "sqlrec.toml").touch()


def in_folder(folder: Path) -> list[str | Path]:
    return ["--db", folder / "sqlrec.duckdb", "--config", folder / "sqlrec.toml"]


def by_command_line(bench: Bench, folder: Path) -> Iterator[Measurement]:
    for name, call in tour.tour(folder, folder):
        yield bench.run(name, sqlrec(*tour.arguments(call), *in_folder(folder)))


def by_python(bench: Bench, folder: Path) -> Iterator[Measurement]:
    bench.run("tour", python("benchmarks.tour", folder, folder))
    yield from (Measurement(*timed) for timed in json.loads(bench.last_stdout).items())
    yield from by_http(folder)


def by_http(folder: Path) -> Iterator[Measurement]:
    """On the database that the tour has left."""
    with sqlrec_server(folder) as server:
        for name, route in ROUTES.items():
            seconds = []
            for number in range(2, 2 + REQUESTS):
                path, body = json.loads(json.dumps(route).replace("#", str(number)))
                start = perf_counter()
                server.ask(path, body)
                seconds.append(perf_counter() - start)
            yield Measurement(f"HTTP: {name}", median(seconds))


def row(measure: Callable[[Bench, Path], Iterator[Measurement]], bench: Bench) -> Iterator[Comparison]:
    measured = []
    for shape in SIZES:
        with TemporaryDirectory(dir=bench.work) as folder:
            write_inputs(bench.log(shape), Path(folder))
            measured.append(list(measure(bench, Path(folder))))
    for small, large in zip(*measured, strict=True):
        yield Comparison(large, Measurement("a tenth", small.seconds, small.peak_bytes), Within(13))


ROWS: dict[str, Row] = {"cli": partial(row, by_command_line), "python": partial(row, by_python)}
