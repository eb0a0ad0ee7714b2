"""A load beside DuckDB's bare import, and a day's load into a long history beside a short one."""

import sys
from collections.abc import Iterator
from pathlib import Path

import duckdb

from benchmarks import logs
from benchmarks.harness import Bench, BenchmarkError, Contender, Row, sqlrec, summarise
from benchmarks.report import Comparison, Within

IMPORT = """
import sys, duckdb
duckdb.connect(sys.argv[2]).execute("create table events as from read_csv(?)", [sys.argv[1]])
"""
LOAD = Contender("sqlrec load", lambda log, out: sqlrec("load", log, "--db", out / "x.duckdb"))
BARE = Contender("read_csv", lambda log, out: [sys.executable, "-c", IMPORT, log, out / "x.duckdb"])
DAYS = """
select
    'u' || hash(n) % 200000 as user_id,
    'i' || hash(n, 1) % 20000 as item_id,
    timestamp '2020-01-01' + to_seconds(n * 86400 / $per_day) as timestamp
from range($first * $per_day, $last * $per_day) as numbers(n)
"""


def stored(database: Path) -> tuple[int, int]:
    with duckdb.connect(database, read_only=True) as connection:
        return connection.sql("select count(*), sum(hash(user_id, item_id)) from events").fetchall()[0]


def shop(bench: Bench) -> Iterator[Comparison]:
    ours, bare = bench.race(bench.log(logs.SHOP), LOAD, BARE)
    if stored(bench.output(LOAD) / "x.duckdb") != stored(bench.output(BARE) / "x.duckdb"):
        raise BenchmarkError("sqlrec load and read_csv stored different rows")
    yield Comparison(ours, bare, Within(1.5))


def nightly(bench: Bench) -> Iterator[Comparison]:
    per_day = max(int(50_000 * bench.scale), 1)

    def export(first: int, last: int) -> Path:
        path = bench.work / "days.csv"
        duckdb.sql(DAYS, params={"first": first, "last": last, "per_day": per_day}).to_csv(str(path))
        return path

    measured = []
    for days in (200, 20):
        bench.run_afresh(LOAD, export(0, days))
        database, runs = bench.output(LOAD) / "x.duckdb", []
        for today in range(days, days + bench.repeat):
            # Each export repeats the day before, as nightly ones often do.
            command = LOAD.command(export(today - 1, today + 1), database.parent)
            runs.append(bench.run(f"a day after {days}", command))
        if stored(database)[0] != (days + bench.repeat) * per_day:
            raise BenchmarkError("overlapping exports did not add each event once")
        measured.append(summarise(runs))
    yield Comparison(measured[0], measured[1], Within(1.5))


ROWS: dict[str, Row] = {"shop": shop, "nightly": nightly}
