import numpy as np
import pandas as pd
import pytest
from scipy import optimize, sparse

from sqlrec.errors import SqlrecError
from sqlrec.models.shared import dense, solvers
from tests.helpers import events, random_events

RANK = 4


def rated(seed, **shape):
    log = random_events(seed, **shape).drop_duplicates()
    return log.assign(rating=np.random.default_rng(seed).integers(1, 6, len(log)).astype(float))


def scores(rec):
    found = rec.query("select * from recommendations where source <> 'popular'")
    return found.set_index(["user_id", "item_id"]).score


def item_factors(rec, model):
    rows = rec.query(f"from sqlrec_{model}__fit_items join sqlrec_{model}__items using (item_key)")
    return rows.pivot(index="item_id", columns="factor", values="weight")


def assert_lists_show(rec, expected, table, tolerance):
    """Every unseen item with a positive score is listed, with that score."""
    expected = pd.DataFrame(expected, table.index, table.columns)[table.isna()].stack().dropna().clip(lower=0)
    assert expected.max() > 100 * tolerance
    assert scores(rec).reindex(expected.index, fill_value=0).values == pytest.approx(
        expected.values, abs=tolerance
    )


def filled(table, fill):
    mean = table.stack().mean()
    if fill == "baseline":
        users = pd.Series(0.0, table.index)
        for _ in range(10):
            items = mean + (table - mean).sub(users, axis=0).sum() / (table.count() + 10)
            users = (table - items).sum(axis=1) / (table.count(axis=1) + 15)
        return np.where(table.isna(), np.add.outer(users.values, items.values), table)
    gaps = {"item-mean": table.mean().values, "user-mean": table.mean(axis=1).values[:, None], "zero": 0}
    return np.where(table.isna(), gaps[fill], table)


@pytest.mark.parametrize(
    ("fill", "users"), [("zero", 40), ("zero", 15), ("item-mean", 40), ("user-mean", 15), ("baseline", 40)]
)
def test_svd_is_the_dense_svd_of_the_filled_matrix(rec, fill, users):
    log = rated(2, users=users)
    settings = {"fill": fill, "factors": RANK, "weighting": "rating", "like_threshold": 0}
    rec.build(log, model="svd", settings=settings, n=25)
    table = log.pivot(index="user_id", columns="item_id", values="rating")
    left, values, right = np.linalg.svd(filled(table, fill), full_matrices=False)
    assert_lists_show(rec, left[:, :RANK] * values[:RANK] @ right[:RANK], table, 5e-4)


def test_similar_items_are_cosines_in_the_low_rank_matrix(rec):
    log = random_events(3).drop_duplicates()
    rec.build(log, model="svd", settings={"factors": RANK})
    table = pd.crosstab(log.user_id, log.item_id)
    _, values, right = np.linalg.svd(table, full_matrices=False)
    vectors = pd.DataFrame(right[:RANK].T * values[:RANK], table.columns)
    vectors = vectors.div(np.linalg.norm(vectors, axis=1), axis=0)
    found = rec.query("select * from similar_items where rank <= 5")
    assert len(found) == 5 * len(vectors)
    expected = (vectors.loc[found.item_id].values * vectors.loc[found.similar_id].values).sum(axis=1)
    assert found.score.values == pytest.approx(expected, abs=1e-4)


def test_nmf_users_are_the_best_non_negative_mix_of_its_factors(rec):
    log = random_events(4).drop_duplicates()
    rec.build(log, model="nmf", settings={"factors": RANK}, n=25)
    table, items = pd.crosstab(log.user_id, log.item_id), item_factors(rec, "nmf")
    assert items.values.min() >= 0
    users = np.array([optimize.nnls(items.loc[table.columns].values, row)[0] for row in table.values])
    assert_lists_show(rec, users @ items.loc[table.columns].values.T, table.where(table > 0), 1e-4)


