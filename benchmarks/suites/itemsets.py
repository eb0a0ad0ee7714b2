"""From a basket file to a stored table of itemsets, beside mlxtend, and pyfim as the limit that C sets."""

from collections.abc import Iterator

import duckdb

from benchmarks.harness import Bench, BenchmarkError, Contender, Row, python, sqlrec
from benchmarks.report import Comparison, Speed

# pyfim leaves out a set of the items that are in every basket, so those are not compared.
DIFFERENCES = """
with ours as (select items, count from itemsets),
theirs as (select list_sort(items) as items, count from read_parquet($peer))
select count(*)
from ((from ours except all from theirs) union all (from theirs except all from ours))
where count < $baskets
"""


def contenders(support: float) -> list[Contender]:
    options = ["--layout", "baskets", "--min-support", str(support)]

    def peer(name: str) -> Contender:
        module = f"benchmarks.peers.{name}_itemsets"
        return Contender(name, lambda file, out: python(module, file, str(support), out), warm_up=None)

    ours = Contender(
        "sqlrec itemsets",
        lambda file, out: sqlrec("itemsets", file, *options, "--db", out / "x.duckdb"),
        None,
    )
    return [ours, peer("mlxtend"), peer("pyfim")]


def check(bench: Bench, ours: Contender, peer: Contender, baskets: int) -> None:
    with duckdb.connect(bench.output(ours) / "x.duckdb", read_only=True) as connection:
        theirs = str(bench.output(peer) / "itemsets.parquet")
        if differing := connection.execute(DIFFERENCES, {"peer": theirs, "baskets": baskets}).fetchall()[0][
            0
        ]:
            raise BenchmarkError(f"sqlrec and {peer.name} differ on {differing:,} itemsets")


def row(name: str, support: float, times: float, copies: int = 1) -> Row:
    def run(bench: Bench) -> Iterator[Comparison]:
        file = bench.public(f"baskets/{name}.dat")
        if copies > 1:
            text, file = file.read_text(), bench.work / f"{name}-{copies}x.dat"
            file.write_text(text * copies)
        small = bench.work / "few-baskets.dat"
        small.write_text("1 2 3\n1 2\n2 3\n")
        # A share of the baskets would have as many itemsets, so a small scale raises the support instead.
        ours, *peers = contenders(support if bench.scale >= 1 else round(support**0.25, 4))
        for contender in (ours, *peers):
            bench.run_afresh(contender, small)
        measured, mlxtend, pyfim = bench.race(file, ours, *peers)
        for peer in peers:
            check(bench, ours, peer, len(file.read_text().splitlines()))
        yield Comparison(measured, mlxtend, Speed(times))
        yield Comparison(measured, pyfim)

    return run


ROWS: dict[str, Row] = {
    "retail": row("retail", 0.001, 8),
    "retail-4x": row("retail", 0.001, 8, copies=4),
    "chess": row("chess", 0.6, 2),
    "mushroom": row("mushroom", 0.1, 2),
}
