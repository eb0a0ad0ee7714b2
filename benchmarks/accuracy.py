"""Out-of-the-box accuracy: `python -m benchmarks.accuracy --data DIR`.

Each contender is given a training file alone, and its lists are scored here against the test file.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean
from typing import IO, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import linalg, sparse


class Goal(NamedTuple):
    metric: str
    value: float


#: benchmarks/README.md says how they were set.
GOALS = {
    "gowalla": Goal("ndcg", 0.162),
    "beauty": Goal("ndcg", 0.072),
    "books": Goal("ndcg", 0.108),
    "lastfm": Goal("ndcg", 0.250),
    "anime": Goal("ndcg", 0.544),
    "retail": Goal("ndcg", 0.156),
    "retail-repeats": Goal("ndcg", 0.405),
    "taobao": Goal("ndcg", 0.198),
    "tafeng": Goal("recall", 0.172),
    "beauty-dated": Goal("ndcg", 0.0488),
    "diginetica": Goal("mrr", 0.200),
    "yoochoose": Goal("mrr", 0.320),
}
METRICS = ["ndcg", "recall", "mrr"]
#: How many times the time of ALS each kind of build may take, over all tasks.
TIME_GOALS = {"first build": 1.5, "rebuild": 0.5}
#: Before the rebuild, one user in this many comes again under a new id.
NEWCOMERS = 100
PEERS = ["als", "cosine", "bm25", "tfidf", "ease"]
# Steck's ridge for MovieLens 20M. It is not tuned, as no other contender is.
EASE_RIDGE = 500
EASE_USERS_AT_ONCE = 2_000


class Task(NamedTuple):
    train: Path
    test: Path
    k: int
    repeats: bool
    #: The event type that the test is made of. sqlrec is not told it.
    target: str | None
    items: Path | None
    #: Sessions that are not in `train`. If there are any, the test is of them.
    histories: Path | None

    @classmethod
    def read(cls, folder: Path) -> "Task":
        asked = json.loads((folder / "task.json").read_text())
        items, histories = (
            path if (path := folder / f"{name}.csv.gz").exists() else None for name in ("items", "histories")
        )
        train, test = folder / "train.csv.gz", folder / "test.csv.gz"
        return cls(train, test, asked["k"], asked["repeats"], asked.get("target"), items, histories)


def score(lists: pd.DataFrame, test: pd.DataFrame, k: int) -> dict[str, float]:
    """Means over all users with a test item. `lists` has user_id, item_id and rank."""
    truth = test[["user_id", "item_id"]].drop_duplicates()
    discounts, wanted = 1 / np.log2(np.arange(k) + 2), truth.groupby("user_id").size()
    ideals = wanted.map(lambda count: discounts[:count].sum())
    hits = lists[lists["rank"] <= k].merge(truth)
    totals = {
        "ndcg": (discounts[hits["rank"].to_numpy() - 1] / ideals[hits.user_id].to_numpy()).sum(),
        "recall": (1 / wanted[hits.user_id]).sum(),
        "mrr": (1 / hits.groupby("user_id")["rank"].min()).sum(),
    }
    return {metric: float(total / len(wanted)) for metric, total in totals.items()}


def ndcg(lists: pd.DataFrame, test: pd.DataFrame, k: int) -> float:
    return score(lists, test, k)["ndcg"]


def hard_part(task: Task, test: pd.DataFrame) -> tuple[str, pd.DataFrame] | None:
    """The test items that the task's overall figure would hide, if it has such."""
    if not (task.target or task.items):
        return None
    train = pd.read_csv(task.train, dtype=str)
    if task.items:
        return "items with no events", test[~test.item_id.isin(train.item_id)]
    pairs = test.merge(train[["user_id", "item_id"]].drop_duplicates(), how="left", indicator=True)
    return "items that the user had not touched", pairs[pairs["_merge"] == "left_only"]


def run_sqlrec(task: Task) -> tuple[pd.DataFrame, dict[str, float]]:
    """The default model's lists, and the seconds of a first build and a rebuild, each a whole process."""
    # An installed copy has its bytecode.
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryDirectory() as folder:

        def sqlrec(*arguments: object, output: IO[str] = sys.stderr) -> float:
            started = time.perf_counter()
            command = [sys.executable, "-m", "sqlrec", *map(str, arguments), "--db", "built.duckdb"]
            subprocess.run(command, cwd=folder, check=True, stdout=output, env=environment)
            return time.perf_counter() - started

        if task.items:
            sqlrec("load", task.items, "--as", "items")
        seconds = {
            "first build": sqlrec(
                "build", task.train, "-n", task.k, *(["--repeats"] if task.repeats else [])
            ),
        }
        lists = Path(folder, "lists.csv")
        if task.histories:
            with lists.open("w") as output:
                sqlrec("recommend", "--histories", task.histories, "--format", "csv", output=output)
        else:
            sqlrec("export", "recommendations", "--to", lists)
        write_another_day(task, day := Path(folder, "day.csv"))
        seconds["rebuild"] = sqlrec("build", day, "--append")
        columns = {"user_id": str, "item_id": str, "rank": int}
        return pd.read_csv(lists, usecols=list(columns), dtype=columns), seconds


def write_another_day(task: Task, path: Path) -> None:
    """With no new events, a rebuild would have nothing to do."""
    train = pd.read_csv(task.train, dtype=str)
    day = train[train.user_id.isin(train.user_id.unique()[::NEWCOMERS])]
    day.assign(**{name: "99999" + day[name] for name in ("user_id", "basket_id") if name in day}).to_csv(
        path, index=False
    )


