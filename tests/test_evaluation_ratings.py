"""evaluate --task rating."""

import math
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from sqlrec.errors import SqlrecError
from tests.helpers import events, random_events


def rated(seed, rows):
    log = random_events(seed, rows=rows).drop_duplicates()
    return log.assign(rating=np.random.default_rng(seed).integers(1, 6, len(log)).astype(float))


def test_the_baseline_is_the_items_mean_and_dislikes_count(rec):
    rec.load(events("u1:a=5,b=1 u2:a=3"))
    table = rec.evaluate("item-knn", task="rating", test=events("u2:b=2 u3:a=1,new=3")).set_index("model")
    # It says 1, 4 and 3, which are 1, 3 and 0 off.
    row = table.loc["item-mean"]
    assert (row.rmse, row.mae, row.predicted) == pytest.approx((math.sqrt(10 / 3), 4 / 3, 2 / 3))
    assert list(table.ratings) == [3, 3]
    assert (row.users, row.new_users) == (2, 1)


def test_errors_are_those_of_predict(rec):
    train, test = rated(1, 500), rated(2, 200).drop_duplicates("user_id")
    rec.build(train, model="item-knn")
    errors = rec.predict(pairs=test[["user_id", "item_id"]]).prediction.to_numpy() - test.rating.to_numpy()
    guesses = test.item_id.map(train.groupby("item_id").rating.mean()).fillna(train.rating.mean())
    interval = stats.ttest_rel(abs(guesses - test.rating), abs(errors)).confidence_interval()
    row = rec.evaluate(task="rating", test=test, metric="mae").set_index("model").loc["item-knn"]
    assert (row.rmse, row.mae) == pytest.approx((np.sqrt(np.mean(errors**2)), np.mean(abs(errors))))
    assert (row.gain_low, row.gain_high) == pytest.approx(tuple(interval))


def test_folds_predict_every_rating_once_and_the_gain_is_the_fall_in_rmse(cli):
    log = rated(3, 400)
    log.to_csv("ratings.csv", index=False)
    cli("load", "ratings.csv")
    outcome = cli("evaluate", "--task", "rating", "--folds", 2, "--report", "r.html", "--format", "json")
    rows = {row["model"]: row for row in outcome.rows}
    assert rows["item-knn"]["ratings"] == len(log)
    assert rows["item-knn"]["gain"] == pytest.approx(rows["item-mean"]["rmse"] - rows["item-knn"]["rmse"])
    assert f"{rows['item-knn']['rmse']:.4f}" in Path("r.html").read_text(encoding="utf-8")


def test_a_model_that_predicts_no_ratings_says_so(rec):
    rec.load(rated(1, 100))
    with pytest.raises(SqlrecError, match="does not predict ratings"):
        rec.evaluate("rules", task="rating")


def test_built_models_that_predict_no_ratings_are_left_out(rec):
    rec.build(rated(1, 100), model=["bigrams", "item-knn"])
    assert set(rec.evaluate(task="rating").model) == {"item-knn", "item-mean"}
