"""The largest cause of each stored score, where the engine has a plan that finds it."""

from dataclasses import replace

from sqlrec.dialects import Sql
from sqlrec.execution.product import SHARED, Credits, Product, SparseMatrix
from sqlrec.execution.steps import Steps
from sqlrec.models.auto.blend import UserFeatures
from sqlrec.models.auto.funnel import Funnel
from sqlrec.models.auto.signals import Tables
from sqlrec.relations import Relation

#: In the order in which they win a tie.
KINDS = ("item", "own", "trending", "user")


def largest_causes(
    steps: Steps,
    tables: Tables,
    features: UserFeatures,
    product: Product,
    pairs: Relation,
    funnel: tuple[Funnel, Relation] | None,
) -> Relation:
    """`funnel` comes with its touches, if `product` has its rows."""
    # The funnel's are dear to work out, and are read twice.
    make = steps.table if funnel else steps.view
    sources = make(
        "credits",
        "models/auto/credits",
        sources=make("sources", "store/all_rows", relation=product.left.relation),
        visits=features.visits,
        people=features.people,
        touches=funnel and funnel[1],
        stages=funnel and funnel[0].stages,
        kinds=KINDS,
        shared=SHARED,
    )
    credits = Credits(replace(product.left, relation=sources), product.right, grid=65536.0)
    if Sql("similar_users") in dict(features.people):
        credits = replace(
            credits,
            own=SparseMatrix(features.histories, "user_key", "item_key", "as_all"),
            offered=SparseMatrix(tables["user_item_weights"], "user_key", "item_key", "likeness"),
        )
    largest = steps.largest_causes("largest_causes", credits, pairs)
    causes = steps.view("causes", "lists/credited", largest=largest, kinds=KINDS)
    if not funnel:
        return causes
    views, touches = funnel
    terms = views.table("winning_terms", largest=largest, credits=sources, reached=tables["funnel_reached"])
    worded = views.view("causes", causes=causes, terms=terms, touches=touches, target=tables["funnel_target"])
    return steps.table("main_causes", "lists/main_causes", causes=worded)
