"""What a first build of the default model costs on large logs, beside ALS and item-knn."""

from collections.abc import Iterator
from functools import partial

from benchmarks import logs
from benchmarks.harness import Bench, Contender, Row, python, sqlrec
from benchmarks.knn import BUILD, DATABASE
from benchmarks.report import Comparison, Goal, Speed, Within

AUTO = Contender(
    "auto", lambda log, folder: sqlrec("build", log, "--db", folder / DATABASE), logs.TINY_BUT_HEAVY
)
ALS = Contender("implicit ALS", partial(python, "benchmarks.peers.implicit_als"))


def row(shape: logs.Shape, other: Contender, goal: Goal) -> Row:
    def run(bench: Bench) -> Iterator[Comparison]:
        theirs, ours = bench.race(bench.log(shape), other, AUTO)
        yield Comparison(ours, theirs, goal)

    return run


ROWS = {"shop": row(logs.SHOP, ALS, Speed(2)), "songs": row(logs.SONGS, BUILD, Within(5))}