def run_peer(name: str, task: Task) -> tuple[pd.DataFrame, float]:
    """A peer's lists, and the seconds that it took to fit and recommend."""
    train = pd.read_csv(task.train, dtype=str)
    if task.target:
        train = train[train.event == task.target]
    items = pd.Index(train.item_id.unique())
    users, learned = presence(train, items)
    users, asked = (
        presence(pd.read_csv(task.histories, dtype=str), items) if task.histories else (users, learned)
    )
    started = time.perf_counter()
    best = (
        textbook_ease(learned, asked, task) if name == "ease" else implicit_model(name, learned, asked, task)
    )
    seconds = time.perf_counter() - started
    user, place = np.nonzero(best >= 0)
    return pd.DataFrame(
        {"user_id": users[user], "item_id": items[best[user, place]], "rank": place + 1}
    ), seconds


def presence(events: pd.DataFrame, items: pd.Index) -> tuple[pd.Index, sparse.csr_matrix]:
    """The users of `events`, and which of `items` each has."""
    events = events[events.item_id.isin(items)]
    rows, users = pd.factorize(events.user_id)
    entries = (np.ones(len(events)), (rows, items.get_indexer(events.item_id)))
    return users, sparse.csr_matrix(entries, shape=(len(users), len(items))).sign()


def implicit_model(
    name: str, matrix: sparse.csr_matrix, asked: sparse.csr_matrix, task: Task
) -> NDArray[np.int64]:
    from implicit import als, nearest_neighbours
    from threadpoolctl import threadpool_limits

    # implicit asks for this: its own threads are quicker than the matrix library's.
    with threadpool_limits(1, "blas"):
        model = {
            "als": lambda: als.AlternatingLeastSquares(random_state=0),
            "cosine": nearest_neighbours.CosineRecommender,
            "bm25": nearest_neighbours.BM25Recommender,
            "tfidf": nearest_neighbours.TFIDFRecommender,
        }[name]()
        model.fit(matrix, show_progress=False)
        found, _ = model.recommend(
            np.arange(asked.shape[0]),
            asked,
            N=task.k,
            filter_already_liked_items=not task.repeats,
            recalculate_user=asked is not matrix,
        )
    return np.asarray(found)


def textbook_ease(matrix: sparse.csr_matrix, asked: sparse.csr_matrix, task: Task) -> NDArray[np.int64]:
    """The whole dense solve, in place: 4 bytes for each pair of items."""
    matrix = matrix.astype(np.float32)
    gram = (matrix.T @ matrix).toarray(order="F")
    np.fill_diagonal(gram, gram.diagonal() + EASE_RIDGE)
    # The inverse is symmetric, and its transpose has the layout that the products below read quickly.
    weights = linalg.inv(gram, overwrite_a=True, check_finite=False).T
    weights /= -weights.diagonal().copy()
    np.fill_diagonal(weights, 0)
    lists = []
    for first in range(0, asked.shape[0], EASE_USERS_AT_ONCE):
        histories = asked[first : first + EASE_USERS_AT_ONCE].astype(np.float32)
        scores = histories @ weights
        if not task.repeats:
            scores[histories.nonzero()] = -np.inf
        best = np.argpartition(-scores, task.k, axis=1)[:, : task.k]
        lists.append(np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1), axis=1), 1))
    return np.vstack(lists)


def print_row(cells: Iterable[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("SQLREC_DATA"), help="holds tasks/NAME/")
    parser.add_argument("--tasks", nargs="+", choices=GOALS, default=list(GOALS))
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    options = parser.parse_args()
    if not options.data:
        parser.error("name the folder of data sets with --data or SQLREC_DATA")
    timed = [*TIME_GOALS, *(["als"] if "als" in options.peers else [])]
    heading = ["task", "k", *METRICS, "judged by", "goal", "ratio", *options.peers]
    heading += [f"{name}, s" for name in timed]
    print_row(heading)
    print_row("---" for _ in heading)
    ratios, notes, totals = [], [], dict.fromkeys(timed, 0.0)
    for name in options.tasks:
        task, goal = Task.read(options.data.resolve() / "tasks" / name), GOALS[name]
        test = pd.read_csv(task.test, dtype=str)
        lists, seconds = run_sqlrec(task)
        ours = score(lists, test, task.k)
        ratios.append(ours[goal.metric] / goal.value)
        cells = [name, str(task.k), *(f"{ours[metric]:.4f}" for metric in METRICS)]
        cells += [goal.metric, f"{goal.value:.4f}", f"{ratios[-1]:.3f}"]
        if part := hard_part(task, test):
            notes.append(f"On {name}, nDCG for the {part[0]} is {ndcg(lists, part[1], task.k):.4f}.")
        for peer in options.peers:
            lists, seconds[peer] = run_peer(peer, task)
            cells.append(f"{score(lists, test, task.k)[goal.metric]:.4f}")
        print_row([*cells, *(f"{seconds[kind]:.1f}" for kind in timed)])
        totals = {kind: total + seconds[kind] for kind, total in totals.items()}
    print("", *notes, sep="\n")
    print(f"Lowest ratio {min(ratios):.3f}, mean {fmean(ratios):.3f}, goal 1: {verdict(min(ratios) >= 1)}.")
    for kind, most in TIME_GOALS.items() if "als" in totals else ():
        times = totals[kind] / totals["als"]
        print(f"Each {kind}, in total: {times:.1f} times ALS, goal {most}: {verdict(times <= most)}.")


if __name__ == "__main__":
    main()
