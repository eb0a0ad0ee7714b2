"""From an events file to each user's 100 nearest users and top-10 list, beside similaripy."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import duckdb

from benchmarks import logs
from benchmarks.agreement import (
    HISTORIES,
    LIST_LENGTH,
    LISTS_OF,
    NEIGHBORS,
    SAMPLE,
    SAMPLE_IDS,
    Lists,
    compare,
    fetch,
    open_answers,
)
from benchmarks.harness import Bench, Contender, Row, python, sqlrec
from benchmarks.knn import DATABASE
from benchmarks.report import Comparison, Speed

OURS = Contender(
    "build --model user-knn",
    lambda log, out: sqlrec("build", log, "--model", "user-knn", "--db", out / DATABASE),
    logs.TINY_BUT_HEAVY,
)
THEIRS = Contender("similaripy on users", partial(python, "benchmarks.peers.similaripy_users"))
# A build also stores 20 neighbours of each item, for `similar --item`.
THEIRS_WITH_ITEMS = Contender(
    "similaripy on users and items", lambda log, out: [*THEIRS.command(log, out), "20"]
)
NEAREST = "select user_id, similar_id, score from similar_users where user_id in (select unnest($ids))"


def score_unseen(own: dict[str, float], neighbors: dict[str, float], histories: Lists) -> dict[str, float]:
    scores: dict[str, float] = {}
    for neighbor, score in neighbors.items():
        for item in histories[neighbor].keys() - own.keys():
            scores[item] = scores.get(item, 0) + score
    return scores


def checked_neighbors(folder: Path, log: Path, users: list[str]) -> Lists:
    """A contender's neighbours, once its lists are found to follow from them."""
    with open_answers(folder) as answers:
        if (path := folder / "similar_users.parquet").exists():
            answers.read_parquet(str(path)).create_view("similar_users")
        neighbors = fetch(answers, NEAREST, ids=users)
        histories = fetch(answers, HISTORIES, log=str(log), ids=sorted(set(users).union(*neighbors.values())))
        expected = {user: score_unseen(histories[user], near, histories) for user, near in neighbors.items()}
        compare(f"Lists in {folder.name}", fetch(answers, LISTS_OF, ids=users), expected, LIST_LENGTH)
    return neighbors


def gowalla(bench: Bench) -> Iterator[Comparison]:
    log = bench.public_log(logs.GOWALLA)
    ours, theirs, with_items = bench.race(log, OURS, THEIRS, THEIRS_WITH_ITEMS)
    sample = duckdb.execute(SAMPLE_IDS, {"log": str(log), "column": "user_id", "size": SAMPLE}).fetchall()
    found, expected = (
        checked_neighbors(bench.output(each), log, [row[0] for row in sample]) for each in (OURS, THEIRS)
    )
    compare("Similar users", found, expected, NEIGHBORS)
    yield Comparison(ours, with_items, Speed(1))
    yield Comparison(ours, theirs, Speed(1))


ROWS: dict[str, Row] = {"gowalla": gowalla}
