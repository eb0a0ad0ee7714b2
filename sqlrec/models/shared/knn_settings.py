"""The three choices of Social Filtering (Bernardes et al. 2015): a similarity, a neighbourhood and an aggregation.

What a user leaves open is settled in one way for lists and in another for ratings.
"""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from sqlrec.errors import SqlrecError
from sqlrec.models.shared.baseline import Center
from sqlrec.pipeline.neighbors import CORRELATIONS, Similarity, SimilaritySettings
from sqlrec.settings import setting

Neighborhood = Literal["top-k", "threshold", "known", "follows", "community", "local-community"]
Aggregation = Literal["sum", "max", "mean", "weighted-mean", "mean-centered", "baseline"]

#: Neighbourhoods that come from a graph of users, and similarities that only they can have.
SOCIAL = ("follows", "community", "local-community")
UNMEASURED = ("equal", "link")
CENTERED = ("mean-centered", "baseline")
WEIGHTED_MEANS = ("weighted-mean", *CENTERED)
LIST_NEIGHBORS = 100
RATING_NEIGHBORS = 40
RATING_DAMPING = 0.3


@dataclass(frozen=True)
class KnnSettings:
    similarity: Similarity | None = setting(
        None, "The measure. Default: cosine; pearson-baseline for ratings."
    )
    neighborhood: Neighborhood | None = setting(
        None, "Which neighbours count. Default: top-k; known for ratings."
    )
    aggregation: Aggregation | None = setting(
        None, "How they make a score. Default: sum; baseline for ratings."
    )
    k: int | None = setting(
        None, "How many neighbours to keep. Default: 100; 40 for ratings.", low=1, high=1_000_000
    )
    threshold: float | None = setting(
        None, "The least similarity of a neighbour. Default: any above 0.", low=-1
    )
    min_count: int = setting(1, "How many users, or items, a pair must share.", low=1)
    shrink: float = setting(
        0.0, "Added to the denominator, which holds back pairs with little evidence.", low=0
    )
    locality: float = setting(1.0, "Each similarity is raised to this power.", low=0.01, high=10)
    alpha: float = setting(0.5, "For the asymmetric measures: the power of the target's size.", low=0, high=1)
    from_power: float = setting(0.6, "For graph: the power of the history item's size.", low=0, high=2)
    to_power: float = setting(0.25, "For graph: the power of the candidate's size.", low=0, high=2)
    degree_power: float = setting(
        0.75, "For graph: a shared user weighs 1 / their size to this.", low=0, high=2
    )
    center: Literal["user", "item"] = setting("user", "For pearson: whose mean is taken off each rating.")
    overlap_shrink: float = setting(
        100.0, "For pearson-baseline: holds back pairs with few shared ratings.", low=0
    )
    damping: float | None = setting(None, "For the centred means: added to the sum of similarities.", low=0)


@dataclass(frozen=True)
class Recipe:
    """The choices, settled for one task."""

    measure: SimilaritySettings
    neighborhood: Neighborhood
    aggregation: Aggregation
    damping: float
    #: What Pearson, and what the aggregation, takes off each rating.
    measure_center: Center | None
    mean_center: Center | None

    @property
    def averages(self) -> bool:
        return self.aggregation not in ("sum", "max")

    @property
    def needs_ratings(self) -> bool:
        return self.averages or self.measure_center is not None

    def describe(self) -> dict[str, Any]:
        choices = {"neighborhood": self.neighborhood, "aggregation": self.aggregation}
        limits = {name: getattr(self.measure, name) for name in ("k", "min_count", "shrink")}
        return {"similarity": self.measure.similarity} | choices | limits


