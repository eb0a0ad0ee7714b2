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
from typing import NamedTuple

import duckdb
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import linalg, sparse

#: The nDCG of the best single table-shaped model known for each task.
REFERENCES = {
    "gowalla": 0.1536,
    "beauty": 0.0614,
    "books": 0.1006,
    "lastfm": 0.2420,
    "anime": 0.4698,
    "retail": 0.1196,
    "retail-repeats": 0.3532,
}
LEAST_RATIO = 0.97
#: How many times the time of ALS each kind of build may take, over all tasks.
TIME_GOALS = {"first build": 10, "rebuild": 3}
PEERS = ["als", "cosine", "bm25", "tfidf", "ease"]
# Steck's ridge for MovieLens 20M. It is not tuned, as no other contender is.
EASE_RIDGE = 500
EASE_USERS_AT_ONCE = 2_000


class Task(NamedTuple):
    train: Path
    test: Path
    k: int
    repeats: bool


def ndcg(lists: pd.DataFrame, test: pd.DataFrame, k: int) -> float:
    """The mean over all users with a test item. `lists` has user_id, item_id and rank."""
    truth = test[["user_id", "item_id"]].drop_duplicates()
    discounts = 1 / np.log2(np.arange(k) + 2)
    ideals = truth.groupby("user_id").size().map(lambda count: discounts[:count].sum())
    hits = lists[lists["rank"] <= k].merge(truth)
    gains = discounts[hits["rank"].to_numpy() - 1] / ideals[hits.user_id].to_numpy()
    return float(gains.sum() / len(ideals))


def run_sqlrec(task: Task) -> tuple[pd.DataFrame, dict[str, float]]:
    """The default model's lists, and the seconds of a first build and a rebuild, each a whole process."""
    with tempfile.TemporaryDirectory() as folder:
        first = [str(task.train), "-n", str(task.k), *(["--repeats"] if task.repeats else [])]
        seconds = {}
        for name, arguments in {"first build": first, "rebuild": []}.items():
            started = time.perf_counter()
            command = [sys.executable, "-m", "sqlrec", "build", *arguments, "--db", "built.duckdb"]
            subprocess.run(command, cwd=folder, check=True, stdout=sys.stderr)
            seconds[name] = time.perf_counter() - started
        with duckdb.connect(Path(folder, "built.duckdb"), read_only=True) as database:
            return database.sql("select user_id, item_id, rank from recommendations").df(), seconds


def run_peer(name: str, task: Task) -> tuple[pd.DataFrame, float]:
    """A peer's lists, and the seconds that it took to fit and recommend."""
    train = pd.read_csv(task.train, dtype=str)
    (rows, users), (cols, items) = pd.factorize(train.user_id), pd.factorize(train.item_id)
    matrix = sparse.csr_matrix((np.ones(len(train)), (rows, cols))).sign()
    started = time.perf_counter()
    best = textbook_ease(matrix, task) if name == "ease" else implicit_model(name, matrix, task)
    seconds = time.perf_counter() - started
    user, place = np.nonzero(best >= 0)
    return pd.DataFrame(
        {"user_id": users[user], "item_id": items[best[user, place]], "rank": place + 1}
    ), seconds


def implicit_model(name: str, matrix: sparse.csr_matrix, task: Task) -> NDArray[np.int64]:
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
        everyone = np.arange(matrix.shape[0])
        found, _ = model.recommend(everyone, matrix, N=task.k, filter_already_liked_items=not task.repeats)
    return np.asarray(found)


def textbook_ease(matrix: sparse.csr_matrix, task: Task) -> NDArray[np.int64]:
    """The whole dense solve, in place: 4 bytes for each pair of items."""
    matrix = matrix.astype(np.float32)
    gram = (matrix.T @ matrix).toarray(order="F")
    np.fill_diagonal(gram, gram.diagonal() + EASE_RIDGE)
    # The inverse is symmetric, and its transpose has the layout that the products below read quickly.
    weights = linalg.inv(gram, overwrite_a=True, check_finite=False).T
    weights /= -weights.diagonal().copy()
    np.fill_diagonal(weights, 0)
    lists = []
    for first in range(0, matrix.shape[0], EASE_USERS_AT_ONCE):
        histories = matrix[first : first + EASE_USERS_AT_ONCE]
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
    parser.add_argument("--tasks", nargs="+", choices=REFERENCES, default=list(REFERENCES))
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    options = parser.parse_args()
    if not options.data:
        parser.error("name the folder of data sets with --data or SQLREC_DATA")
    timed = [*TIME_GOALS, *(["als"] if "als" in options.peers else [])]
    heading = ["task", "k", "sqlrec", "reference", "ratio", *options.peers, *(f"{name}, s" for name in timed)]
    print_row(heading)
    print_row("---" for _ in heading)
    ratios, totals = [], dict.fromkeys(timed, 0.0)
    for name in options.tasks:
        folder = options.data.resolve() / "tasks" / name
        asked = json.loads((folder / "task.json").read_text())
        task = Task(folder / "train.csv.gz", folder / "test.csv.gz", asked["k"], asked["repeats"])
        test = pd.read_csv(task.test, dtype=str)
        lists, seconds = run_sqlrec(task)
        ours = ndcg(lists, test, task.k)
        ratios.append(ours / REFERENCES[name])
        cells = [name, str(task.k), f"{ours:.4f}", f"{REFERENCES[name]:.4f}", f"{ratios[-1]:.3f}"]
        for peer in options.peers:
            lists, seconds[peer] = run_peer(peer, task)
            cells.append(f"{ndcg(lists, test, task.k):.4f}")
        print_row([*cells, *(f"{seconds[kind]:.1f}" for kind in timed)])
        totals = {kind: total + seconds[kind] for kind, total in totals.items()}
    print(f"\nLowest ratio {min(ratios):.3f}, goal {LEAST_RATIO}: {verdict(min(ratios) >= LEAST_RATIO)}.")
    print(f"Mean ratio {fmean(ratios):.3f}, goal 1: {verdict(fmean(ratios) >= 1)}.")
    for kind, goal in TIME_GOALS.items() if "als" in totals else ():
        times = totals[kind] / totals["als"]
        print(f"Each {kind}, in total: {times:.1f} times ALS, goal {goal}: {verdict(times <= goal)}.")


if __name__ == "__main__":
    main()
