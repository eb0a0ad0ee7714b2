"""The best dot products of users' and items' factors, without working all of them out."""

from dataclasses import replace

from sqlrec.execution.product import Product, SparseMatrix, TopK
from sqlrec.execution.steps import Steps
from sqlrec.relations import Relation

# With fewer pairs of a user and an item, one pass over them all is as quick.
PAIRS_WORTH_TWO_PASSES = 100_000_000
HEAD_SHARE = 0.15


def dot_products(left: Relation, right: Relation, key: str) -> Product:
    """Both are (`key` or item_key, factor, weight), on the grid of models/factors/on_grid.sql."""
    return Product(
        SparseMatrix(left, key, "factor", "weight"),
        SparseMatrix(right, "item_key", "factor", "weight"),
        dense=True,
    )


def pulled(
    steps: Steps, pairs: Relation, pulls: Relation, items: Relation, ridges: list[float] | None = None
) -> Relation:
    """(user_key, item_key, because_key, term): what each (user_key, item_key, amount) of `pulls` adds to a pair."""
    return steps.view(
        "pulled", "models/shared/factors/pulled", pairs=pairs, pulls=pulls, items=items, ridges=ridges
    )


def head_of(steps: Steps, relation: Relation, items: int) -> Relation:
    return steps.view("head", "models/shared/factors/head", relation=relation, items=items)


def best_items(
    steps: Steps, users: Relation, items: Relation, top_k: TopK, everyone: Relation, catalog: Relation
) -> Relation:
    """What `steps.top_k` gives. `everyone` and `catalog` have a row for each user and each item.

    Popular items have the long factors, and most lists hold only those. So users meet them first, and
    meet the rest only if one of those could still win.
    """
    size = steps.known_count(catalog) if top_k.k and not top_k.boosted else 0
    if not size or size * steps.count(everyone) < PAIRS_WORTH_TWO_PASSES:
        return steps.top_k("best", dot_products(users, items, "user_key"), top_k)
    head = int(size * HEAD_SHARE)
    within_head = replace(top_k, excluded=top_k.excluded and head_of(steps, top_k.excluded, head))
    first = steps.top_k(
        "best_of_head", dot_products(users, head_of(steps, items, head), "user_key"), within_head
    )
    settled = steps.table(
        "settled", "models/shared/factors/settled", best=first, users=users, items=items, head=head, k=top_k.k
    )
    rest = steps.view("unsettled", "models/shared/factors/unsettled", users=users, settled=settled)
    second = steps.top_k("best_of_all", dot_products(rest, items, "user_key"), top_k)
    return steps.view(
        "best", "models/shared/factors/both_passes", first=first, second=second, settled=settled
    )
