"""`sqlrec serve` under `auto`, beside implicit's ALS behind the same framework. wrk makes the load.

A rate is shown as its inverse: the time for each request, or for each ten events.
"""

import json
import random
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import urlencode

import duckdb

from benchmarks import logs
from benchmarks.harness import HERE, Bench, BenchmarkError, Contender, Row, python, sqlrec
from benchmarks.http_server import Server, sqlrec_server
from benchmarks.knn import DATABASE
from benchmarks.report import Comparison, Measurement, Speed

AUTO = Contender("auto", lambda log, folder: sqlrec("build", log, "--db", folder / DATABASE), None)
PAIRS = "select distinct user_id, item_id from events where user_id is not null"
ONE_EACH = f"""select user_id, arg_min(item_id, hash(item_id, user_id)) from ({PAIRS})
group by user_id order by hash(user_id) limit 30000"""
SECONDS, CLIENTS, BATCH, CART = 3, 16, 100, 3


def load(server: Server, lines: Path, clients: int) -> tuple[float, float]:
    """Seconds for each request, and the median time of one."""
    if not shutil.which("wrk"):
        raise BenchmarkError("wrk is not installed. On Debian, run .ci/servers.")
    options = ["-t1", f"-c{clients}", f"-d{SECONDS}s", "--timeout", "30s", "-s", HERE / "requests.lua"]
    printed = subprocess.run(
        ["wrk", *options, server.url, "--", lines], capture_output=True, text=True, check=True
    )
    requests, seconds, median, failed = map(float, printed.stdout.splitlines()[-1].split())
    if failed or not requests:
        raise BenchmarkError(f"{failed:g} of {requests:g} requests failed:\n{server.log.read_text()}")
    return seconds / requests, median


def row(log_of: Callable[[Bench], Path]) -> Row:
    def run(bench: Bench) -> Iterator[Comparison]:
        bench.run_afresh(AUTO, log_of(bench))
        folder, chance = bench.output(AUTO), random.Random(0)
        with duckdb.connect(folder / DATABASE, read_only=True) as connection:
            connection.sql(PAIRS).write_csv(str(folder / "pairs.csv"))
            users, items = zip(*connection.sql(ONE_EACH).fetchall(), strict=True)

        def written(lines: list[str]) -> Path:
            (folder / "requests.txt").write_text("\n".join(lines))
            return folder / "requests.txt"

        def compare(name: str, times: float, with_user: bool, cart: int) -> Iterator[Comparison]:
            queries = [
                {"item": chance.sample(items, cart)} | ({"user": user} if with_user else {}) for user in users
            ]
            paths = [f"/v1/recommend?{urlencode(query, doseq=True)}" for query in queries]
            for server in (ours, peer):
                if any(len(server.ask(path)["items"]) != 10 for path in paths[-20:]):
                    raise BenchmarkError(f"A list for {name} is short.")
            lines = written(paths)
            for label, clients, figure, goal in (
                ("rate", CLIENTS, 0, times),
                ("median, one client", 1, 1, 1),
            ):
                mine, theirs = (load(server, lines, clients)[figure] for server in (ours, peer))
                peers[name, label] = Measurement("implicit ALS", theirs, peer.memory())
                yield Comparison(
                    Measurement(f"{name}: {label}", mine, ours.memory()), peers[name, label], Speed(goal)
                )

        def batch(numbers: range) -> list[dict[str, str]]:
            return [
                {"event_id": f"{at}-@", "user_id": users[at], "item_id": chance.choice(items)}
                for at in numbers
            ]

        peers: dict[tuple[str, str], Measurement] = {}
        with (
            sqlrec_server(folder, "--db", DATABASE) as ours,
            Server(
                lambda port: python("benchmarks.peers.implicit_server", "pairs.csv", port), folder
            ) as peer,
        ):
            yield from compare("user", 2, with_user=True, cart=0)
            yield from compare("cart", 1, with_user=False, cart=CART)
            yield from compare("session", 1, with_user=True, cart=CART)
            batches = [
                batch(range(len(users))[first : first + BATCH]) for first in range(0, len(users), BATCH)
            ]
            for events in batches:
                ours.ask("/v1/events", events)
            yield from compare("user with new events", 1, with_user=True, cart=0)
            seconds, _ = load(
                ours, written([json.dumps(each) for each in batches if len(each) == BATCH]), CLIENTS
            )
            yield Comparison(
                Measurement("ten events", seconds * 10 / BATCH, ours.memory()),
                peers["user", "rate"],
                Speed(1),
            )

    return run


ROWS = {
    "gowalla": row(lambda bench: bench.public_log(logs.GOWALLA)),
    "retail": row(lambda bench: bench.public("online-retail/orders.csv.gz")),
    "shop": row(lambda bench: bench.log(logs.SHOP)),
}
