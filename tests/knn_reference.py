"""Social Filtering the slow way, on dense arrays, written from the definitions alone.

A matrix has a row for each user and a column for each item, and nan where nothing is known.
"""

import numpy as np
import pandas as pd

COUNTED = [
    "support",
    "confidence",
    "lift",
    "jaccard",
    "cosine",
    "asymmetric-confidence",
    "asymmetric-cosine",
    "graph",
]
MEASURES = [*COUNTED, "pearson", "pearson-baseline"]
MEANS = ["mean", "weighted-mean", "mean-centered", "baseline"]


def random_ratings(seed, users=16, items=12):
    """Ids sort as their numbers do, and everyone has something."""
    random = np.random.default_rng(seed)
    known = random.random((users, items)) < np.linspace(0.7, 0.2, items)[random.permutation(items)]
    known[np.arange(users), np.arange(users) % items] = True
    return np.where(known, random.integers(1, 6, (users, items)), np.nan)


def name(prefix, number):
    return f"{prefix}{number:02}"


def as_events(ratings):
    users, items = np.nonzero(~np.isnan(ratings))
    ids = {"user_id": [name("u", user) for user in users], "item_id": [name("i", item) for item in items]}
    return pd.DataFrame(ids | {"rating": ratings[users, items]})


def expected_ratings(ratings, center):
    if center != "baseline":
        return np.broadcast_to(np.nanmean(ratings, axis=int(center == "user"), keepdims=True), ratings.shape)
    known, mean, by_user = ~np.isnan(ratings), np.nanmean(ratings), np.zeros((len(ratings), 1))
    for _ in range(10):
        by_item = np.nansum(ratings - mean - by_user, axis=0) / (10 + known.sum(axis=0))
        by_user = (np.nansum(ratings - mean - by_item, axis=1) / (15 + known.sum(axis=1)))[:, None]
    return mean + by_user + by_item


def similarities(ratings, by, similarity, *, on_values=False, sources=slice(None), **settings):
    """[h, j]: from the history item h to the candidate j, or from the neighbour h to the target user j."""
    shrink, alpha = settings.get("shrink", 0), settings.get("alpha", 0.5)
    values = ratings
    if similarity.startswith("pearson"):
        center = settings.get("center", "user") if similarity == "pearson" else "baseline"
        values = np.round(ratings - expected_ratings(ratings, center), 12)
    values = values if by == "item" else values.T
    has = 1.0 * ~np.isnan(values)
    x = np.nan_to_num(values) if on_values or similarity.startswith("pearson") else has
    both, dot = has[:, sources].T @ has, x[:, sources].T @ x
    n_j, norm_j = has.sum(axis=0), np.sqrt((x**2).sum(axis=0))
    n_h, norm_h = n_j[sources, None], norm_j[sources, None]
    asker, other = (n_h, n_j) if by == "item" else (n_j, n_h)
    with np.errstate(all="ignore"):
        match similarity:
            case "support":
                found = both / (len(has) + shrink)
            case "confidence":
                found = both / (asker + shrink)
            case "lift":
                found = len(has) * both / (n_h * n_j + shrink)
            case "jaccard":
                found = both / (n_h + n_j - both + shrink)
            case "cosine":
                found = dot / (norm_h * norm_j + shrink)
            case "asymmetric-confidence":
                found = both / (n_j**alpha * n_h ** (1 - alpha) + shrink)
            case "asymmetric-cosine":
                found = dot / (norm_j ** (2 * alpha) * norm_h ** (2 * (1 - alpha)) + shrink)
            case "graph":
                paths = has[:, sources].T @ (has * has.sum(axis=1, keepdims=True) ** -0.75)
                found = paths / (asker**0.6 * other**0.25 + shrink)
            case _:
                found = dot / (np.sqrt(((x**2).T @ has) * (has.T @ x**2)) + shrink)
                found[np.abs(dot) < 1e-9] = 0
                if similarity == "pearson-baseline":
                    found *= (both - 1) / (both - 1 + 100)
    found = np.where(both >= settings.get("min_count", 1), np.nan_to_num(found, posinf=0, neginf=0), 0)
    return np.sign(found) * np.abs(found) ** settings.get("locality", 1)


def best(scores, among, sizes, k=None, threshold=None):
    """Ties go to the larger node, then to the smaller id."""
    kept = [
        n
        for n in among
        if (scores[n] > 0 if threshold is None else scores[n] and scores[n] >= threshold - 1e-9)
    ]
    return sorted(kept, key=lambda n: (-float(f"{scores[n]:.8e}"), -sizes[n], n))[:k]


def scores(
    ratings, by, similarity, aggregation, *, k=None, threshold=None, people=None, known=False, **settings
):
    """[user, item]: the score, or nan. With `predicting`, dislikes are evidence enough.

    `people` is [user, other]: the weight of each one who may be a neighbour.
    """
    has, liked = ~np.isnan(ratings), ratings >= 3
    on_values = aggregation in MEANS or settings.get("weighting") == "rating"
    unmeasured = similarity in ("equal", "link")
    # Only the means and Pearson read ratings. To the others a dislike is no interaction.
    compared = (
        ratings
        if aggregation in MEANS or "pearson" in similarity or (on_values and by == "user")
        else np.where(liked, ratings, np.nan)
    )
    near = people.T if unmeasured else similarities(compared, by, similarity, on_values=on_values, **settings)
    near = 1.0 * (near > 0) if similarity == "equal" else near
    expected = np.zeros(ratings.shape)
    if aggregation in ("mean-centered", "baseline"):
        expected = expected_ratings(ratings, by if aggregation == "mean-centered" else "baseline")
    # From here on, a column is a node that has neighbours.
    r, has, liked, expected = (each if by == "item" else each.T for each in (ratings, has, liked, expected))
    nodes, sizes, result = (
        range(len(near)),
        (liked if by == "item" else has).sum(axis=0),
        np.full(r.shape, np.nan),
    )

    def others(node):
        return [n for n in nodes if n != node and (people is None or people[node, n])]

    for row, j in np.ndindex(r.shape):
        pool = [h for h in others(j) if has[row, h] or not known]
        chosen = best(near[:, j], pool, sizes, k, threshold)
        if by == "item" and aggregation not in MEANS:
            chosen = [h for h in others(j) if j in best(near[h], others(h), sizes, k, threshold)]
        raters = [h for h in chosen if (has if aggregation in MEANS else liked)[row, h]]
        if not (
            raters if settings.get("predicting") else any(liked[row, h] and near[h, j] > 0 for h in raters)
        ):
            continue
        s, values = near[raters, j], r[row, raters] - expected[row, raters]
        if aggregation in ("sum", "max"):
            total = getattr(np, aggregation)(s * (values if on_values else 1))
            result[row, j] = total if total > 1e-9 else np.nan
        elif aggregation == "mean":
            result[row, j] = values.sum() / len(chosen)
        else:
            result[row, j] = expected[row, j] + s @ values / (np.abs(s).sum() + settings.get("damping", 0))
    return result if by == "item" else result.T


def as_matrix(rows, column, shape):
    found = np.full(shape, np.nan)
    found[rows.user_id.str[1:].astype(int), rows.item_id.str[1:].astype(int)] = rows[column]
    return found
