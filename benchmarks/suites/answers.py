"""Lists that are not simply stored: a batch of histories, the SQL functions, and what reasons add to a build."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import duckdb

from benchmarks import logs
from benchmarks.harness import HERE, Bench, Command, Contender, DataMissing, Row, sqlrec
from benchmarks.knn import DATABASE
from benchmarks.report import Comparison, Measurement, Within
from benchmarks.suites.postgres import server_with

RETAIL = "tasks/retail/train.csv.gz"
EARLIER_PYTHON = "SQLREC_EARLIER_PYTHON"


def _ask(bench: Bench, python: str, *arguments: str | Path) -> list[float]:
    # -I keeps this checkout off the path of the other release.
    bench.run("questions", [python, "-I", HERE / "questions.py", *arguments])
    return [float(seconds) for seconds in bench.last_stdout.split()]


def _built(bench: Bench, python: str, name: str, model: str, log: Path) -> Path:
    (database := bench.work / f"{name}.duckdb").unlink(missing_ok=True)
    _ask(bench, python, "build", database, "", "", model, log)
    return database


def _earlier_python() -> str:
    if not (python := os.environ.get(EARLIER_PYTHON)):
        raise DataMissing(f"set {EARLIER_PYTHON} to a Python that has sqlrec 0.2.0")
    return python


def _compared(ours: list[float], theirs: list[float]) -> Iterator[Comparison]:
    for name, *seconds in zip(("recommend_user", "recommend_cart"), ours, theirs, strict=True):
        yield Comparison(
            Measurement(name, seconds[0]), Measurement("0.2.0's Python API", seconds[1]), Within(1)
        )


def histories(bench: Bench) -> Iterator[Comparison]:
    log = bench.public_log(logs.GOWALLA)
    database = _built(bench, sys.executable, "histories", "item-knn", log)
    given, stored = _ask(bench, sys.executable, "histories", database, "", "", log)
    yield Comparison(
        Measurement("histories=", given), Measurement("the same users, stored", stored), Within(1.5)
    )


def functions(bench: Bench) -> Iterator[Comparison]:
    earlier, log = _earlier_python(), bench.public_log(logs.GOWALLA)
    ours, theirs = (
        _ask(bench, python, job, _built(bench, python, job, "auto", log), "", "")
        for python, job in ((sys.executable, "sql"), (earlier, "api"))
    )
    yield from _compared(ours, theirs)


def functions_in_postgres(bench: Bench) -> Iterator[Comparison]:
    earlier, times = _earlier_python(), []
    pairs = (
        duckdb.read_csv(str(bench.public_log("tasks/lastfm/train.csv.gz"))).select("user_id, item_id").df()
    )
    with server_with(pairs) as (url, _, ask):
        ask("create index on analytics.events (user_id); analyze analytics.events;")
        for python, job, schema in ((sys.executable, "sql", "sqlrec"), (earlier, "api", "earlier")):
            _ask(bench, python, "build", url, schema, "analytics.events", "item-knn")
            times.append(_ask(bench, python, job, url, schema, "analytics.events"))
    yield from _compared(*times)


def reasons(log: str, model: str) -> Row:
    def contender(wanted: str) -> Contender:
        def command(source: Path, folder: Path) -> Command:
            (config := folder / "sqlrec.toml").write_text(f"[rules]\nreasons = {wanted}")
            return sqlrec("build", source, "--model", model, "--db", folder / DATABASE, "--config", config)

        return Contender(f"{model}, reasons = {wanted}", command)

    def run(bench: Bench) -> Iterator[Comparison]:
        yield Comparison(*bench.race(bench.public_log(log), contender("true"), contender("false")))

    return run


ROWS: dict[str, Row] = {
    "histories": histories,
    "functions": functions,
    "functions-postgres": functions_in_postgres,
    "reasons-gowalla": reasons(logs.GOWALLA, "item-knn"),
    "reasons-retail": reasons(RETAIL, "auto"),
}
