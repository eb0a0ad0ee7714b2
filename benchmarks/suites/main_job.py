"""From an events file to stored neighbours and top-10 lists, beside similaripy and implicit."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks import agreement, logs
from benchmarks.harness import Bench, Contender, Row
from benchmarks.knn import BUILD, IMPLICIT, SIMILARIPY, SQL_ONLY
from benchmarks.report import Comparison, Goal, Speed, Within

Match = tuple[Contender, Contender, Goal]


def play(bench: Bench, log: Path, matches: list[Match]) -> Iterator[Comparison]:
    contenders = list(dict.fromkeys(side for ours, theirs, _ in matches for side in (theirs, ours)))
    measured = dict(zip(contenders, bench.race(log, *contenders), strict=True))
    agreement.check(bench, log, *contenders)
    for ours, theirs, goal in matches:
        yield Comparison(measured[ours], measured[theirs], goal)


def row(source: logs.Shape | str, *matches: Match) -> Row:
    def run(bench: Bench) -> Iterator[Comparison]:
        log = bench.public_log(source) if isinstance(source, str) else bench.log(source)
        return play(bench, log, list(matches))

    return run


def ten_times_the_users(bench: Bench) -> Iterator[Comparison]:
    measured = []
    for shape in (logs.FEW_USERS, logs.TEN_TIMES_THE_USERS):
        log = bench.log(shape)
        (run,) = bench.race(log, BUILD)
        agreement.check(bench, log, BUILD)
        measured.append(replace(run, name=f"build, {shape.scaled(bench.scale).users:,} users"))
    yield Comparison(measured[1], measured[0], Within(13))


TWICE_SIMILARIPY = (BUILD, SIMILARIPY, Speed(2))

ROWS: dict[str, Row] = {
    "gowalla": row(
        logs.GOWALLA,
        TWICE_SIMILARIPY,
        (BUILD, IMPLICIT, Speed(2)),
        (SQL_ONLY, IMPLICIT, Within(3)),
    ),
    "shop": row(logs.SHOP, TWICE_SIMILARIPY),
    "shop-sql": row(logs.SHOP, (SQL_ONLY, IMPLICIT, Within(1))),
    "dense": row(logs.DENSE, TWICE_SIMILARIPY),
    "dense-sql": row(logs.DENSE, (SQL_ONLY, IMPLICIT, Within(3))),
    "recipes": row(logs.RECIPES, TWICE_SIMILARIPY),
    "songs": row(logs.SONGS, TWICE_SIMILARIPY),
    "ten-times": ten_times_the_users,
}