def test_nmf_predicts_ratings_by_the_best_non_negative_mix_for_stored_and_new_users(rec):
    tastes = np.random.default_rng(0).integers(0, 2, (2, 40))
    log = pd.DataFrame(
        [(f"u{u}", f"i{i}", 1.0 + 4 * (tastes[0, u] == tastes[1, i])) for u in range(40) for i in range(40)],
        columns=["user_id", "item_id", "rating"],
    )
    train = log.sample(frac=0.8, random_state=0)
    rec.build(train, model="nmf", settings={"factors": RANK})
    own = train[train.user_id == "u3"]
    rec.load(own[1:].assign(user_id="newcomer"))
    rows = rec.query("from sqlrec_nmf__fit_ratings__items join sqlrec_nmf__items using (item_key)")
    items = rows.pivot(index="item_id", columns="factor", values="weight")
    assert items.values.min() >= 0
    penalty = np.diag(np.sqrt([4, *[6.5 * train.rating.std(ddof=0)] * RANK]))
    for user, known in (("u3", own), ("newcomer", own[1:])):
        theirs = items.loc[known.item_id].values
        wanted = np.r_[known.rating - theirs[:, -1], np.zeros(RANK + 1)]
        bounds = ([-np.inf, *[0] * RANK], np.inf)
        best = optimize.lsq_linear(np.vstack([theirs[:, :-1], penalty]), wanted, bounds, "bvls").x
        found = rec.predict(pairs=pd.DataFrame({"user_id": user, "item_id": items.index})).prediction.values
        assert found == pytest.approx((items.values @ [*best, 1]).clip(1, 5), abs=1e-3)
        truth = log[log.user_id == "u3"].set_index("item_id").rating[items.index]
        assert ((found > 3) == (truth > 3)).all()


@pytest.mark.peers
@pytest.mark.parametrize("seed", range(3))
def test_nmf_reconstructs_what_scikit_learn_does(rec, seed):
    from sklearn.decomposition import NMF

    log = random_events(seed).drop_duplicates()
    rec.build(log, model="nmf", settings={"factors": RANK, "iterations": 2000}, n=25)
    table = pd.crosstab(log.user_id, log.item_id)
    peer = NMF(RANK, init="nndsvd", max_iter=5000, tol=1e-8, random_state=0)
    assert_lists_show(
        rec, peer.fit_transform(table.values.astype(float)) @ peer.components_, table.where(table > 0), 5e-3
    )


def test_known_only_equals_a_naive_alternating_least_squares(rec):
    log = rated(5)
    rec.build(
        log, model="svd", settings={"fill": "known-only", "factors": 2, "ridge": 3, "iterations": 300}, n=25
    )
    table = log.pivot(index="user_id", columns="item_id", values="rating")
    mean, ridges = log.rating.mean(), np.diag([4, *[3 * log.rating.std(ddof=0)] * 2])

    def solve(rows, others):
        design = np.column_stack([np.ones(len(others)), others[:, 1:]])
        return np.array(
            [
                np.linalg.solve(
                    design[known].T @ design[known] + ridges, design[known].T @ (row - others[:, 0])[known]
                )
                for row, known in zip(rows, ~np.isnan(rows), strict=True)
            ]
        )

    centred = table.values - mean
    _, values, right = np.linalg.svd(np.nan_to_num(centred))
    items = np.column_stack([np.zeros(table.shape[1]), right[:2].T * np.sqrt(values[:2])])
    for _ in range(300):
        items = solve(centred.T, solve(centred, items))
    users = solve(centred, items)
    assert np.abs(users[:, 1:] @ items[:, 1:].T).max() > 0.3
    expected = mean + users[:, :1] + items[:, 0] + users[:, 1:] @ items[:, 1:].T
    assert_lists_show(rec, expected, table, 1e-3)
    user, best = table.isna().mul(users[:, 1:] @ items[:, 1:].T).stack().idxmax()
    errors = (table - expected).loc[user]
    terms = errors * (items[:, 1:] @ items[table.columns.get_loc(best), 1:]) / ridges[1, 1]
    causes = rec.explain(user, best).query("kind == 'item'").set_index("because").contribution
    assert causes.abs().max() > 0.01
    assert list(causes) == pytest.approx(list(terms[causes.index]), abs=1e-3)
    # The default ranks in another way, and predicts in this one.
    rec.build(model="svd", settings={"factors": 2, "ridge": 3, "iterations": 300})
    pairs = pd.MultiIndex.from_product([table.index, table.columns]).to_frame(index=False)
    assert rec.predict(pairs=pairs).prediction.values == pytest.approx(expected.clip(1, 5).ravel(), abs=1e-3)


