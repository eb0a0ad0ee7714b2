"""Each item's list of other items under the rules: its stored neighbours, and then others that co-occur with it."""

from dataclasses import dataclass, replace

from sqlrec.dialects import Sql
from sqlrec.execution.product import Product, SparseMatrix, TopK
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.lists import followed_by, item_rules
from sqlrec.pipeline.neighbors import among
from sqlrec.pipeline.placements import Page, arranged, placed
from sqlrec.relations import Relation


@dataclass(frozen=True)
class Candidates:
    #: (item_key, similar_key, rank, score, together, source): the stored neighbours, before any rule.
    stored: Relation
    #: (user_key, item_key): what they were counted from, if that is kept.
    interactions: Relation | None
    #: How many users a further neighbour must share.
    min_count: int


def item_lists(
    steps: Steps, page: Page, neighbors: Candidates, owners: Relation, further: bool = True
) -> Relation:
    """(item_key, similar_key, rank, score, source, together). `owners` is from `owners_of`.

    With `further`, a list that a filter or a cap leaves short goes on with other items that co-occur.
    """
    further = further and page.is_narrow and bool(neighbors.interactions)

    def make(some: Relation | None, top_k: TopK) -> Relation:
        def rank(top_k: TopK) -> Relation:
            kept = steps.table(
                "kept_neighbors", "lists/neighbors", neighbors=neighbors, owners=some or owners, top_k=top_k
            )
            if not further:
                return kept
            return followed_by(
                steps, kept, _further(steps, page, neighbors, some or owners, kept, top_k), top_k
            )

        return arranged(steps, page, top_k, some or owners, rank)

    rules = item_rules(steps, page.source, page.encoding, page.rules, page.where)
    top_k = replace(rules, k=page.n, row="item_key", col="similar_key", not_self=True)
    lists = placed(steps, page, top_k, owners, make)
    if not (further or page.placement.pinned or page.placement.new_slots):
        return lists
    if not neighbors.interactions:
        return steps.table(
            "counted", "lists/counted", lists=lists, shared=neighbors.stored, count=Sql("together")
        )
    everyone = SparseMatrix(neighbors.interactions, "item_key", "user_key")
    own = replace(everyone, relation=among(steps, neighbors.interactions, "item_key", lists))
    shared = steps.top_k("shared", Product(own, everyone), TopK(None, "item_key", "similar_key", only=lists))
    return steps.table("counted", "lists/counted", lists=lists, shared=shared, count=Sql("score"))


def _further(
    steps: Steps, page: Page, neighbors: Candidates, owners: Relation, kept: Relation, top_k: TopK
) -> Relation:
    """For the short lists, the items past the stored neighbours, by cosine."""
    assert neighbors.interactions
    short = steps.table("short_lists", "lists/short", users=owners, ranked=kept, n=top_k.k, key=top_k.row)
    own = among(steps, neighbors.interactions, "item_key", short)
    others = steps.view(
        "by_size", "lists/by_size", interactions=neighbors.interactions, items=page.encoding.items
    )
    product = Product(
        SparseMatrix(own, "item_key", "user_key"),
        SparseMatrix(others, "item_key", "user_key", "weight"),
        min_count=neighbors.min_count,
    )
    stored = among(steps, neighbors.stored, "item_key", short)
    nearest = steps.top_k("further", product, replace(top_k, excluded=stored))
    return steps.view("unscored", "lists/unscored", lists=nearest, top_k=top_k, source="cooccurrence")
