"""Rating prediction on five folds, beside Surprise's k-NN models on the same folds."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Bench, BenchmarkError, Command, Row, python, summarise
from benchmarks.report import Comparison, Goal, Measurement, Speed

FOLDS = 5
COLUMNS = ["user_id", "item_id", "rating"]
AT_DEFAULTS = ["KNNBasic", "KNNWithMeans", "KNNWithZScore", "KNNBaseline"]
OURS = """
import sys, sqlrec
errors = []
for fold in sys.argv[1:]:
    with sqlrec.connect(":memory:") as rec:
        rec.load(fold + "/train.csv")
        found = rec.evaluate("item-knn", task="rating", test=fold + "/test.csv")
        errors.append(found.set_index("model").rmse["item-knn"])
print(sum(errors) / len(errors))
"""


def write_folds(bench: Bench, ratings: pd.DataFrame) -> list[Path]:
    """Below scale 1, of that share of the users."""
    ratings = ratings[ratings.user_id <= ratings.user_id.max() * bench.scale].drop_duplicates(
        COLUMNS[:2], keep="last"
    )
    fold_of = np.random.default_rng(0).permutation(len(ratings)) % FOLDS
    folders = [bench.work / "folds" / str(fold) for fold in range(FOLDS)]
    for fold, folder in enumerate(folders):
        folder.mkdir(parents=True, exist_ok=True)
        ratings[fold_of != fold].to_csv(folder / "train.csv", index=False)
        ratings[fold_of == fold].to_csv(folder / "test.csv", index=False)
    return folders


def measure(bench: Bench, name: str, command: Command) -> tuple[float, Measurement]:
    measured = summarise([bench.run(name, command) for _ in range(bench.repeat)])
    error = float(bench.last_stdout)
    return error, replace(measured, name=f"{name}, RMSE {error:.4f}")


def against_surprise(bench: Bench, ratings: pd.DataFrame, goal: Goal | None) -> Iterator[Comparison]:
    folds = write_folds(bench, ratings)
    error, ours = measure(bench, "item-knn", [sys.executable, "-c", OURS, *folds])
    for name in [*AT_DEFAULTS, "KNNBaseline-items"]:
        their_error, theirs = measure(bench, name, python("benchmarks.peers.surprise_knn", name, *folds))
        if bench.scale >= 1 and error >= their_error + (0 if name in AT_DEFAULTS else 0.005):
            raise BenchmarkError(f"{ours.name} is behind {theirs.name}")
        yield Comparison(ours, theirs, None if name in AT_DEFAULTS else goal)


def movielens(bench: Bench) -> Iterator[Comparison]:
    ratings = pd.read_csv(
        bench.public("movielens-small/ratings.csv"), header=0, usecols=range(3), names=COLUMNS
    )
    return against_surprise(bench, ratings, Speed(2))


def filmtrust(bench: Bench) -> Iterator[Comparison]:
    return against_surprise(
        bench, pd.read_csv(bench.public("filmtrust/ratings.txt"), sep=" ", names=COLUMNS), None
    )


ROWS: dict[str, Row] = {"movielens": movielens, "filmtrust": filmtrust}
