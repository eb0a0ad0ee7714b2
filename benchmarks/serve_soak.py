"""Mixed load on `sqlrec serve`, with two builds and a kill. Usage: python -m benchmarks.serve_soak LOG [--minutes 10]

It fails if an acknowledged event is lost or doubled, if a request fails outside the kill, or if memory grows.
"""

import argparse
import itertools
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

import duckdb

from benchmarks.http_server import Server, sqlrec_server

CLIENTS, BATCH = 4, 5
# The builds add to the data, and the allocator keeps some of what it has freed.
MOST_GROWTH = 1.25
SAMPLE = (
    "select user_id, item_id from events where user_id is not null using sample 20000 rows (reservoir, 0)"
)
POSTED = "select quantity, count(*) from events where quantity >= 1e6 group by 1"


class Load:
    def __init__(self, server: Server, pairs: list[tuple[str, str]]) -> None:
        self.server, self.users, self.items = server, *zip(*pairs, strict=True)
        # Each event has a quantity of its own, by which it is found again.
        self.numbers, self.acknowledged = itertools.count(10**6), set[int]()
        self.answers: Counter[str] = Counter()
        self.failures: list[tuple[float, float, str]] = []
        self.is_over = threading.Event()

    def client(self, seed: int) -> None:
        chance = random.Random(seed)
        while not self.is_over.is_set():
            user, cart = (
                {"user": chance.choice(self.users)},
                {"item": chance.sample(self.items, chance.randint(1, 4))},
            )
            kind = chance.choices(["user", "cart", "session", "similar", "events"], [10, 3, 3, 3, 1])[0]
            if kind == "events":
                self.post(chance)
            elif kind == "similar":
                self.ask(kind, f"/v1/similar?{urlencode({'item': cart['item'][0]})}")
            else:
                query = {"user": user, "cart": cart, "session": user | cart}[kind]
                self.ask(kind, f"/v1/recommend?{urlencode(query, doseq=True)}")

    def post(self, chance: random.Random) -> None:
        numbers = list(itertools.islice(self.numbers, BATCH))
        events = [
            {
                "event_id": number,
                "quantity": number,
                "user_id": chance.choice(self.users),
                "item_id": chance.choice(self.items),
            }
            for number in numbers
        ]
        # As a site would, it sends them again until they are acknowledged.
        while not self.ask("events", "/v1/events", events):
            pass
        self.acknowledged.update(numbers)

    def ask(self, kind: str, path: str, body: object = None) -> bool:
        started = time.monotonic()
        try:
            self.server.ask(path, body)
        except OSError as error:
            self.failures.append((started, time.monotonic(), str(error)))
            time.sleep(0.1)
            return False
        self.answers[kind] += 1
        return True


def soak(log: Path, seconds: float, folder: Path) -> list[str]:
    """Prints what happened, and returns the faults."""

    def build(*arguments: Path) -> None:
        command = [sys.executable, "-m", "sqlrec", "build", *arguments, "--db", "soak.duckdb"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    def query(select: str) -> list[tuple]:
        with duckdb.connect(folder / "soak.duckdb", read_only=True) as connection:
            return connection.sql(select).fetchall()

    def watch_memory() -> int:
        """For a fifth of the time."""
        return int(median(time.sleep(seconds / 100) or server.memory() for _ in range(20)))

    def build_beside() -> None:
        before = server.ask("/healthz")["run_id"]
        build()
        while server.ask("/healthz")["run_id"] == before:
            time.sleep(0.2)

    build(log)
    with sqlrec_server(folder, "--db", "soak.duckdb") as server:
        load = Load(server, query(SAMPLE))
        clients = [threading.Thread(target=load.client, args=[seed], daemon=True) for seed in range(CLIENTS)]
        for client in clients:
            client.start()
        memory = [watch_memory()]
        killed = time.monotonic()
        server.kill()
        server.start()
        back = time.monotonic()
        for step in (lambda: None, build_beside, build_beside, lambda: None):
            step()
            memory.append(watch_memory())
        load.is_over.set()
        for client in clients:
            client.join()
    build()
    stored = dict(query(POSTED))
    failures = [error for started, ended, error in load.failures if ended < killed or started > back]
    print(f"Answers: {dict(load.answers)}. Failures during the kill: {len(load.failures) - len(failures)}.")
    print(
        f"Down for {back - killed:.1f} s. Events acknowledged: {len(load.acknowledged):,}; "
        f"stored: {sum(stored.values()):,}."
    )
    print("Memory in each fifth, MB:", ", ".join(f"{size / 1e6:,.0f}" for size in memory))
    faults = {
        "Events were lost or doubled.": stored != dict.fromkeys(load.acknowledged, 1),
        f"{len(failures)} requests failed, such as: {failures[:3]}": failures,
        "Memory grew.": memory[-1] > MOST_GROWTH * memory[1],
    }
    return [fault for fault, is_there in faults.items() if is_there]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.serve_soak")
    parser.add_argument("log", type=Path, help="a file of events")
    parser.add_argument(
        "--minutes", type=float, default=10, help="how long the load lasts, apart from the builds"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        sys.exit("\n".join(soak(arguments.log.resolve(), arguments.minutes * 60, Path(work))) or None)
