"""The contenders for the main job: cosine, 100 neighbours, the top 10 for every user."""

from functools import partial
from pathlib import Path

from benchmarks import logs
from benchmarks.harness import Command, Contender, python, sqlrec

DATABASE = "sqlrec.duckdb"
SETTINGS = ["--model", "item-knn", "--set", "similarity=cosine", "--set", "k=100", "--set", "shrink=0"]


def build(*options: str) -> Contender:
    def command(log: Path, folder: Path) -> Command:
        return sqlrec("build", log, *SETTINGS, "--db", folder / DATABASE, *options)

    warm_up = logs.TINY if "--sql-only" in options else logs.TINY_BUT_HEAVY
    return Contender(" ".join(["build", *options]), command, warm_up)


BUILD = build()
SQL_ONLY = build("--sql-only")
SIMILARIPY = Contender("similaripy", partial(python, "benchmarks.peers.similaripy_knn"))
IMPLICIT = Contender("implicit", partial(python, "benchmarks.peers.implicit_knn"))
SELF_JOIN = Contender("self-join and window", partial(python, "benchmarks.peers.self_join"))