def settle(settings: KnnSettings, by: Literal["item", "user"], for_ratings: bool) -> Recipe:
    aggregation = settings.aggregation or ("baseline" if for_ratings else "sum")
    neighborhood = settings.neighborhood or "known"
    # Lists from it need every similarity, so they use it only when asked to.
    if neighborhood == "known" and not (for_ratings or (settings.neighborhood and settings.aggregation)):
        neighborhood = "top-k"
    weighs_ratings = aggregation in WEIGHTED_MEANS
    similarity = settings.similarity or (
        "equal" if neighborhood in SOCIAL else "pearson-baseline" if weighs_ratings else "cosine"
    )
    k = settings.k
    if not (k or similarity in UNMEASURED or neighborhood in ("threshold", "follows", "local-community")):
        k = RATING_NEIGHBORS if weighs_ratings else LIST_NEIGHBORS
    values = {name: getattr(settings, name, usual) for name, usual in asdict(SimilaritySettings()).items()}
    values |= {"similarity": similarity, "k": k}
    # A measure runs from the node whose neighbours are sought. Here that node is the target, which alpha is about.
    if by == "user":
        values["alpha"] = 1 - settings.alpha
    else:
        values["reverse"] = aggregation not in ("sum", "max")
    damping = settings.damping
    if damping is None:
        damping = RATING_DAMPING if for_ratings and not settings.aggregation else 0.0
    measure_centers: dict[str, Center] = {"pearson": settings.center, "pearson-baseline": "baseline"}
    mean_centers: dict[str, Center] = {"mean-centered": by, "baseline": "baseline"}
    measure = SimilaritySettings(**values)
    return Recipe(
        measure,
        neighborhood,
        aggregation,
        damping,
        measure_centers.get(similarity),
        mean_centers.get(aggregation),
    )


def check(name: str, settings: KnnSettings, by: Literal["item", "user"]) -> None:
    """Refuse the combinations that mean nothing."""
    recipe = settle(settings, by, for_ratings=False)
    similarity, neighborhood = recipe.measure.similarity, recipe.neighborhood
    usual = asdict(KnnSettings())
    tuned = [
        key
        for key in ("threshold", "min_count", "shrink", "locality")
        if getattr(settings, key) != usual[key]
    ]
    faults = {
        f"neighborhood={neighborhood} is a set of users. Use user-knn or social.": by == "item"
        and neighborhood in SOCIAL,
        "similarity=equal cannot choose neighbours. Set a measure, or with user-knn a neighborhood of "
        "follows, community or local-community.": similarity == "equal" and neighborhood not in SOCIAL,
        "similarity=link is the weight of a follow, so it needs neighborhood=follows.": (
            similarity == "link" and neighborhood != "follows"
        ),
        "with similarity=equal, aggregation=max gives every item the same score. Use sum, or set a measure.": (
            similarity == "equal" and recipe.aggregation == "max"
        ),
        f"similarity={similarity} measures nothing, so {' and '.join(tuned)} cannot apply. Set a measure such as "
        "similarity=cosine.": similarity in UNMEASURED and tuned,
        "neighborhood=threshold needs the least similarity, as in threshold=0.2.": (
            neighborhood == "threshold" and settings.threshold is None
        ),
        "neighborhood=threshold has no k. To apply both, use neighborhood=top-k.": neighborhood == "threshold"
        and settings.k,
        "neighborhood=known is for predicting ratings, which needs one of the means as its aggregation.": (
            settings.neighborhood == "known" and settings.aggregation in ("sum", "max")
        ),
        "damping pulls towards an expected rating, so it needs aggregation=mean-centered or baseline.": (
            settings.damping and settings.aggregation not in (None, *CENTERED)
        ),
    }
    for reason, applies in faults.items():
        if applies:
            raise SqlrecError(f"{name}: {reason}")


def value_column(name: str, recipe: Recipe, has_ratings: bool, weighted: bool) -> str:
    """What Pearson and the means read: ratings, or else weights."""
    if has_ratings:
        return "rating"
    if not weighted and (recipe.aggregation in WEIGHTED_MEANS or recipe.measure.similarity in CORRELATIONS):
        choice = recipe.aggregation if recipe.aggregation in WEIGHTED_MEANS else recipe.measure.similarity
        raise SqlrecError(
            f"{name}: {choice} needs values that differ, and these events have no ratings. "
            "Load them with --rating-column, or set weighting=log to use counts."
        )
    return "weight"
