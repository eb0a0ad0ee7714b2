"""`sqlrec serve` under `auto`, beside implicit's ALS behind the same framework. wrk makes the load.

A rate is shown as its inverse: the time for each request, or for each ten events.
sqlrec remembers a list until it may have changed. So no cart or session is asked for twice, and a user with new events
gets another before each request. Users with no new events come round again, as on a site.
"""

import json
import random
import shutil
import subprocess
from collections.abc import Callable, Iterator, Sequence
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
SECONDS, CLIENTS, BATCH, CART = 2, 16, 100, 3
# More than either server answers in that time.
CARTS = 40_000


class Race:
    def __init__(
        self, ours: Server, peer: Server, folder: Path, users: Sequence[str], items: Sequence[str]
    ) -> None:
        self.ours, self.peer, self.lines = ours, peer, folder / "requests.txt"
        self.users, self.items, self.chance = users, items, random.Random(0)
        #: The peer's time for each request of a user.
        self.peers_user = Measurement("", 0)

    def load(self, server: Server, lines: list[str], clients: int, once: bool) -> tuple[float, float]:
        """Seconds for each request, and the median time of one. With `once`, it ends when the lines do."""
        if not shutil.which("wrk"):
            raise BenchmarkError("wrk is not installed. On Debian, run .ci/servers.")
        self.lines.write_text("\n".join(lines))
        options = ["-t1", f"-c{clients}", f"-d{SECONDS}s", "--timeout", "30s", "-s", HERE / "requests.lua"]
        command = ["wrk", *options, server.url, "--", self.lines, "once" if once else "again"]
        printed = subprocess.run(command, capture_output=True, text=True, check=True)
        requests, seconds, median, failed = map(float, printed.stdout.splitlines()[-1].split())
        if failed or not requests:
            raise BenchmarkError(f"{failed:g} of {requests:g} requests failed:\n{server.log.read_text()}")
        return seconds / requests, median

    def compare(
        self, name: str, goal: float, paths: Callable[[], list[str]], once: bool = True
    ) -> Iterator[Comparison]:
        for server in (self.ours, self.peer):
            if any(len(server.ask(path)["items"]) != 10 for path in paths()[-20:]):
                raise BenchmarkError(f"A list for {name} is short.")
        for label, clients, figure, times in (("rate", CLIENTS, 0, goal), ("median, one client", 1, 1, 1)):
            lines = paths()
            mine, theirs = (
                self.load(server, lines, clients, once)[figure] for server in (self.ours, self.peer)
            )
            peer = Measurement("implicit ALS", theirs, self.peer.memory())
            if (name, label) == ("user", "rate"):
                self.peers_user = peer
            yield Comparison(Measurement(f"{name}: {label}", mine, self.ours.memory()), peer, Speed(times))

    def of_users(self) -> list[str]:
        return [f"/v1/recommend?{urlencode({'user': user})}" for user in self.users]

    def of_carts(self, with_user: bool) -> list[str]:
        queries = (
            {"item": self.chance.sample(self.items, CART)}
            | ({"user": self.chance.choice(self.users)} if with_user else {})
            for _ in range(CARTS)
        )
        return [f"/v1/recommend?{urlencode(query, doseq=True)}" for query in queries]

    def batches(self, with_ids: bool) -> list[list[dict[str, str]]]:
        """An event for each user."""
        events = [
            {"user_id": user, "item_id": self.chance.choice(self.items)}
            | ({"event_id": f"{at}-@"} if with_ids else {})
            for at, user in enumerate(self.users)
        ]
        return [events[first : first + BATCH] for first in range(0, len(events), BATCH)]

    def after_new_events(self) -> list[str]:
        for events in self.batches(with_ids=False):
            self.ours.ask("/v1/events", events)
        return self.of_users()

    def run(self) -> Iterator[Comparison]:
        yield from self.compare("user", 2, self.of_users, once=False)
        yield from self.compare("cart", 1, lambda: self.of_carts(with_user=False))
        yield from self.compare("session", 1, lambda: self.of_carts(with_user=True))
        yield from self.compare("user with new events", 1, self.after_new_events)
        batches = self.batches(with_ids=True)
        bodies = [json.dumps(each) for each in batches if len(each) == len(batches[0])]
        seconds, _ = self.load(self.ours, bodies, CLIENTS, once=False)
        ours = Measurement("ten events", seconds * 10 / len(batches[0]), self.ours.memory())
        yield Comparison(ours, self.peers_user, Speed(1))


def row(log_of: Callable[[Bench], Path]) -> Row:
    def run(bench: Bench) -> Iterator[Comparison]:
        bench.run_afresh(AUTO, log_of(bench))
        folder = bench.output(AUTO)
        with duckdb.connect(folder / DATABASE, read_only=True) as connection:
            connection.sql(PAIRS).write_csv(str(folder / "pairs.csv"))
            users, items = zip(*connection.sql(ONE_EACH).fetchall(), strict=True)
        with (
            sqlrec_server(folder, "--db", DATABASE) as ours,
            Server(
                lambda port: python("benchmarks.peers.implicit_server", "pairs.csv", port), folder
            ) as peer,
        ):
            yield from Race(ours, peer, folder, users, items).run()

    return run


ROWS = {
    "gowalla": row(lambda bench: bench.public_log(logs.GOWALLA)),
    "retail": row(lambda bench: bench.public("online-retail/orders.csv.gz")),
    "shop": row(lambda bench: bench.log(logs.SHOP)),
}
