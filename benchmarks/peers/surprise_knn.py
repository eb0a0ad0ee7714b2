"""Print the mean RMSE of a Surprise model over folds.

Usage: python -m benchmarks.peers.surprise_knn ALGORITHM FOLD...
"""

import sys

import pandas as pd
import surprise

ITEM_BASED = {"sim_options": {"name": "pearson_baseline", "user_based": False}}


def rmse(algorithm: str, fold: str) -> float:
    train, test = (pd.read_csv(f"{fold}/{part}.csv") for part in ("train", "test"))
    reader = surprise.Reader(rating_scale=(train.rating.min(), train.rating.max()))
    name, _, variant = algorithm.partition("-")
    model = getattr(surprise, name)(verbose=False, **(ITEM_BASED if variant == "items" else {}))
    model.fit(surprise.Dataset.load_from_df(train, reader).build_full_trainset())
    return surprise.accuracy.rmse(model.test(list(test.itertuples(index=False))), verbose=False)


if __name__ == "__main__":
    algorithm, *folds = sys.argv[1:]
    print(sum(rmse(algorithm, fold) for fold in folds) / len(folds))
