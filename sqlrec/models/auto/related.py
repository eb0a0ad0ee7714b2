"""The product page's list: what the signals say about two items, with no trend and no pull to best-sellers."""

from sqlrec.execution.product import Product, SparseMatrix, TopK
from sqlrec.execution.steps import Steps
from sqlrec.models.auto.signals import Signals
from sqlrec.pipeline.baskets import bought_together
from sqlrec.pipeline.interactions import Data
from sqlrec.pipeline.model import FALLBACK_NEIGHBORS
from sqlrec.pipeline.neighbors import with_together
from sqlrec.relations import Relation

#: Each signal's weight, and the power of popularity that makes it as wary of best-sellers as cosine is.
SIGNALS = {
    "ease": (1.0, 0.0),
    "graph": (0.5, 0.2),
    "walk": (0.05, 0.2),
    "sequence": (0.5, 0.2),
    "next": (0.25, 0.2),
    "onward": (0.05, 0.2),
    "content": (0.5, 0.0),
    "meaning": (0.25, 0.0),
}
#: Between baskets, what comes next is mostly what came into season.
IN_ORDER = ("sequence", "onward")


def related_items(steps: Steps, data: Data, signals: Signals) -> Relation:
    """(item_key, similar_key, rank, score, together). It is the last to read `signals`, and frees them."""
    weighed = [
        (signals.links[name], *how)
        for name, how in SIGNALS.items()
        if name in signals.links and not (name in IN_ORDER and "together" in signals.links)
    ]
    if not data.by_baskets and (together := bought_together(steps, data).get("together")):
        links = steps.within("baskets").view("links", "models/auto/unit", signal=together, items=data.items)
        weighed.append((links, 1.0, 0.0))
    related = steps.view("related", "models/auto/related", signals=weighed, items=data.items)
    product = Product(
        SparseMatrix(steps.view("itself", "models/auto/itself", items=data.items), "item_key", "similar_key"),
        SparseMatrix(related, "similar_key", "item_key", "score"),
    )
    best = steps.top_k("similar", product, TopK(FALLBACK_NEIGHBORS, "item_key", "similar_key", not_self=True))
    for table in signals.links.values():
        steps.free(table)
    return with_together(steps, best, SparseMatrix(data.interactions, "item_key", "user_key"))
