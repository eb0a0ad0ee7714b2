"""Check, on a sample, that the contenders for the main job gave the same answers.

Neighbours are compared between contenders. Their lists cannot be: each breaks ties at the 100th
neighbour its own way, and that moves scores. So each one's lists are compared with lists worked
out here from the log and its own neighbours.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from math import isclose
from pathlib import Path

import duckdb

from benchmarks.harness import Bench, BenchmarkError, Contender
from benchmarks.knn import DATABASE

SAMPLE = 200
TOLERANCE = 1e-4  # Relative; the peers work in float32.
NEIGHBORS = 100
LIST_LENGTH = 10

Lists = dict[str, dict[str, float]]

SAMPLE_IDS = """
with counts as (
    select columns(lambda name: name = $column) as id, count(*) as events
    from read_csv($log, header = true, all_varchar = true)
    group by all
)
(select id from counts order by hash(id) limit $size)
union
(select id from counts order by events desc, id limit 3)
"""
HISTORIES = """
select distinct user_id, item_id, 1
from read_csv($log, header = true, all_varchar = true)
where user_id in (select unnest($ids))
"""
NEIGHBORS_OF = """
select item_id, similar_id, score from neighbors where item_id in (select unnest($ids))
"""
LISTS_OF = "select user_id, item_id, score from lists where user_id in (select unnest($ids))"
# The peers do not fill short lists with popular items.
OUR_VIEWS = """
create temp view neighbors as select * from similar_items where together > 0;
create temp view lists as select * from recommendations where source <> 'popular';
"""


def fetch(connection: duckdb.DuckDBPyConnection, query: str, **parameters: object) -> Lists:
    lists: Lists = {}
    for owner, entry, score in connection.execute(query, parameters).fetchall():
        if entry in lists.setdefault(owner, {}):
            raise BenchmarkError(f"{entry} is twice in the list of {owner}")
        lists[owner][entry] = score
    return lists


@contextmanager
def open_answers(folder: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """A connection with the views `neighbors` and, if they were written, `lists`."""
    if (folder / DATABASE).exists():
        with duckdb.connect(folder / DATABASE, read_only=True) as connection:
            yield connection.execute(OUR_VIEWS)
        return
    with duckdb.connect() as connection:
        for view, table in (("neighbors", "similar_items"), ("lists", "recommendations")):
            if (path := folder / f"{table}.parquet").exists():
                connection.read_parquet(str(path)).create_view(view)
        yield connection


def difference(found: dict[str, float], expected: dict[str, float], length: int) -> str | None:
    """How `found` fails to be the best `length` of `expected`, ties at the cut aside."""
    best = sorted(expected.values(), reverse=True)[:length]
    if len(found) != len(best):
        return f"it has {len(found)} entries, not {len(best)}"
    for score, wanted in zip(sorted(found.values(), reverse=True), best, strict=True):
        if not isclose(score, wanted, rel_tol=TOLERANCE):
            return f"it has a score of {score} in place of {wanted}"
    for entry, score in found.items():
        # Where `expected` was itself cut, an entry that it lacks can only have tied at the cut.
        wanted = expected.get(entry, best[-1] if len(expected) == length else 0)
        if not isclose(score, wanted, rel_tol=TOLERANCE):
            return f"{entry} scores {score}, not {wanted}"
    return None


def compare(what: str, found: Lists, expected: Lists, length: int) -> None:
    if not any(expected.values()):
        raise BenchmarkError(f"{what}: the sample is empty")
    for owner in sorted(found.keys() | expected.keys()):
        if fault := difference(found.get(owner, {}), expected.get(owner, {}), length):
            raise BenchmarkError(f"{what}, for {owner}: {fault}")


def score_unseen(history: dict[str, float], neighbors: Lists) -> dict[str, float]:
    scores: dict[str, float] = {}
    for item in history:
        for candidate, score in neighbors.get(item, {}).items():
            if candidate not in history:
                scores[candidate] = scores.get(candidate, 0) + score
    return scores


def check(bench: Bench, log: Path, *contenders: Contender, lists: bool = True) -> None:
    """Raise BenchmarkError unless the contenders' last runs, all on `log`, agree."""
    with duckdb.connect() as connection:

        def sample(column: str) -> list[str]:
            parameters = {"log": str(log), "column": column, "size": SAMPLE}
            return [row[0] for row in connection.execute(SAMPLE_IDS, parameters).fetchall()]

        items, users = sample("item_id"), sample("user_id")
        histories = fetch(connection, HISTORIES, log=str(log), ids=users)
    seen = sorted({item for history in histories.values() for item in history})

    first = None
    for contender in contenders:
        with open_answers(bench.output(contender)) as answers:
            neighbors = fetch(answers, NEIGHBORS_OF, ids=items)
            first = neighbors if first is None else first
            what = f"Neighbours of {contender.name} against {contenders[0].name}"
            compare(what, neighbors, first, NEIGHBORS)
            if lists:
                reached = fetch(answers, NEIGHBORS_OF, ids=seen)
                expected = {user: score_unseen(histories[user], reached) for user in users}
                found = fetch(answers, LISTS_OF, ids=users)
                compare(f"Lists of {contender.name}", found, expected, LIST_LENGTH)
