"""How well `content` ranks films that nobody has rated. Usage: python -m benchmarks.hidden_films MOVIELENS_FOLDER"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import sqlrec

SEEDS = range(5)
LENGTH = 10
LIKED = 2.75  # The midpoint of the scale, as sqlrec has it.
DISCOUNTS = 1 / np.log2(np.arange(2, LENGTH + 2))


def ndcg(lists: dict[str, list[str]], truth: pd.Series) -> float:
    gains = [
        sum(DISCOUNTS[place] for place, film in enumerate(lists.get(user, ())) if film in liked)
        / DISCOUNTS[: len(liked)].sum()
        for user, liked in truth.items()
    ]
    return float(np.mean(gains))


def one_split(ratings: pd.DataFrame, films: pd.DataFrame, seed: int) -> dict[str, float]:
    random = np.random.default_rng(seed)
    hidden = set(random.choice(films.movieId, len(films) // 10, replace=False))
    is_test = ratings.movieId.isin(hidden)
    truth = ratings[is_test & (ratings.rating >= LIKED)].groupby("userId").movieId.agg(set)
    with sqlrec.connect(":memory:", progress=False) as rec:
        rec.load(ratings[~is_test])
        rec.load(films.assign(available=films.movieId.isin(hidden)), "items")
        rec.build(model="content", n=LENGTH)
        rows = rec.query("select user_id, item_id from recommendations order by user_id, rank")
    lists = rows.groupby("user_id").item_id.agg(list).to_dict()
    shuffled = dict(zip(random.permutation(list(lists)), lists.values(), strict=True))
    # The expected value of a random list.
    chance = truth.map(
        lambda liked: len(liked) / len(hidden) * DISCOUNTS.sum() / DISCOUNTS[: len(liked)].sum()
    )
    return {"content": ndcg(lists, truth), "shuffled": ndcg(shuffled, truth), "chance": chance.mean()}


def measure(folder: Path) -> pd.DataFrame:
    """nDCG@10 among the hidden films, one row a split."""
    ids = {"userId": str, "movieId": str}
    ratings, films = (pd.read_csv(folder / name, dtype=ids) for name in ("ratings.csv", "movies.csv"))
    return pd.DataFrame([one_split(ratings, films, seed) for seed in SEEDS])


if __name__ == "__main__":
    splits = measure(Path(sys.argv[1]))
    print(pd.concat([splits, splits.mean().to_frame("mean").T]).round(4).to_string())
