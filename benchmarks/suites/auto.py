"""What choosing and blending cost on the largest log, beside item-knn."""

from collections.abc import Iterator

from benchmarks import logs
from benchmarks.harness import Bench, Contender, Row, sqlrec
from benchmarks.knn import DATABASE, build
from benchmarks.report import Comparison, PeakUnder, Within


def row(*options: str) -> Row:
    auto = Contender(
        " ".join(["auto", *options]),
        lambda log, folder: sqlrec("build", log, "--model", "auto", "--db", folder / DATABASE, *options),
        logs.TINY,
    )

    def run(bench: Bench) -> Iterator[Comparison]:
        item_knn, ours = bench.race(bench.log(logs.SONGS), build(*options), auto)
        yield Comparison(ours, item_knn, Within(5))
        if options:
            yield Comparison(ours, item_knn, PeakUnder(5))

    return run


ROWS = {"songs": row(), "songs-4gb": row("--memory-limit", "4GB")}
