"""Rank by popularity: the baseline, and what fills short lists."""

from sqlrec.execution.product import Product, SparseMatrix, TopK
from sqlrec.execution.steps import Steps
from sqlrec.relations import Relation


def every_item(steps: Steps, items: Relation, fallback: Relation | None) -> Relation:
    """`items` with the users and the popularity that `fallback` gives them."""
    return (
        steps.view("every_item", "fallback/every_item", items=items, fallback=fallback) if fallback else items
    )


def rank_popular(
    steps: Steps, items: Relation, users: Relation, top_k: TopK, with_unused: bool = False
) -> Relation:
    """Each user meets only the most popular items, so the work does not grow with the catalogue.

    `items` is (item_key, users, popularity), and in_catalog if unused ones count.
    """
    depths = steps.table("depths", "popularity/depths", users=users, top_k=top_k)
    leaders = steps.table(
        "leaders", "popularity/leaders", items=items, depths=depths, top_k=top_k, with_unused=with_unused
    )
    popular_items = Product(
        SparseMatrix(depths, "user_key", "level"),
        SparseMatrix(leaders, "item_key", "level", "popularity"),
        "max",
    )
    return steps.top_k(
        "ranked", popular_items, top_k, "Offer each user the most popular items that they may have."
    )