@pytest.mark.parametrize(
    ("model", "settings"),
    [("svd", {}), ("svd", {"fill": "baseline"}), ("svd", {"fill": "known-only", "ridge": 2}), ("nmf", {})],
)
def test_a_new_user_is_folded_in_as_a_stored_one_was_fitted(rec, model, settings):
    log = rated(6)
    # An item with no factors makes a history one that the build never saw, and changes no score.
    rec.load(pd.DataFrame({"item_id": ["fresh"]}), "items")
    rec.build(log, model=model, settings=settings | {"factors": RANK})
    stored = rec.recommend("u3")
    # The baseline counts every rating, so there the history stays as it is.
    extra = [] if settings.get("fill") == "baseline" else [events("u3:fresh=5")]
    rec.load(pd.concat([log[log.user_id == "u3"], *extra]).assign(user_id="newcomer"))
    folded = rec.recommend("newcomer")
    assert set(folded.source) >= {model}
    assert folded.item_id.tolist() == stored.item_id.tolist()
    assert folded.score.tolist() == pytest.approx(stored.score.tolist(), abs=1e-4)


def test_a_matrix_far_too_large_to_be_dense_is_filled_and_factored():
    size, random = 100_000, np.random.default_rng(0)
    keys = np.arange(1, size)
    residuals = sparse.csr_array((random.normal(0, 0.1, size - 1), (keys, keys)), (size, size))
    known = np.r_[0, np.ones(size - 1)]
    (direction,) = solvers.filled_svd(residuals, 3 * known, 0 * known, known, 1).T
    assert np.abs(direction) == pytest.approx(known / np.sqrt(size - 1), abs=1e-6)


@pytest.mark.parametrize("fill", ["auto", "item-mean", "user-mean", "known-only"])
def test_ratings_that_are_all_the_same_give_finite_lists(rec, fill):
    rec.build(events("u1:a=3,b=3 u2:a=3,c=3"), model="svd", settings={"fill": fill, "factors": 50})
    found = rec.recommend("u1", where="true")
    assert found.item_id.tolist() == ["c"]
    assert found.score.item() == pytest.approx(0 if fill == "auto" else 3, abs=1e-3)


def test_a_fill_that_needs_ratings_says_so(rec):
    with pytest.raises(SqlrecError, match="fill = item-mean needs ratings"):
        rec.build(events("u1:a,b"), model="svd", settings={"fill": "item-mean"})


@pytest.mark.parametrize("model", ["svd", "nmf"])
def test_meeting_popular_items_first_changes_no_list(rec, model, monkeypatch):
    rec.build(random_events(7, users=80, items=60, rows=500), model=model, settings={"factors": RANK}, n=3)
    in_one_pass = scores(rec).to_dict()
    monkeypatch.setattr(dense, "PAIRS_WORTH_TWO_PASSES", 0)
    monkeypatch.setattr(dense, "HEAD_SHARE", 0.25)
    rec.build()
    assert scores(rec).to_dict() == in_one_pass
    assert rec.query(f"select max(item_key) > 15 from sqlrec_{model}__ranked").values.item()


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("svd", {"fill": "item-mean"}),
        ("svd", {"fill": "known-only", "ridge": 2}),
        ("nmf", {}),
    ],
)
def test_an_explanation_adds_up_to_the_score_and_blames_no_dislike(rec, model, settings):
    log = rated(6)
    rec.build(log, model=model, settings=settings)
    best = rec.recommend("u3").iloc[0]
    causes = rec.explain("u3", best.item_id)
    assert causes.contribution.sum() == pytest.approx(best.score, abs=1e-3)
    assert not causes.isin(set(log.query("user_id == 'u3' and rating < 3").item_id)).any(axis=None)
