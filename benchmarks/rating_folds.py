"""Five-fold RMSE and time of `svd` beside Surprise's SVD and SVD++, on the same folds in one warm process.

Usage: python -m benchmarks.rating_folds DATA_FOLDER
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import sqlrec

FOLDS = 5
COLUMNS = ["user_id", "item_id", "rating"]
FILES = {"movielens-small": "movielens-small/ratings.csv", "filmtrust": "filmtrust/ratings.txt"}
#: From training and test rows to the RMSE, and the seconds taken to fit and to predict.
Method = Callable[[pd.DataFrame, pd.DataFrame], tuple[float, float]]


def read(path: Path) -> pd.DataFrame:
    layout = {"sep": " "} if path.suffix == ".txt" else {"skiprows": 1}
    ratings = pd.read_csv(path, header=None, usecols=range(3), names=COLUMNS, **layout)
    return ratings.drop_duplicates(COLUMNS[:2], keep="last")


def ours(train: pd.DataFrame, test: pd.DataFrame) -> tuple[float, float]:
    with sqlrec.connect(":memory:", progress=False) as rec:
        rec.load(train)
        row = rec.evaluate("svd", test=test, task="rating").set_index("model").loc["svd"]
    return row.rmse, row.seconds


def surprise(name: str, train: pd.DataFrame, test: pd.DataFrame) -> tuple[float, float]:
    import surprise

    reader = surprise.Reader(rating_scale=(train.rating.min(), train.rating.max()))
    trainset = surprise.Dataset.load_from_df(train, reader).build_full_trainset()
    model = (
        surprise.SVD(random_state=0) if name == "SVD" else surprise.SVDpp(random_state=0, cache_ratings=True)
    )
    pairs = list(test.itertuples(index=False))
    started = time.perf_counter()
    predictions = model.fit(trainset).test(pairs)
    return surprise.accuracy.rmse(predictions, verbose=False), time.perf_counter() - started


METHODS: dict[str, Method] = {
    "svd": ours,
    "SVD": partial(surprise, "SVD"),
    "SVD++": partial(surprise, "SVD++"),
}


def measure(ratings: pd.DataFrame, method: Method) -> tuple[float, float]:
    """The mean RMSE, and the median seconds, which leaves out the first fold's imports."""
    folds = np.random.default_rng(0).permutation(len(ratings)) % FOLDS
    errors, seconds = np.array(
        [method(ratings[folds != fold], ratings[folds == fold]) for fold in range(FOLDS)]
    ).T
    return float(errors.mean()), float(np.median(seconds))


if __name__ == "__main__":
    for data, file in FILES.items():
        for label, each in METHODS.items():
            rmse, taken = measure(read(Path(sys.argv[1]) / file), each)
            print(f"{data:16} {label:6} RMSE {rmse:.4f} {taken:7.2f} s a fold", flush=True)
