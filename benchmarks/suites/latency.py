"""How long one answer takes, from the command line and in a running process."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import duckdb

from benchmarks import logs
from benchmarks.harness import Bench, BenchmarkError, Command, Row, python, sqlrec
from benchmarks.knn import BUILD, DATABASE
from benchmarks.report import Comparison, Measurement, Within

BARE_START = "import duckdb, sys; duckdb.connect(sys.argv[1], read_only=True)"
FILTER = "category = 'c3'"
USERS = "select user_id from events group by user_id order by hash(user_id) limit 200"
STORED_LIST = "select item_id from recommendations where user_id = ? order by rank"
# An item's category is the last digit of its id.
ITEMS = "select distinct item_id, 'c' || right(item_id, 1) as category from events"


def column(database: Path, query: str, *parameters: str) -> list[str]:
    with duckdb.connect(database, read_only=True) as connection:
        return [row[0] for row in connection.execute(query, parameters).fetchall()]


def built(bench: Bench, log: Path) -> tuple[Path, list[str]]:
    """A database built from the log, and a sample of its users."""
    bench.run_afresh(BUILD, log)
    database = bench.output(BUILD) / DATABASE
    return database, column(database, USERS)


def recommended(bench: Bench, command: Command) -> list[str]:
    bench.run("check", [*command, "--format", "json"])
    return [row["item_id"] for row in json.loads(bench.last_stdout)]


def from_the_command_line(bench: Bench, database: Path, user: str) -> Comparison:
    recommend = sqlrec("recommend", "--user", user, "--db", database)
    stored = column(database, STORED_LIST, user)
    if not stored or recommended(bench, recommend) != stored:
        raise BenchmarkError(f"recommend --user {user} does not print the stored list.")
    bare: Command = [sys.executable, "-c", BARE_START, database]
    ours, theirs = bench.race_short({"recommend --user": recommend, "bare start": bare})
    return Comparison(ours, theirs, Within(3))


def in_a_running_process(bench: Bench, database: Path, users: list[str]) -> Comparison:
    bench.run("lookups", python("benchmarks.lookups", database, *users))
    ours, bare = map(float, bench.last_stdout.split())
    return Comparison(Measurement(".recommend(user=...)", ours), Measurement("bare lookup", bare), Within(10))


def filtered_and_explained(bench: Bench, database: Path, user: str) -> Iterator[Comparison]:
    items = database.with_name("items.csv")
    with duckdb.connect(database, read_only=True) as connection:
        connection.sql(ITEMS).write_csv(str(items))
    bench.run("load", sqlrec("load", items, "--as", "items", "--db", database))

    plain = sqlrec("recommend", "--user", user, "--db", database)
    filtered = [*plain, "--where", FILTER]
    if {item[-1] for item in recommended(bench, filtered)} != {"3"}:
        raise BenchmarkError(f"recommend --where does not keep to {FILTER}.")
    best = recommended(bench, plain)[0]
    explain = sqlrec("explain", "--user", user, "--item", best, "--db", database)
    for name, command in {"recommend --where": filtered, "explain": explain}.items():
        ours, theirs = bench.race_short({name: command, "recommend --user": plain})
        yield Comparison(ours, theirs, Within(2))


def gowalla(bench: Bench) -> Iterator[Comparison]:
    database, users = built(bench, bench.public_log(logs.GOWALLA))
    yield from_the_command_line(bench, database, users[0])


def shop(bench: Bench) -> Iterator[Comparison]:
    database, users = built(bench, bench.log(logs.SHOP))
    yield from_the_command_line(bench, database, users[0])
    yield in_a_running_process(bench, database, users)
    yield from filtered_and_explained(bench, database, users[0])


ROWS: dict[str, Row] = {"gowalla": gowalla, "shop": shop}
