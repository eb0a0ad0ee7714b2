"""Nearest neighbours in the graph that users and items project. The formulas are in sql/macros/similarity.sql."""

from dataclasses import dataclass, replace
from typing import Literal

from sqlrec.dialects import Sql
from sqlrec.interactions import Data
from sqlrec.settings import setting
from sqlrec.steps.base import Steps
from sqlrec.steps.product import Cut, Product, Side

Similarity = Literal[
    "cosine", "support", "confidence", "lift", "jaccard", "asymmetric-confidence", "asymmetric-cosine", "graph"
]
# The others count, whatever the weights are.
ON_WEIGHTS = ("cosine", "asymmetric-cosine")


@dataclass(frozen=True)
class SimilaritySettings:
    similarity: Similarity = setting("cosine", "The measure.")
    k: int = setting(100, "How many neighbours to keep.", low=1, high=1_000_000)
    min_count: int = setting(1, "How many users a pair must share.", low=1)
    shrink: float = setting(0.0, "Added to the denominator, which holds back pairs with little evidence.", low=0)
    locality: float = setting(1.0, "Each similarity is raised to this power.", low=0.01, high=10)
    alpha: float = setting(0.5, "For the asymmetric measures: the power of the candidate's size.", low=0, high=1)
    from_power: float = setting(0.6, "For graph: the power of the history item's size.", low=0, high=2)
    to_power: float = setting(0.25, "For graph: the power of the candidate's size.", low=0, high=2)
    degree_power: float = setting(0.75, "For graph: a shared user weighs 1 / their size to this.", low=0, high=2)


def item_neighbors(steps: Steps, data: Data, settings: SimilaritySettings) -> Sql:
    links = Side(data.interactions, "item_key", "user_key", "weight" if data.coding.weighted else None)
    return nearest(steps, links, data.population, settings)


def nearest(steps: Steps, links: Side, population: Sql, settings: SimilaritySettings, together: bool = True) -> Sql:
    """(links.key, similar_key, rank, score), and together unless that is not wanted."""
    if settings.similarity not in ON_WEIGHTS:
        links = replace(links, weight=None)
    sizes = steps.table("sizes", "neighbors/sizes", side=links, population=population, settings=settings)
    left = links
    if settings.similarity == "graph":
        damped = steps.table("degree_weighted", "neighbors/degree_weighted", side=links, power=settings.degree_power)
        left = replace(links, relation=damped, weight="weight")
    cut = Cut(settings.k, links.key, "similar_key", not_self=True, divisors=sizes)
    best = steps.top_k("nearest", Product(left, links, min_count=settings.min_count), cut)
    counted = left.weight is None
    neighbors = steps.table(
        "neighbors",
        "neighbors/scored",
        nearest=best,
        key=links.key,
        sizes=sizes,
        population=population,
        settings=settings,
        counted=counted,
    )
    steps.free(best)
    return with_together(steps, neighbors, links) if together and not counted else neighbors


def with_together(steps: Steps, neighbors: Sql, links: Side) -> Sql:
    """Add `together` to (links.key, similar_key, rank, score)."""
    links = replace(links, weight=None)
    shared = steps.top_k("shared", Product(links, links), Cut(None, links.key, "similar_key", only=neighbors))
    return steps.table("counted", "neighbors/with_together", neighbors=neighbors, shared=shared, key=links.key)
