"""A whole build in 1 GB, beside one SQL statement that finds only the neighbours."""

from collections.abc import Iterator

from benchmarks import agreement, logs
from benchmarks.harness import Bench, Row
from benchmarks.knn import SELF_JOIN, build
from benchmarks.report import Comparison, Speed


def gowalla(bench: Bench) -> Iterator[Comparison]:
    log = bench.public_log(logs.GOWALLA)
    builds = [build("--memory-limit", "1GB"), build("--memory-limit", "1GB", "--sql-only")]
    statement, *measured = bench.race(log, SELF_JOIN, *builds)
    agreement.check(bench, log, SELF_JOIN, *builds, lists=False)
    agreement.check(bench, log, *builds)
    for ours in measured:
        yield Comparison(ours, statement, Speed(3))


ROWS: dict[str, Row] = {"gowalla": gowalla}
