"""Builds under --memory-limit: the whole process's peak, and the same lists as with room to spare."""

from collections.abc import Iterator

import duckdb

from benchmarks import logs
from benchmarks.harness import Bench, BenchmarkError, Contender, Row, sqlrec
from benchmarks.knn import DATABASE
from benchmarks.report import Comparison, PeakUnder

#: What Python and its libraries may take beyond the limit.
GIGABYTES_MORE = 0.4
DIGEST = "select count(*), sum(hash(user_id, rank, item_id, score, reason)) from recommendations"


def build(model: str, *options: str) -> Contender:
    return Contender(
        " ".join([model, *options]),
        lambda log, folder: sqlrec("build", log, "--model", model, "--db", folder / DATABASE, *options),
        logs.TINY_BUT_HEAVY,
    )


def first_on_machine(usual: Contender) -> Contender:
    """With no compiled code to start from, since compiling takes memory too."""
    return Contender(
        usual.name,
        lambda log, folder: ["env", f"NUMBA_CACHE_DIR={folder / 'numba'}", *usual.command(log, folder)],
        None,
    )


def digest(bench: Bench, contender: Contender) -> list[tuple[int, ...]]:
    with duckdb.connect(bench.output(contender) / DATABASE, read_only=True) as connection:
        return connection.execute(DIGEST).fetchall()


def row(model: str, log: logs.Shape | str, gigabytes: float) -> Row:
    """`log` is generated, or a path under the public data."""

    def run(bench: Bench) -> Iterator[Comparison]:
        free, limited = build(model), first_on_machine(build(model, "--memory-limit", f"{gigabytes:g}GB"))
        source = bench.public_log(log) if isinstance(log, str) else bench.log(log)
        theirs, ours = bench.race(source, free, limited)
        if digest(bench, free) != digest(bench, limited):
            raise BenchmarkError(f"{limited.name} gave other lists than {free.name}")
        yield Comparison(ours, theirs, PeakUnder(gigabytes + GIGABYTES_MORE))

    return run


ROWS = {
    "knn-200mb": row("item-knn", logs.FEW_USERS, 0.2),
    "auto-200mb": row("auto", logs.FEW_USERS, 0.2),
    "gowalla-200mb": row("auto", logs.GOWALLA, 0.2),
    "taobao-200mb": row("auto", "tasks/taobao/train.csv.gz", 0.2),
    "knn-4gb": row("item-knn", logs.SONGS, 4),
    "auto-4gb": row("auto", logs.SONGS, 4),
}
